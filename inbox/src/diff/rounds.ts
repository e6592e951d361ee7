// What changed between two rounds of a review.
import { diffArrays } from "diff";
import type { Block, Comment } from "../api/types.ts";
import { covers } from "./layout.ts";
import { type DiffFile, fileOf, type Line, linesOfText, parseDiff } from "./parse.ts";

const CONTEXT_LINES = 3;
const COMPARE_MS_MAX = 200;

/** One thing under review that can be recognised in the next round: a file, or a round's nth text. */
interface ReviewedPart {
  key: string;
  name: string;
  block: number;
  file?: string;
  isDiff: boolean;
  lines: Line[];
}

function partsOf(blocks: Block[]): ReviewedPart[] {
  const seen = new Map<string, number>();
  const parts = blocks.flatMap((content, block): Omit<ReviewedPart, "key">[] => {
    if (content.type === "diff") {
      return parseDiff(content.diff, content.filename).map(({ name, lines, raw }) => ({
        name: name || "Diff",
        block,
        file: name || undefined,
        isDiff: !raw,
        lines,
      }));
    }
    const whole = (name: string, text: string, file?: string) => [
      { name, block, file, isDiff: false, lines: linesOfText(text) },
    ];
    if (content.type === "code") return whole(content.filename ?? "Code", content.code, content.filename);
    if (content.type === "markdown") return whole("Text", content.text);
    if (content.type !== "image") return [];
    return whole("Image", `${content.caption ?? "Image"} (${content.uploadId.slice(0, 8)})`);
  });
  return parts.map((part) => {
    const nth = (seen.get(part.name) ?? 0) + 1;
    seen.set(part.name, nth);
    return { ...part, key: nth > 1 ? `${part.name} (${nth})` : part.name };
  });
}

const baseOf = (part: ReviewedPart | undefined) =>
  new Map(part?.isDiff ? part.lines.flatMap(({ old, text }) => (old === undefined ? [] : [[old, text] as const])) : []);

/**
 * The text that a round proposes. Two diffs show different stretches of the same base, so each
 * borrows the base lines that only the other shows. Otherwise those would look added or removed.
 */
function proposed(part: ReviewedPart | undefined, other: ReviewedPart | undefined): Line[] {
  const own = baseOf(part);
  const theirs = [...baseOf(other)];
  const sameBase = part?.isDiff !== false && theirs.every(([number, text]) => (own.get(number) ?? text) === text);
  const borrowed = sameBase ? theirs.filter(([number]) => !own.has(number)) : [];
  const result: Line[] = [];
  let shift = 0;
  let taken = 0;
  const borrowWhile = (comesFirst: (old: number) => boolean) => {
    for (let next = borrowed[taken]; next && comesFirst(next[0]); next = borrowed[++taken]) {
      result.push({ kind: "context", text: next[1], new: next[0] + shift });
    }
  };
  for (const line of part?.lines ?? []) {
    borrowWhile((old) => (line.old === undefined ? old + shift < (line.new ?? 0) : old < line.old));
    if (line.new !== undefined) result.push(line);
    shift += line.kind === "add" ? 1 : line.kind === "del" ? -1 : 0;
  }
  borrowWhile(() => true);
  return result;
}

function compare(before: Line[], after: Line[]): Line[] {
  const texts = (lines: Line[]) => lines.map(({ text }) => text);
  const changes = diffArrays(texts(before), texts(after), { timeout: COMPARE_MS_MAX }) ?? [
    { value: texts(before), added: false, removed: true },
    { value: texts(after), added: true, removed: false },
  ];
  let [oldAt, newAt] = [0, 0];
  return changes.flatMap(({ value, added, removed }) =>
    value.map(
      (text): Line => ({
        kind: added ? "add" : removed ? "del" : "context",
        text,
        old: added ? undefined : before[oldAt++]?.new,
        new: removed ? undefined : after[newAt++]?.new,
      }),
    ),
  );
}

/** Keeps the lines that matter and a few around them, with a break wherever some are left out. */
function excerpt(lines: Line[], matters: (line: Line) => boolean): Line[] {
  const wanted = lines.map(matters);
  const shown: Line[] = [];
  let lastNew: number | undefined;
  for (const [index, line] of lines.entries()) {
    if (!wanted.slice(Math.max(index - CONTEXT_LINES, 0), index + CONTEXT_LINES + 1).includes(true)) continue;
    if (lastNew !== undefined && (line.new ?? 0) > lastNew + 1) shown.push({ kind: "hunk", text: "⋯" });
    lastNew = line.new ?? lastNew;
    shown.push(line);
  }
  return shown;
}

const isOn = (part: ReviewedPart | undefined, { block, file }: Comment) => part?.block === block && part.file === file;

export interface RoundChanges {
  /** Parts that changed or were commented on. Their comments are on the old side, which is the round before. */
  files: { file: DiffFile; comments: Comment[] }[];
  unchanged: number;
  /** Earlier comments that belong to no line shown. */
  unplaced: Comment[];
}

export function compareRounds(earlier: Block[], later: Block[], comments: Comment[]): RoundChanges {
  const [before, after] = [earlier, later].map((blocks) => new Map(partsOf(blocks).map((part) => [part.key, part])));
  const result: RoundChanges = { files: [], unchanged: 0, unplaced: comments };
  for (const key of new Set([...(after?.keys() ?? []), ...(before?.keys() ?? [])])) {
    const [was, now] = [before?.get(key), after?.get(key)];
    const lines = compare(proposed(was, now), proposed(now, was));
    const moved = (comment: Comment): Comment => ({ ...comment, side: "old" });
    const here = result.unplaced.filter(
      (comment) => isOn(was, comment) && comment.side !== "old" && lines.some((line) => covers(moved(comment), line)),
    );
    const placed = here.map(moved);
    const shown = excerpt(lines, (line) => line.kind !== "context" || placed.some((comment) => covers(comment, line)));
    const file = fileOf(key, shown);
    if (!was || !now) file.remark = was ? "No longer in this review." : "New in this round.";
    else if (file.additions + file.deletions === 0) file.remark = "Not changed since the last round.";
    if (shown.length === 0 && was && now) result.unchanged += 1;
    else result.files.push({ file, comments: placed });
    result.unplaced = result.unplaced.filter((comment) => !here.includes(comment));
  }
  return result;
}

/** Moves comments to the next round: to the line that still holds their quote, or else to the file or the top. */
export function carryOver<Note extends Comment>(comments: Note[], earlier: Block[], later: Block[]): Note[] {
  const [before, after] = [partsOf(earlier), partsOf(later)];
  return comments.map((comment) => {
    const key = before.find((part) => isOn(part, comment))?.key;
    const part = after.find((each) => each.key === key);
    const { side = "new", line: was = 0, endLine, quote } = comment;
    const quoted = quote?.split("\n")[0]?.replace(/…$/, "").trim();
    const [line] = (part?.lines ?? [])
      .flatMap((each) => (quoted && each.text.includes(quoted) ? (each[side] ?? []) : []))
      .sort((a, b) => Math.abs(a - was) - Math.abs(b - was));
    const place = { line, endLine: line && endLine && line + endLine - was, side: line ? comment.side : undefined };
    return { ...comment, ...place, block: part?.block ?? 0 };
  });
}
