// Choosing lines to comment on: click, drag or Shift-click the numbers; press More lines and tap the other end;
// or move with the arrow keys, Shift to extend, and press Enter.
import { useContext, useEffect, useRef, useState } from "preact/hooks";
import { CommentingContext, ViewContext } from "../review/commenting.ts";
import { isAt, sideOf } from "../review/places.ts";
import type { DraftComment } from "../state/draft-model.ts";
import type { ListedFile } from "./listed.ts";
import type { FileModel } from "./model.ts";
import { addressOn, anchorBetween, type LinePosition } from "./range.ts";

const gutterOf = (event: Event) => (event.target instanceof Element ? event.target.closest("button.gutter") : null);

export function useLinePicking(file: ListedFile, model: FileModel, split: boolean) {
  const commenting = useContext(CommentingContext);
  const view = useContext(ViewContext);
  const [picked, setPicked] = useState<{ from: LinePosition; to: LinePosition }>();
  const dragFrom = useRef<LinePosition | undefined>(undefined);
  /** Where the open editor began, which a later click extends from. */
  const opened = useRef<{ id?: string; from: LinePosition } | undefined>(undefined);
  const release = useRef((_event: PointerEvent) => {});

  useEffect(() => {
    const listener = (event: PointerEvent) => release.current(event);
    addEventListener("pointerup", listener);
    return () => removeEventListener("pointerup", listener);
  }, []);
  if (!file.address || !commenting?.enabled) return {};
  const between = (from: LinePosition, to: LinePosition) => anchorBetween(file, model, from, to, split);

  function spotOf(element: EventTarget | null): LinePosition | undefined {
    const cell = element instanceof Element ? element.closest<HTMLElement>("[data-index]") : null;
    const line = cell && model.lines[Number(cell.dataset.index)];
    return line ? { line, side: cell.dataset.side === "old" ? "old" : "new" } : undefined;
  }

  /** Where a range that grows from this comment begins. A suggestion is for the lines that it was written on. */
  function startOf(comment: DraftComment): LinePosition | undefined {
    const side = sideOf(comment);
    const isHere = commenting?.editing.peek()?.view === view && isAt(comment, addressOn(file, side));
    if (!isHere || comment.suggestion !== undefined) return undefined;
    const line = model.lineAt(side, comment.line);
    const begun = opened.current?.id === comment.id && opened.current.from;
    return begun && model.lines[begun.line.index] === begun.line ? begun : line && { line, side };
  }

  function open(from: LinePosition, to: LinePosition, extend = false): void {
    const current = extend ? commenting?.current() : undefined;
    const start = current && startOf(current);
    const anchor = between(start ?? from, to);
    setPicked(undefined);
    if (!anchor) return;
    commenting?.start(anchor, view, start && current);
    opened.current = { id: commenting?.editing.peek()?.id, from: start ?? from };
  }

  release.current = () => {
    if (dragFrom.current && picked && picked.from.line !== picked.to.line) open(picked.from, picked.to);
    else if (dragFrom.current) setPicked(undefined);
    dragFrom.current = undefined;
  };

  const handlers = {
    onPointerDown(event: PointerEvent & { currentTarget: HTMLElement }) {
      // The style sheet then keeps a text selection within one column of a split diff.
      event.currentTarget.dataset.selecting = spotOf(event.target)?.side ?? "";
      if (event.pointerType !== "touch" && event.button === 0 && !event.shiftKey)
        dragFrom.current = spotOf(gutterOf(event));
    },
    onPointerOver(event: PointerEvent) {
      const to = spotOf(event.target);
      if (dragFrom.current && to) setPicked({ from: dragFrom.current, to });
    },
    onClick(event: MouseEvent) {
      const extending = commenting.extending.peek();
      // For the end of a range, the whole line is the target.
      const spot = spotOf(extending ? event.target : gutterOf(event));
      if (spot) open(picked?.from ?? spot, spot, event.shiftKey || extending);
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
  return { handlers, picked: picked && between(picked.from, picked.to) };
}
