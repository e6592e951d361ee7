// Choosing lines to comment on: click, drag or Shift-click the numbers; tap one and then another;
// or move with the arrow keys, Shift to extend, and press Enter.
import { useEffect, useRef, useState } from "preact/hooks";
import { isBlank } from "../lib/text.ts";
import type { Commenting } from "../review/comments.tsx";
import type { Anchor } from "../state/draft-model.ts";
import { anchorBetween, type LinePosition } from "./layout.ts";
import type { Line } from "./parse.ts";

interface Target {
  lines: Line[];
  block: number;
  file?: string;
  plain: boolean;
  commenting: Commenting;
}

const gutterOf = (event: Event) => (event.target instanceof Element ? event.target.closest("button.gutter") : null);

export function useLinePicking(target: Target | undefined) {
  const [picked, setPicked] = useState<{ from: LinePosition; to: LinePosition }>();
  const dragFrom = useRef<LinePosition | undefined>(undefined);
  /** Where the open editor began, which a later click extends from. */
  const opened = useRef<{ id?: string; from: LinePosition } | undefined>(undefined);
  const release = useRef((_event: PointerEvent) => {});
  const touch = useRef(false);

  useEffect(() => {
    const listener = (event: PointerEvent) => release.current(event);
    addEventListener("pointerup", listener);
    return () => removeEventListener("pointerup", listener);
  }, []);
  if (!target) return {};
  const { lines, block, file, plain, commenting } = target;

  function spotOf(element: EventTarget | null): LinePosition | undefined {
    const cell = element instanceof Element ? element.closest<HTMLElement>("[data-index]") : null;
    const line = cell && lines[Number(cell.dataset.index)];
    return line ? { line, side: cell.dataset.side === "old" ? "old" : "new" } : undefined;
  }

  function open(from: LinePosition, to: LinePosition, extend = false): void {
    const current = commenting.current();
    const extending = extend && current && opened.current?.id === current.id ? opened.current : undefined;
    const start = extending?.from ?? from;
    const place = anchorBetween(lines, start, to);
    const anchor: Anchor = { block, file, ...place, side: plain ? undefined : place.side };
    setPicked(undefined);
    commenting.start(anchor, extending && current);
    opened.current = { id: commenting.editing.peek(), from: start };
  }

  release.current = () => {
    if (dragFrom.current && picked && picked.from.line !== picked.to.line) open(picked.from, picked.to);
    else if (dragFrom.current) setPicked(undefined);
    dragFrom.current = undefined;
  };

  const handlers = {
    onPointerDown(event: PointerEvent & { currentTarget: HTMLElement }) {
      touch.current = event.pointerType === "touch";
      // The style sheet then keeps a text selection within one column of a split diff.
      event.currentTarget.dataset.selecting = spotOf(event.target)?.side;
      if (!touch.current && event.button === 0 && !event.shiftKey) dragFrom.current = spotOf(gutterOf(event));
    },
    onPointerOver(event: PointerEvent) {
      const to = spotOf(event.target);
      if (dragFrom.current && to) setPicked({ from: dragFrom.current, to });
    },
    onClick(event: MouseEvent) {
      const spot = spotOf(gutterOf(event));
      const secondTap = touch.current && isBlank(commenting.current()?.text);
      if (spot) open(picked?.from ?? spot, spot, event.shiftKey || secondTap);
    },
    onKeyDown(event: KeyboardEvent & { currentTarget: HTMLElement }) {
      const gutter = gutterOf(event);
      const from = spotOf(gutter);
      const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
      if (!gutter || !from || !step) return;
      event.preventDefault();
      const gutters = [...event.currentTarget.querySelectorAll<HTMLElement>("button.gutter")];
      const next = gutters[gutters.indexOf(gutter as HTMLElement) + step];
      const to = spotOf(next ?? null);
      next?.focus();
      if (to) setPicked(event.shiftKey ? { from: picked?.from ?? from, to } : undefined);
    },
    onFocusOut(event: FocusEvent & { currentTarget: HTMLElement }) {
      if (!dragFrom.current && !event.currentTarget.contains(event.relatedTarget as Node | null)) setPicked(undefined);
    },
  };
  return { handlers, picked: picked && anchorBetween(lines, picked.from, picked.to) };
}
