// Which lines two texts have in common. A line keeps its ending, so a change to only that is a change.
import { diffArrays } from "diff";

/** For each old line, the index of the new line that it is, or -1. */
export type Pairing = Int32Array;

export interface PairingOptions {
  /** Indentation and the length of a run of spaces do not count. Line endings still do. */
  ignoreWhitespace?: boolean;
  /** Beyond this many edits, what lies between the common start and end counts as replaced. */
  editsMax?: number;
}

/** Few enough for the page's own thread. */
const EDITS_MAX = 600;

export const splitLines = (text: string): string[] => text.match(/[^\n]*\n|[^\n]+/g) ?? [];

const withoutSpacing = (line: string) => line.replace(/[ \t]+/g, " ").replace(/^ | (?=\r?\n?$)/g, "");

/** Moves each run of unpaired lines up to where it ends in a blank line, if the same lines allow it. */
function slide(lines: string[], paired: Uint8Array): void {
  for (let end = 1; end <= lines.length; end++) {
    if (paired[end - 1] || paired[end] === 0) continue;
    let start = end - 1;
    while (start > 0 && !paired[start - 1]) start--;
    const endsInBlank = (up: number) => lines[end - 1 - up]?.trim() === "";
    let up = 0;
    while (!endsInBlank(up) && paired[start - 1 - up] && lines[start - 1 - up] === lines[end - 1 - up]) up++;
    if (!endsInBlank(up)) continue;
    paired.fill(1, end - up, end).fill(0, start - up, end - up);
  }
}

export function pairLines(before: string[], after: string[], options: PairingOptions = {}): Pairing {
  const [old, now] = options.ignoreWhitespace
    ? [before.map(withoutSpacing), after.map(withoutSpacing)]
    : [before, after];
  const [oldPaired, newPaired] = [new Uint8Array(old.length), new Uint8Array(now.length)];
  const shorter = Math.min(old.length, now.length);
  let [head, tail] = [0, 0];
  while (head < shorter && old[head] === now[head]) head++;
  while (head + tail < shorter && old.at(-1 - tail) === now.at(-1 - tail)) tail++;
  for (const paired of [oldPaired, newPaired]) paired.fill(1, 0, head).fill(1, paired.length - tail);

  // A line that only one side has cannot pair. Leaving those out makes a rewritten file quick.
  const candidates = (lines: string[], others: string[]) => {
    const known = new Set(others.slice(head, others.length - tail));
    return lines
      .slice(head, lines.length - tail)
      .flatMap((line, at) => (known.has(line) ? [{ line, at: head + at }] : []));
  };
  const [left, right] = [candidates(old, now), candidates(now, old)];
  const texts = (side: typeof left) => side.map(({ line }) => line);
  const changes = diffArrays(texts(left), texts(right), { maxEditLength: options.editsMax ?? EDITS_MAX }) ?? [];
  let [leftAt, rightAt] = [0, 0];
  for (const { added, removed, count } of changes) {
    if (!added && !removed) {
      for (const { at } of left.slice(leftAt, leftAt + count)) oldPaired[at] = 1;
      for (const { at } of right.slice(rightAt, rightAt + count)) newPaired[at] = 1;
    }
    if (!added) leftAt += count;
    if (!removed) rightAt += count;
  }
  slide(old, oldPaired);
  slide(now, newPaired);

  let next = -1;
  return Int32Array.from(oldPaired, (paired) => {
    if (paired) next = newPaired.indexOf(1, next + 1);
    return paired ? next : -1;
  });
}
