// Turns highlighted text into the place of a comment, by the data attributes of what it lies in.
import { MessageSquarePlus } from "lucide-preact";
import { useEffect, useState } from "preact/hooks";
import type { Block } from "../api/types.ts";
import { useKeys } from "../lib/keys.ts";
import { isBlank } from "../lib/text.ts";
import type { Anchor } from "../state/draft-model.ts";
import { Key } from "../ui/controls.tsx";
import type { Commenting } from "./comments.tsx";

const BUTTON_WIDTH_PX = 130;

const closestElement = (node: Node, selector: string) =>
  (node instanceof Element ? node : node.parentElement)?.closest<HTMLElement>(selector) ?? undefined;

function selectedAnchor(blocks: Block[]): Anchor | undefined {
  const selection = getSelection();
  if (!selection?.rangeCount || selection.isCollapsed || isBlank(selection.toString())) return undefined;
  const range = selection.getRangeAt(0);
  const blockElement = closestElement(range.startContainer, "[data-block]");
  if (!blockElement || closestElement(range.startContainer, ".note")) return undefined;
  const block = Number(blockElement.dataset.block);
  const quote = selection.toString().replace(/^\n+|\s+$/g, "");
  const fileElement = closestElement(range.startContainer, "[data-file]");
  const touched = [...(fileElement ?? blockElement).querySelectorAll<HTMLElement>("[data-line]")].filter((element) =>
    holdsSelectedText(element, range),
  );
  const file = fileElement?.dataset.file || undefined;

  const allOld = touched.length > 0 && touched.every(({ dataset }) => dataset.side === "old");
  const onOld = closestElement(range.startContainer, ".split") ? touched[0]?.dataset.side === "old" : allOld;
  const lines = touched.filter(({ dataset }) => (dataset.side === "old") === onOld).map(({ dataset }) => dataset);
  const [first, last] = [lines[0], lines.at(-1)];
  if (!first || !last) return { block, file, quote };
  const side = first.side === "old" || first.side === "new" ? first.side : undefined;
  const anchor: Anchor = {
    block,
    file,
    side,
    quote,
    line: Number(first.line),
    endLine: Number(last.endLine ?? last.line),
  };
  const source = blocks[block];
  return source?.type === "markdown" ? narrowed(anchor, source.text) : anchor;
}

/** A triple click ends at the very start of the next line, which is then touched but not selected. */
function holdsSelectedText(element: Element, range: Range): boolean {
  if (!range.intersectsNode(element)) return false;
  if (!element.contains(range.endContainer)) return true;
  const part = range.cloneRange();
  part.setStart(element, 0);
  return part.toString() !== "";
}

/** A paragraph or list spans lines. If just one of them has the quote, that is the place. */
function narrowed(anchor: Anchor, markdown: string): Anchor {
  const { line = 1, endLine, quote = "" } = anchor;
  const lines = markdown.split(/\r\n?|\n/).slice(line - 1, endLine);
  const [only, another] = lines.flatMap((text, offset) => (text.includes(quote) ? [line + offset] : []));
  return only && !another ? { ...anchor, line: only, endLine: only } : anchor;
}

export function SelectionButton({ blocks, commenting }: { blocks: Block[]; commenting: Commenting }) {
  const [position, setPosition] = useState<{ top: string; left: string }>();
  const shown = position !== undefined;
  useEffect(() => {
    function follow() {
      const box = selectedAnchor(blocks) && [...(getSelection()?.getRangeAt(0).getClientRects() ?? [])].at(-1);
      const left = box && Math.max(8, Math.min(box.right - BUTTON_WIDTH_PX / 2, innerWidth - BUTTON_WIDTH_PX));
      setPosition(box && { top: `${box.bottom + 10}px`, left: `${left}px` });
    }
    const listening = new AbortController();
    // Reading the selection forces a layout, which plain scrolling should not pay for.
    for (const type of shown ? ["selectionchange", "scroll"] : ["selectionchange"]) {
      document.addEventListener(type, follow, { capture: true, signal: listening.signal });
    }
    return () => listening.abort();
  }, [blocks, shown]);

  function comment(): boolean {
    const anchor = selectedAnchor(blocks);
    if (!anchor) return false;
    getSelection()?.removeAllRanges();
    commenting.start(anchor);
    return true;
  }
  useKeys({ c: () => comment() || focusFirstPlaceInView() });

  if (!position) return null;
  return (
    // Pressing would otherwise clear the selection before the click.
    <button
      type="button"
      class="button primary floating"
      style={position}
      onMouseDown={(event) => event.preventDefault()}
      onClick={comment}
    >
      <MessageSquarePlus /> Comment <Key name="C" />
    </button>
  );
}

/** With nothing highlighted, the keyboard starts from the first line or paragraph on screen. */
function focusFirstPlaceInView(): void {
  const view = document.querySelector(".ask-scroll")?.getBoundingClientRect();
  const inView = (element: Element) => {
    const { top } = element.getBoundingClientRect();
    return view !== undefined && top > view.top + 40 && top < view.bottom;
  };
  const first = (selector: string) => [...document.querySelectorAll<HTMLElement>(selector)].find(inView);
  (first("[data-block] button.gutter") ?? first(".add-comment button"))?.focus();
}
