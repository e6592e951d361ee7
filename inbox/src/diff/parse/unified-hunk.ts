// One `@@` hunk, or a merge's `@@@` hunk with a column of marks for each parent. Counts that are right say where it
// ends, whatever its lines look like. Models miscount, and then it runs to whatever starts next, and says so.
import type { Line } from "../parse.ts";
import { hasColouredWords } from "./colour.ts";
import { asideOf, contentOf, isAside } from "./lines.ts";
import type { Read, Source } from "./source.ts";
import { isUnifiedNames, nextStart, startAt } from "./starts.ts";

/** The numbers that a file's next lines get. */
export interface Position {
  old: number;
  new: number;
}

interface Header {
  parents: number;
  /** For each parent and then the result. Absent if the header gives no numbers. */
  ranges?: { start: number; count: number }[];
}

const PARENTS_MAX = 64;

function headerOf(line: string): Header {
  const [, fence = "@@", stated = ""] = /^(@@+) ((?:-\d+(?:,\d+)? )+\+\d+(?:,\d+)?) @@/.exec(line) ?? [];
  const ranges = stated.split(" ").map((range) => {
    const [start = 1, count = 1] = range.slice(1).split(",").map(Number);
    // An empty range names the line before it.
    return { start: count === 0 ? start + 1 : Math.max(start, 1), count };
  });
  const parents = fence.length - 1;
  return ranges.length === parents + 1 && parents <= PARENTS_MAX ? { parents, ranges } : { parents: 1 };
}

/** A line's marks, or nothing if it has none. Editors and `diff.suppressBlankEmpty` strip those of an empty line. */
function marksOf(text: string, parents: number): string | undefined {
  const marks = text.slice(0, parents).padEnd(parents);
  return /^[-+ ]+$/.test(marks) ? marks : undefined;
}

/** Whether a line is in a parent, or in the result, which is the column after the last. */
const isIn = (marks: string, column: number) => (marks.includes("-") ? marks[column] === "-" : marks[column] !== "+");

/** Where the hunk ends by its counts, if its lines bear them out. */
function countedEnd(source: Source, from: number, { parents, ranges }: Header, lenient: boolean): number | undefined {
  if (!ranges) return undefined;
  let left = ranges.map(({ count }) => count);
  let at = from;
  for (; left.some((count) => count > 0); at++) {
    if (at >= source.length) return undefined;
    if (isAside(source.text(at))) continue;
    const marks = marksOf(source.text(at), parents);
    if (marks === undefined && (!lenient || startAt(source, at))) return undefined;
    left = left.map((count, column) => count - Number(isIn(marks ?? "", column)));
    if (left.some((count) => count < 0)) return undefined;
  }
  return isAside(source.text(at)) ? at + 1 : at;
}

/** Git counts what a merge removed just above a hunk's first line, and does not print it. */
function withoutUnprinted(source: Source, from: number, header: Header): Header {
  const { parents, ranges } = header;
  if (parents === 1 || !ranges || !source.text(from).startsWith(" ".repeat(parents))) return header;
  const body = source.lines.slice(from, nextStart(source, from)).filter((line) => line !== "");
  const marks = body.flatMap((line) => marksOf(line, parents) ?? []);
  const printed = ranges.map(({ start, count }, column) => {
    const found = marks.filter((each) => isIn(each, column)).length;
    return { start: start + count - found, count: found, missing: count - found };
  });
  const onlyParentsLack = printed.at(-1)?.missing === 0 && printed.every(({ missing }) => missing >= 0);
  return onlyParentsLack ? { parents, ranges: printed } : header;
}

/** Counts that are too low are met early, and more of the hunk follows. */
function goesOn(source: Source, end: number): boolean {
  const next = source.skipBlanks(end);
  if (next === source.length || startAt(source, next)) return false;
  return /^[-+ ]/.test(source.text(next)) || source.text(nextStart(source, next)).startsWith("@@");
}

/** Counts that are one too high are met by the next file's names, where no `diff` line parts the files. */
const endsInNames = (source: Source, end: number) =>
  isUnifiedNames(source, end - 2) &&
  /^--- (a\/|\/dev\/null)/.test(source.text(end - 2)) &&
  /^\+\+\+ (b\/|\/dev\/null)/.test(source.text(end - 1));

function encloses(text: string, opening: string, closing: string): boolean {
  const at = text.indexOf(opening);
  return at >= 0 && text.includes(closing, at + opening.length);
}

function marksWords(source: Source, from: number, to: number): boolean {
  const marked = (text: string) => text === "~" || encloses(text, "[-", "-]") || encloses(text, "{+", "+}");
  return source.lines.slice(from, to).some(marked) || source.coloured?.slice(from, to).some(hasColouredWords) === true;
}

function linesOf(source: Source, from: number, to: number, parents: number, next: Position): Line[] {
  return source.lines.slice(from, to).map((written, index): Line => {
    if (isAside(written)) return asideOf(written);
    const own = marksOf(source.text(from + index), parents);
    const marks = own ?? " ".repeat(parents);
    const content = contentOf(own === undefined || written === "\r" ? written : written.slice(parents));
    const shown = parents > 1 ? { ...content, marks } : content;
    // A merge's old side is its first parent. What only another parent had has no number there.
    const old = isIn(marks, 0) ? { old: next.old++ } : {};
    if (marks.includes("-")) return { kind: "del", ...shown, ...old };
    if (marks.includes("+")) return { kind: "add", ...shown, new: next.new++ };
    return { kind: "context", ...shown, ...old, new: next.new++ };
  });
}

/** Reads lines whose counts are wrong or missing, up to `to`. */
function readUncounted(source: Source, from: number, to: number, header: Header, next: Position): Line[] {
  let end = to;
  // Blank lines at its end separate files. They are not part of one.
  while (end > from && source.text(end - 1) === "") end--;
  const before = { ...next };
  const lines = linesOf(source, from, end, header.parents, next);
  const [old, result] = [header.ranges?.[0], header.ranges?.at(-1)];
  let text = "This hunk gives no line numbers. They are counted from its start.";
  if (old && result) {
    const surplus = [next.old - before.old - old.count, next.new - before.new - result.count];
    if (surplus.every((count) => count <= 0)) text = "This hunk is cut off: it has fewer lines than its header says.";
    else if (surplus.every((count) => count >= 0)) text = "This hunk has more lines than its header says.";
    else text = "This hunk's lines do not match the counts in its header.";
  }
  return [...lines, { kind: "remark", text }];
}

/** Signed lines with no header at all. */
export const readBareHunk = (source: Source, from: number): Line[] =>
  readUncounted(source, from, source.length, { parents: 1 }, { old: 1, new: 1 });

/** Moves `next` on. A hunk that marks words instead of lines has no value. */
export function readUnifiedHunk(source: Source, at: number, next: Position, byTool: boolean): Read<Line[] | undefined> {
  const from = at + 1;
  const header = withoutUnprinted(source, from, headerOf(source.text(at)));
  const { parents, ranges } = header;
  if (ranges) Object.assign(next, { old: ranges[0]?.start, new: ranges.at(-1)?.start });
  const heading: Line = { kind: "hunk", text: source.text(at) };
  const trusted = (end: number | undefined): end is number =>
    end !== undefined && !goesOn(source, end) && (byTool || !endsInNames(source, end));
  const hasSigns = (end: number) => source.lines.slice(from, end).some((line) => /[-+]/.test(line.slice(0, parents)));

  const exact = countedEnd(source, from, header, false);
  // A word diff can meet its counts by chance: if all its lines are indented, or up to its first `~`.
  if (trusted(exact) && (hasSigns(exact) || !marksWords(source, from, exact)) && source.text(exact) !== "~") {
    return { value: [heading, ...linesOf(source, from, exact, parents, next)], end: exact };
  }
  const end = nextStart(source, from);
  if (ranges && parents === 1 && marksWords(source, from, end)) return { value: undefined, end };
  const lenient = countedEnd(source, from, header, true);
  if (!trusted(lenient)) return { value: [heading, ...readUncounted(source, from, end, header, next)], end };
  const remark: Line = { kind: "remark", text: "Some lines of this hunk have no sign. They are shown as unchanged." };
  return { value: [heading, ...linesOf(source, from, lenient, parents, next), remark], end: lenient };
}
