// Finds the lines of the source that highlighted Markdown came from. Text is drawn as written and in order, so the
// third "delete" of a passage on screen is the third in its source.
import type { Passage } from "../content/markdown-lexer.ts";

/** What each passage's element was drawn from. */
export const drawnPassages = new WeakMap<Element, Passage>();

/** Some of a passage's text on screen, and where in that text it starts. */
interface Run {
  text: string;
  at: number;
}

function placesOf(needle: string, text: string): number[] {
  const places: number[] = [];
  for (let at = text.indexOf(needle); at >= 0; at = text.indexOf(needle, at + 1)) places.push(at);
  return places;
}

/** All the text on screen, and those of its runs that the range has something of. No run spans two lines. */
function readScreen(prose: Element, range: Range): { shown: string; selected: Run[] } {
  const walker = document.createTreeWalker(prose, NodeFilter.SHOW_TEXT);
  const selected: Run[] = [];
  let shown = "";
  for (let node = walker.nextNode(); node instanceof Text; node = walker.nextNode()) {
    const from = node === range.startContainer ? range.startOffset : 0;
    const to = node === range.endContainer ? range.endOffset : node.length;
    for (const { 0: text, index } of range.intersectsNode(node) ? node.data.matchAll(/\S(.*\S)?/g) : []) {
      if (index < to && index + text.length > from) selected.push({ text, at: shown.length + index });
    }
    shown += `${node.data}\n`;
  }
  return { shown, selected };
}

/** A run may have a sign of the inbox's own, such as a task's box. Then its longest word is tried. */
function lineOf(run: Run, shown: string, { source, line }: Passage): number | undefined {
  const [word] = [...run.text.matchAll(/[\p{L}\p{N}]+/gu)].sort((one, other) => other[0].length - one[0].length);
  for (const { text, at } of word ? [run, { text: word[0], at: run.at + word.index }] : [run]) {
    const [onScreen, written] = [placesOf(text, shown), placesOf(text, source)];
    if (onScreen.length !== written.length) continue;
    return line + placesOf("\n", source.slice(0, written[onScreen.indexOf(at)])).length;
  }
  return undefined;
}

/** Nothing if the element is no passage. An end that cannot be placed is the passage's own. */
export function selectedLines(element: Element, range: Range): { line: number; endLine: number } | undefined {
  const [passage, prose] = [drawnPassages.get(element), element.querySelector(".prose")];
  if (!passage || !prose) return undefined;
  const { shown, selected } = readScreen(prose, range);
  const [line, endLine] = [selected[0], selected.at(-1)].map((run) => run && lineOf(run, shown, passage));
  return { line: line ?? passage.line, endLine: endLine ?? passage.endLine };
}
