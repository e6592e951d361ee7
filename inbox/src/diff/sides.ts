// Between the two sides of a file and the lines that show them together. No I/O.
import type { Side } from "../api/types.ts";
import type { Compared } from "./compare.ts";
import { type Pairing, pairLines, splitLines } from "./pairing.ts";
import type { Line } from "./parse.ts";

export interface ComparedLine extends Line {
  /** What an unchanged line was before, if whitespace is hidden and it differs in that. */
  oldText?: string;
}

/** One side's lines with their endings. A pasted diff has only some, and then `numbers` says which. */
export interface SideText {
  lines: string[];
  numbers?: number[];
}

const NO_NEWLINE = "No newline at end of file";

export const textOn = (line: ComparedLine, side: Side): string =>
  side === "old" ? (line.oldText ?? line.text) : line.text;

export const numberAt = ({ numbers }: SideText, index: number): number => numbers?.[index] ?? index + 1;

/** A tool says it in its own language, so it is any remark that is not one of the parser's. */
export const marksNoNewline = (line: Line | undefined): boolean =>
  line?.kind === "remark" && !/\bhunk\b|^End of file$|^[<>] /.test(line.text);

export function sideText(lines: Line[], side: Side): Required<SideText> {
  const text: Required<SideText> = { lines: [], numbers: [] };
  for (const [at, line] of lines.entries()) {
    const number = line[side];
    if (number === undefined) continue;
    text.lines.push(line.text + (line.crlf ? "\r" : "") + (marksNoNewline(lines[at + 1]) ? "" : "\n"));
    text.numbers.push(number);
  }
  return text;
}

function contentOf(line: string): Pick<Line, "text" | "crlf"> {
  if (!line.endsWith("\n")) return { text: line };
  const crlf = line.endsWith("\r\n");
  return { text: line.slice(0, crlf ? -2 : -1), crlf };
}

export function interleave(old: SideText, now: SideText, pairing: Pairing): ComparedLine[] {
  const lines: ComparedLine[] = [];
  function push(kind: Line["kind"], oldAt: number | undefined, newAt: number | undefined): void {
    const before = oldAt === undefined ? undefined : old.lines[oldAt];
    const written = (newAt === undefined ? before : now.lines[newAt]) ?? "";
    const { text, crlf } = contentOf(written);
    lines.push({
      kind,
      text,
      crlf,
      old: oldAt === undefined ? undefined : numberAt(old, oldAt),
      new: newAt === undefined ? undefined : numberAt(now, newAt),
      oldText: before === undefined || before === written ? undefined : contentOf(before).text,
    });
    if (crlf === undefined && kind !== "context") lines.push({ kind: "remark", text: NO_NEWLINE });
  }
  let newAt = 0;
  for (const [oldAt, partner] of pairing.entries()) {
    while (newAt < partner) push("add", undefined, newAt++);
    if (partner < 0) push("del", oldAt, undefined);
    else push("context", oldAt, newAt++);
  }
  while (newAt < now.lines.length) push("add", undefined, newAt++);
  return lines;
}

/** Every line of both versions. */
export const linesOfCompared = (compared: Compared): ComparedLine[] =>
  interleave({ lines: splitLines(compared.old) }, { lines: splitLines(compared.new) }, compared.pairing);

/** A pasted diff, with the lines that differ only in whitespace as unchanged. A merge's is left as it is. */
export function withoutWhitespaceChanges(lines: Line[]): ComparedLine[] {
  if (lines.some(({ marks }) => marks !== undefined)) return lines;
  const starts = lines.flatMap(({ kind }, at) => (kind === "hunk" || at === 0 ? [at] : []));
  return starts.flatMap((start, nth) => {
    const hunk = lines.slice(start, starts[nth + 1]);
    const [old, now] = [sideText(hunk, "old"), sideText(hunk, "new")];
    const merged = interleave(old, now, pairLines(old.lines, now.lines, { ignoreWhitespace: true }));
    if (merged.every(({ oldText }) => oldText === undefined)) return hunk;
    const remarks = hunk.filter((line) => line.kind === "remark" && !marksNoNewline(line));
    return [...hunk.filter(({ kind }) => kind === "hunk"), ...merged, ...remarks];
  });
}
