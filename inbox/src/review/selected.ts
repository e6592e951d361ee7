// Turns highlighted text into the place of a comment, by the data attributes of what it lies in.
import { isBlank } from "../lib/text.ts";
import type { Anchor } from "../state/draft-model.ts";
import type { View } from "./commenting.ts";
import { selectedLines } from "./passage-lines.ts";
import { type Address, anchorOf, type ChosenText } from "./places.ts";

/** A file that is folded, or has no lines, is chosen as a whole. */
const CHOOSABLE = "[data-line], .file:not(:has([data-line]))";

const closestElement = (node: Node, selector: string) =>
  (node instanceof Element ? node : node.parentElement)?.closest<HTMLElement>(selector) ?? undefined;

/** The highlighted range, if it starts in something that takes comments. */
export function selectedRange(): Range | undefined {
  const selection = getSelection();
  if (!selection?.rangeCount || selection.isCollapsed || isBlank(selection.toString())) return undefined;
  const range = selection.getRangeAt(0);
  const start = range.startContainer;
  return closestElement(start, "[data-block]") && !closestElement(start, ".note") ? range : undefined;
}

function addressOf(element: HTMLElement): Address {
  const block = Number(closestElement(element, "[data-block]")?.dataset.block);
  const { file, oldFile, round } = closestElement(element, "[data-file]")?.dataset ?? {};
  const { side } = element.dataset;
  if (side === "old") return { block, file: (oldFile ?? file) || undefined, side, round };
  return { block, file: file || undefined, side: side === "new" ? side : undefined };
}

/** The highlighted part of a line or passage, without its controls and comments. */
function textWithin(element: Element, range: Range): string {
  const part = range.cloneRange();
  if (!element.contains(range.startContainer)) part.setStart(element, 0);
  if (!element.contains(range.endContainer)) part.setEnd(element, element.childNodes.length);
  const copy = part.cloneContents();
  for (const extra of copy.querySelectorAll("button, .notes")) extra.remove();
  for (const block of copy.querySelectorAll("li, tr, p, br")) block.after("\n");
  for (const cell of copy.querySelectorAll("td, th")) cell.after("\t");
  const text = copy.textContent ?? "";
  return element.matches(".line") ? text : text.trim();
}

function chosenIn(range: Range): ChosenText[] {
  const lines = closestElement(range.startContainer, "article")?.querySelectorAll<HTMLElement>(CHOOSABLE) ?? [];
  return [...lines].flatMap((element) => {
    if (!range.intersectsNode(element) || !closestElement(element, "[data-block]")) return [];
    const holdsAnEnd = [range.startContainer, range.endContainer].some((end) => element.contains(end));
    if (element.matches(".file")) return holdsAnEnd ? [] : [{ address: addressOf(element), text: "" }];
    // In a split diff, a selection keeps to the column that it began in.
    const column = closestElement(element, ".split")?.dataset.selecting;
    if (column && column !== element.dataset.side) return [];
    const text = textWithin(element, range);
    // A triple click ends at the very start of the next line, which is then touched but not selected.
    if (text === "" && holdsAnEnd) return [];
    const lines = selectedLines(element, range) ?? { line: Number(element.dataset.line) || undefined };
    return [{ address: addressOf(element), ...lines, text }];
  });
}

export function selectedAnchor(): { anchor: Anchor; view: View } | undefined {
  const range = selectedRange();
  const start = range && closestElement(range.startContainer, "*");
  if (!range || !start) return undefined;
  const view = start.closest(".last-round") ? "since" : "full";
  const anchor = anchorOf(chosenIn(range)) ?? { ...addressOf(start), quote: getSelection()?.toString().trim() };
  return { anchor, view };
}
