// Follows a comment from its round to a later one. A wrong place is worse than none, so any doubt outdates it.
import type { Comment, Side, Span } from "../../api/types.ts";
import { sideOf, spansOf } from "../../review/places.ts";
import type { Compared } from "../compare.ts";
import { hasLines, isSameContent, type Version } from "../listed.ts";
import { type Pairing, pairLines, splitLines } from "../pairing.ts";
import { numberAt, type SideText, sideText } from "../sides.ts";
import { isSamePart, type Part, partFinder, type Round, successors } from "./parts.ts";

export type Compare = (old: Version | undefined, now: Version | undefined) => Promise<Compared>;

/** One side of a part in two rounds. */
interface Aligned {
  before: SideText;
  after: SideText;
  pairing: Pairing;
}

const NEIGHBOURHOOD_LINES = 3;

const hasWords = (line = "") => /[\p{L}\p{N}]/u.test(line);
const isUnique = (lines: string[], line = "") => lines.indexOf(line) === lines.lastIndexOf(line);

/** Where lines `first` to `last` now start, if they are all there, together, and surely the same ones. */
function followLines({ before, after, pairing }: Aligned, first: number, last: number): number | undefined {
  const start = before.numbers ? before.numbers.indexOf(first) : first - 1;
  const end = start + last - first;
  const target = pairing[start] ?? -1;
  if (target < 0 || numberAt(before, end) !== last) return undefined;
  const shift = numberAt(after, target) - first;
  const kept = (at: number) => (pairing[at] ?? -1) >= 0;
  const inStep = (at: number) =>
    kept(at) &&
    numberAt(after, pairing[at] ?? 0) - numberAt(before, at) === shift &&
    numberAt(before, at) - first === at - start;
  const isLandmark = (at: number) => {
    const line = before.lines[at];
    return hasWords(line) && isUnique(before.lines, line) && isUnique(after.lines, line);
  };
  const own = Array.from({ length: end - start + 1 }, (_, nth) => start + nth);
  if (!own.every(inStep)) return undefined;

  if (own.some(isLandmark)) {
    // A diff shows too little of a file for a line to be unique in it.
    if (!before.numbers && !after.numbers) return first + shift;
    const near = Array.from({ length: NEIGHBOURHOOD_LINES }, (_, nth) => [start - 1 - nth, end + 1 + nth]).flat();
    const stayedNear = (at: number) =>
      kept(at) &&
      hasWords(before.lines[at]) &&
      Math.abs(numberAt(after, pairing[at] ?? 0) - numberAt(before, at) - shift) <= NEIGHBOURHOOD_LINES;
    return own.filter(hasWordsAt(before)).length > 1 || near.some(stayedNear) || shift === 0
      ? first + shift
      : undefined;
  }
  // A brace is known only by what it closes, so all must be the same from a landmark above it.
  for (let at = start - 1; inStep(at); at--) {
    if (isLandmark(at) || (numberAt(before, at) === 1 && shift === 0)) return first + shift;
  }
  return first === 1 && shift === 0 ? first : undefined;
}

const hasWordsAt = (text: SideText) => (at: number) => hasWords(text.lines[at]);

export class Follower {
  readonly #partAt: ReturnType<typeof partFinder>;
  readonly #successors: Map<Part, Part>;
  readonly #compare: Compare;
  readonly #aligned = new Map<string, Promise<Aligned | undefined>>();

  constructor(earlier: Round, later: Round, compare: Compare) {
    this.#partAt = partFinder(earlier);
    this.#successors = successors(earlier, later);
    this.#compare = compare;
  }

  async #textOf(part: Part, side: Side): Promise<SideText> {
    return part.lines
      ? sideText(part.lines, side)
      : { lines: splitLines((await this.#compare(undefined, part[side])).new) };
  }

  async #align(was: Part, now: Part, side: Side): Promise<Aligned | undefined> {
    if ([was, now].some((part) => !part.lines && !hasLines(part[side]))) return undefined;
    if (was.lines || now.lines) {
      const [before, after] = await Promise.all([this.#textOf(was, side), this.#textOf(now, side)]);
      return { before, after, pairing: pairLines(before.lines, after.lines) };
    }
    const compared = await this.#compare(was[side], now[side]);
    return {
      before: { lines: splitLines(compared.old) },
      after: { lines: splitLines(compared.new) },
      pairing: compared.pairing,
    };
  }

  /** How many of these old lines the part removes. */
  async #removed(part: Part, first: number, last: number): Promise<number> {
    if (part.lines)
      return part.lines.filter(({ kind, old = 0 }) => kind === "del" && old >= first && old <= last).length;
    return (await this.#compare(part.old, part.new)).pairing.subarray(first - 1, last).filter((partner) => partner < 0)
      .length;
  }

  async #lineOf(span: Span, first: number, was: Part, now: Part): Promise<number | undefined> {
    if (isSamePart(was, now)) return first;
    const [side, last] = [sideOf(span), span.endLine ?? first];
    let line: number | undefined = first;
    if (was.lines || now.lines || !isSameContent(was[side], now[side])) {
      const key = `${side} ${was.key}`;
      if (!this.#aligned.has(key)) this.#aligned.set(key, this.#align(was, now, side));
      const aligned = await this.#aligned.get(key);
      line = aligned && followLines(aligned, first, last);
    }
    if (line === undefined || side === "new") return line;
    // A comment on a removal is outdated once the lines are back.
    return (await this.#removed(was, first, last)) === (await this.#removed(now, line, line + last - first))
      ? line
      : undefined;
  }

  /** The later round's part that a place is in, if it still has one. */
  homeOf(span: Span): Part | undefined {
    const was = this.#partAt(span);
    return was && this.#successors.get(was);
  }

  async #span(span: Span): Promise<Span | undefined> {
    const [was, now] = [this.#partAt(span), this.homeOf(span)];
    if (!was || !now || span.round) return undefined;
    const moved = { ...span, ...now.address };
    if (span.line === undefined) {
      const isOnPicture = was.new?.kind === "image" && !isSameContent(was.new, now.new);
      return isOnPicture || (span.quote && !isSamePart(was, now)) ? undefined : moved;
    }
    const line = await this.#lineOf(span, span.line, was, now);
    return line === undefined
      ? undefined
      : { ...moved, line, endLine: span.endLine && span.endLine + line - span.line };
  }

  /** The comment at its place in the later round, or nothing if any of what it is on has changed. */
  async follow<Note extends Comment>(comment: Note): Promise<Note | undefined> {
    const own = await this.#span(comment);
    if (!own || !comment.spans) return own && { ...comment, ...own };
    const spans = await Promise.all(comment.spans.map((span) => this.#span(span)));
    return spans.every((span) => span !== undefined) ? { ...comment, ...own, spans } : undefined;
  }

  /** The comment with its quotes and no lines, in what is left of its file. */
  detach<Note extends Comment>(comment: Note): Note {
    const { block = 0, file = comment.file } = this.homeOf(comment)?.address ?? {};
    const unlined = (span: Span) => ({ ...span, block, line: undefined, endLine: undefined });
    return { ...comment, ...unlined(comment), file, spans: comment.spans && spansOf(comment).map(unlined) };
  }
}

/** Moves unsent comments to the next round. One whose lines are gone names the round that its quote is from. */
export function carryOver<Note extends Comment>(
  comments: Note[],
  follower: Follower,
  earlierId: string,
): Promise<Note[]> {
  return Promise.all(
    comments.map(async (comment) => {
      const followed = await follower.follow(comment);
      if (followed) return followed;
      const { suggestion, spans, ...rest } = follower.detach(comment);
      const round = comment.round ?? earlierId;
      // There is nothing left for a suggestion to replace, so it becomes words.
      const suggested =
        suggestion === undefined ? [] : [suggestion ? `Suggested:\n${suggestion}` : "Suggested: delete these lines."];
      const text = [comment.text, ...suggested].filter((words) => words.trim()).join("\n\n");
      return {
        ...comment,
        ...rest,
        round,
        text,
        suggestion: undefined,
        spans: spans?.map((span) => ({ ...span, round })),
      };
    }),
  );
}
