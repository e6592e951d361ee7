// What two pasted diffs of one file say about how it changed between them. Often they do not say. No I/O.
import type { Side } from "../../api/types.ts";
import { around, excerpt, shownLines } from "../excerpt.ts";
import type { ListedFile } from "../listed.ts";
import { pairLines } from "../pairing.ts";
import type { Line } from "../parse.ts";
import { interleave, type SideText, sideText } from "../sides.ts";

type Pasted = Pick<ListedFile, "change"> & { lines: Line[] };

function byNumber(lines: Line[], side: Side): Map<number, string> {
  const text = sideText(lines, side);
  return new Map(text.numbers.map((number, at) => [number, text.lines[at] ?? ""]));
}

/** How many lines with words two excerpts of a file share, or -1 if they cannot be of the same file. */
function agreement(one: Map<number, string>, other: Map<number, string>): number {
  const shared = [...one].filter(([number]) => other.has(number));
  if (shared.some(([number, text]) => other.get(number) !== text)) return -1;
  return shared.filter(([, text]) => /[\p{L}\p{N}]/u.test(text)).length;
}

/** A hunk that was cut off or has no numbers may lack changes, and a merge has two bases. */
const isDoubtful = ({ lines }: Pasted) =>
  lines.some(
    ({ kind, text, marks }) => marks !== undefined || (kind === "remark" && /cut off|no line numbers/.test(text)),
  );

/** Whether the later diff is against the same `base` as the earlier, or against its `result`. */
export function startOfLater(was: Pasted, now: Pasted): "base" | "result" | undefined {
  if (isDoubtful(was) || isDoubtful(now)) return undefined;
  if (now.change === "added") return was.change === "added" ? "base" : undefined;
  if (now.lines.length === 0 || was.lines.length === 0) return undefined;
  const start = byNumber(now.lines, "old");
  const withBase = was.change === "added" ? -1 : agreement(start, byNumber(was.lines, "old"));
  const withResult = was.change === "deleted" ? -1 : agreement(start, byNumber(was.lines, "new"));
  if (withBase > 0 && withResult < 0) return "base";
  return withBase < 0 && (withResult > 0 || (withResult === 0 && was.change === "added")) ? "result" : undefined;
}

/**
 * The text that a diff proposes. Two diffs show different stretches of the same base, so each
 * borrows the base lines that only the other shows. Otherwise those would look added or removed.
 */
function proposed(lines: Line[], other: Line[]): SideText {
  const [own, result] = [byNumber(lines, "old"), byNumber(lines, "new")];
  const borrowed = [...byNumber(other, "old")].filter(([number]) => !own.has(number));
  let [shift, taken] = [0, 0];
  const borrowWhile = (comesFirst: (old: number) => boolean) => {
    for (let next = borrowed[taken]; next && comesFirst(next[0]); next = borrowed[++taken])
      result.set(next[0] + shift, next[1]);
  };
  for (const line of lines) {
    borrowWhile((old) => (line.old === undefined ? old + shift < (line.new ?? 0) : old < line.old));
    shift += line.kind === "add" ? 1 : line.kind === "del" ? -1 : 0;
  }
  borrowWhile(() => true);
  const numbers = [...result.keys()].sort((a, b) => a - b);
  return { numbers, lines: numbers.map((number) => result.get(number) ?? "") };
}

/** Whether the earlier diff changed lines of the base that the later one does not even show. */
export function leavesOutChanges(was: Line[], now: Line[]): boolean {
  const shown = byNumber(now, "old");
  let lastOld = 0;
  return was.some(({ kind, old }) => {
    lastOld = old ?? lastOld;
    return kind === "del"
      ? !shown.has(lastOld)
      : kind === "add" && shown.size > 0 && !shown.has(lastOld) && !shown.has(lastOld + 1);
  });
}

const BREAK: Line = { kind: "hunk", text: "⋯" };

/** Keeps the changes, the old lines in `kept` and a few around them, with a break wherever some are left out. */
function excerptOf(lines: Line[], kept: number[]): Line[] {
  const stretches = lines.flatMap(({ old }, at) => (old !== undefined && kept.includes(old) ? [around(at)] : []));
  const shown = excerpt(lines, shownLines(lines, stretches)).filter((line) => line.kind !== "gap");
  let lastNew: number | undefined;
  return shown.flatMap((line) => {
    const skips = lastNew !== undefined && (line.new ?? 0) > lastNew + 1;
    lastNew = line.new ?? lastNew;
    return skips ? [BREAK, line] : [line];
  });
}

/** From what one diff proposes to what another on the same base does. Text that is no diff has no base. */
export function betweenProposals(was: Line[], now: Line[], kept: number[]): Line[] {
  const [before, after] = [proposed(was, now), proposed(now, was)];
  return excerptOf(interleave(before, after, pairLines(before.lines, after.lines)), kept);
}
