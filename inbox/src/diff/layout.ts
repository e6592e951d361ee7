// From a file's lines to what is drawn: rows, changed words, and the places of comments.
import { diffWordsWithSpace } from "diff";
import type { Side } from "../api/types.ts";
import type { Range } from "../content/painted.tsx";
import type { Anchor } from "../state/draft-model.ts";
import type { Line } from "./parse.ts";

const WORD_DIFF_CHARS_MAX = 600;
const WORD_DIFF_EDITS_MAX = 40;
/** With less than this in common, marking words would mark nearly all of them. */
const SHARED_MIN = 0.35;

/** Pairs each removed line with the added line that took its place, both ways round. */
export function partnersOf(lines: Line[]): Map<Line, Line> {
  const partners = new Map<Line, Line>();
  let removed: Line[] = [];
  let added = 0;
  for (const line of lines) {
    if (line.kind === "remark") continue;
    if (line.kind === "add") {
      const partner = removed[added++];
      if (partner) partners.set(line, partner).set(partner, line);
      continue;
    }
    if (line.kind !== "del" || added > 0) [removed, added] = [[], 0];
    if (line.kind === "del") removed.push(line);
  }
  return partners;
}

/** A unified row has one line. A split row has the old and the new, and either may be missing. */
export type Row = (Line | undefined)[];

export function splitRows(lines: Line[], partners: Map<Line, Line>): Row[] {
  return lines.flatMap((line): Row[] => {
    if (line.kind === "del") return [[line, partners.get(line)]];
    if (line.kind === "add") return partners.has(line) ? [] : [[undefined, line]];
    return [line.kind === "context" ? [line, line] : [line]];
  });
}

/** The parts of a line that differ from its partner. */
export function changedWords(line: Line, partner: Line | undefined): Range[] {
  if (!partner || Math.max(line.text.length, partner.text.length) > WORD_DIFF_CHARS_MAX) return [];
  const [before, after] = line.kind === "del" ? [line.text, partner.text] : [partner.text, line.text];
  const ranges: Range[] = [];
  let at = 0;
  let shared = 0;
  for (const { value, added, removed } of diffWordsWithSpace(before, after, { maxEditLength: WORD_DIFF_EDITS_MAX }) ??
    []) {
    if (line.kind === "del" ? added : removed) continue;
    const last = ranges.at(-1);
    if (!added && !removed) shared += value.trim().length;
    else if (last && line.text.slice(last[1], at).trim() === "") last[1] = at + value.length;
    else ranges.push([at, at + value.length]);
    at += value.length;
  }
  return shared >= SHARED_MIN * Math.min(before.trim().length, after.trim().length) ? ranges : [];
}

export interface LinePosition {
  line: Line;
  side: Side;
}

/** The place from one line to another. It is on the new side, unless both ends are on the old. */
export function anchorBetween(lines: Line[], from: LinePosition, to: LinePosition): Omit<Anchor, "block"> {
  const ends = [lines.indexOf(from.line), lines.indexOf(to.line)];
  const side = from.side === "old" && to.side === "old" ? "old" : "new";
  const within = lines.slice(Math.min(...ends), Math.max(...ends) + 1).filter((line) => line[side] !== undefined);
  return {
    side,
    line: within[0]?.[side],
    endLine: within.at(-1)?.[side],
    quote: within.map(({ text }) => text).join("\n"),
  };
}

export function covers({ side = "new", line: first, endLine = first }: Omit<Anchor, "block">, line: Line): boolean {
  const number = line[side];
  return number !== undefined && first !== undefined && number >= first && number <= (endLine ?? first);
}

/** The line below which a comment is shown. */
export function lastLineOf(lines: Line[], { side = "new", line, endLine = line }: Anchor): Line | undefined {
  return endLine === undefined ? undefined : lines.find((each) => each[side] === endLine);
}
