// One file of a diff: its header and its hunks. If it cannot be read it is shown as written, at no cost to the next.
import type { DiffFile, Line } from "../parse.ts";
import { readContextHunk, readNormalHunk } from "./classic-hunks.ts";
import { withWordMarks } from "./colour.ts";
import { described, readHeader } from "./header.ts";
import { fileOf } from "./lines.ts";
import type { Read, Source } from "./source.ts";
import { CONTEXT_HUNK, isNormalHunk, nextStart, startAt } from "./starts.ts";
import { readBareHunk, readUnifiedHunk } from "./unified-hunk.ts";

const endOfFile = (source: Source, from: number) => nextStart(source, from, (start) => start !== "hunk");

function asWordDiff(source: Source, from: number, end: number): Read<DiffFile> {
  const { coloured } = source;
  const text = source.excerpt(source.filename, from, end, coloured && ((at) => withWordMarks(coloured[at] ?? "")));
  return { value: { ...text, raw: true, remark: "This diff marks words, not lines, so it is shown as written." }, end };
}

/** With `--function-context`, git may start a hunk with the unchanged lines that ended the one before. */
function withoutRepeatedContext(hunk: Line[], previous: Line[] = []): Line[] {
  const [, first] = hunk;
  const from = previous.findLastIndex((line) => line.new === first?.new);
  const repeated = from < 0 ? [] : previous.slice(from);
  const isRepeated = (line: Line, again: Line | undefined) =>
    line.kind === "context" && again?.kind === "context" && line.old === again.old && line.text === again.text;
  return repeated.every((line, at) => isRepeated(line, hunk[at + 1])) ? hunk.toSpliced(1, repeated.length) : hunk;
}

export function readFile(source: Source, from: number): Read<DiffFile> {
  const { value: header, end: headerEnd } = readHeader(source, from);
  const asWritten = (readTo: number) => source.asWritten(from, endOfFile(source, Math.max(readTo, from + 1)));
  const hunks: Line[][] = [];
  const position = { old: 1, new: 1 };
  let end = headerEnd;
  for (let at = source.skipBlanks(end); ; at = source.skipBlanks(end)) {
    let hunk: Read<Line[] | undefined> | undefined;
    if (source.text(at).startsWith("@@")) hunk = readUnifiedHunk(source, at, position, header.command !== undefined);
    else if (CONTEXT_HUNK.test(source.text(at))) hunk = readContextHunk(source, at);
    else if (isNormalHunk(source, at)) hunk = readNormalHunk(source, at);
    else break;
    if (!hunk) return asWritten(at + 1);
    if (!hunk.value) return asWordDiff(source, from, endOfFile(source, hunk.end));
    hunks.push(withoutRepeatedContext(hunk.value, hunks.at(-1)));
    end = hunk.end;
  }

  const next = source.skipBlanks(end);
  if (hunks.length === 0 && next < source.length && !startAt(source, next)) {
    const isComplete = !header.before && (header.binary || header.fields.size > 0);
    const leadsToHunk = startAt(source, nextStart(source, next)) === "hunk";
    if (!isComplete || leadsToHunk || /^[-+]/.test(source.text(next))) return asWritten(next);
  }
  const file = described(source, header, fileOf("", hunks.flat()));
  return file && end > from ? { value: file, end } : asWritten(end);
}

/** Signed lines with no hunk header, perhaps below the file's names. */
export function readBareDiff(source: Source, from: number): DiffFile {
  const named = source.text(from).startsWith("--- ") && source.text(from + 1).startsWith("+++ ");
  const file = fileOf(source.filename, [
    { kind: "hunk", text: "@@" },
    ...readBareHunk(source, named ? from + 2 : from),
  ]);
  return (named && described(source, readHeader(source, from).value, file)) || file;
}
