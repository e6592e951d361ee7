// From a file's lines to what is drawn: rows and changed words.
import { diffWordsWithSpace } from "diff";
import type { Range } from "../content/painted.tsx";
import type { Gap } from "./excerpt.ts";
import type { Line } from "./parse.ts";

const WORD_DIFF_CHARS_MAX = 600;
const WORD_DIFF_EDITS_MAX = 40;
/** With less than this in common, marking words would mark nearly all of them. */
const SHARED_MIN = 0.35;

/** Pairs each removed line with the added line that took its place, both ways round. */
export function partnersOf<Shown extends Line>(lines: Shown[]): Map<Shown, Shown> {
  const partners = new Map<Shown, Shown>();
  let removed: Shown[] = [];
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
export type Row<Shown> = (Shown | undefined)[] | Gap;

export function splitRows<Shown extends Line>(lines: (Shown | Gap)[], partners: Map<Shown, Shown>): Row<Shown>[] {
  return lines.flatMap((line): Row<Shown>[] => {
    if (line.kind === "gap") return [line];
    if (line.kind === "del") return [[line, partners.get(line)]];
    if (line.kind === "add") return partners.has(line) ? [] : [[undefined, line]];
    return [line.kind === "context" ? [line, line] : [line]];
  });
}

/** The parts of a line that differ from its partner. */
export function changedWords(line: Line, partner: Line | undefined): Range[] {
  if (!partner || Math.max(line.text.length, partner.text.length) > WORD_DIFF_CHARS_MAX) return [];
  const [before, after] = line.kind === "del" ? [line.text, partner.text] : [partner.text, line.text];
  if ((before.trim() === "") !== (after.trim() === "")) return [];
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
