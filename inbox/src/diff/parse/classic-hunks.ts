// Hunks of plain `diff` and of `diff -c`. Only tools write these, so one that does not add up is not read.
import type { Line } from "../parse.ts";
import { asideOf, contentOf, isAside } from "./lines.ts";
import type { Read, Source } from "./source.ts";
import { NORMAL_HUNK } from "./starts.ts";

/** A line of one side, with the aside that follows it. */
interface Entry {
  sign: string;
  text: string;
  aside?: Line;
}

/** Reads up to `count` lines that start with one of `signs` and a gap. */
function readSide(source: Source, from: number, count: number, signs: string): Read<Entry[]> {
  const value: Entry[] = [];
  let end = from;
  while (value.length < count && end < source.length) {
    const [sign = " ", gap = " "] = source.text(end);
    if (!signs.includes(sign) || (gap !== " " && gap !== "\t")) break;
    const text = source.lines[end++]?.slice(2) ?? "";
    value.push({ sign, text, aside: isAside(source.text(end)) ? asideOf(source.text(end++)) : undefined });
  }
  return { value, end };
}

const sizeOf = (first: string, last = first) => Number(last) - Number(first) + 1;

function lineOf({ text, aside }: Entry, place: Omit<Line, "text">): Line[] {
  const line = { ...place, ...contentOf(text) };
  return aside ? [line, aside] : [line];
}

export function readNormalHunk(source: Source, at: number): Read<Line[]> | undefined {
  const [header, oldFirst = "", oldLast, action, newFirst = "", newLast] = NORMAL_HUNK.exec(source.text(at)) ?? [""];
  const [olds, news] = [action === "a" ? 0 : sizeOf(oldFirst, oldLast), action === "d" ? 0 : sizeOf(newFirst, newLast)];
  const removed = readSide(source, at + 1, olds, "<");
  if (action === "c" && source.text(removed.end) !== "---") return undefined;
  const added = readSide(source, removed.end + Number(action === "c"), news, ">");
  if (removed.value.length !== olds || added.value.length !== news) return undefined;
  const value: Line[] = [
    { kind: "hunk", text: header },
    ...removed.value.flatMap((entry, index) => lineOf(entry, { kind: "del", old: Number(oldFirst) + index })),
    ...added.value.flatMap((entry, index) => lineOf(entry, { kind: "add", new: Number(newFirst) + index })),
  ];
  return { value, end: added.end };
}

export function readContextHunk(source: Source, at: number): Read<Line[]> | undefined {
  const [oldHeader, oldFirst = "", oldLast] = /^\*\*\* (\d+)(?:,(\d+))? \*{4}$/.exec(source.text(at + 1)) ?? [];
  const before = readSide(source, at + 2, sizeOf(oldFirst, oldLast), " -!");
  const [newHeader, newFirst = "", newLast] = /^--- (\d+)(?:,(\d+))? -{4}$/.exec(source.text(before.end)) ?? [];
  if (!oldHeader || !newHeader) return undefined;
  const after = readSide(source, before.end + 1, sizeOf(newFirst, newLast), " +!");
  const isWhole = ({ length }: Entry[], size: number) => length === 0 || length === size;
  if (!isWhole(before.value, sizeOf(oldFirst, oldLast)) || !isWhole(after.value, sizeOf(newFirst, newLast))) {
    return undefined;
  }

  // A side with no changes of its own is left out.
  const isShared = ({ sign }: Entry) => sign === " ";
  const olds = before.value.length ? before.value : after.value.filter(isShared);
  const news = after.value.length ? after.value : before.value.filter(isShared);
  const value: Line[] = [{ kind: "hunk", text: `${oldHeader} ${newHeader}${source.text(at).slice(15)}` }];
  for (let [oldAt, newAt] = [0, 0]; oldAt < olds.length || newAt < news.length; ) {
    const [was, now] = [olds[oldAt], news[newAt]];
    const [old, number] = [Number(oldFirst) + oldAt, Number(newFirst) + newAt];
    if (was && !isShared(was)) {
      value.push(...lineOf(was, { kind: "del", old }));
      oldAt++;
    } else if (now && !isShared(now)) {
      value.push(...lineOf(now, { kind: "add", new: number }));
      newAt++;
    } else if (was && was.text === now?.text) {
      value.push(...lineOf(now, { kind: "context", old, new: number }));
      [oldAt, newAt] = [oldAt + 1, newAt + 1];
    } else return undefined;
  }
  return { value, end: after.end };
}
