// Joins two drafts that were changed apart, given the one that both began from. No I/O.
import { randomId } from "../lib/text.ts";
import { type Draft, type DraftComment, EMPTY_DRAFT, EMPTY_POINT, holds, type PointDraft } from "./draft-model.ts";

/** Equal as JSON, where the order of fields and those that are undefined do not count. */
export function isSame(one: unknown, other: unknown): boolean {
  if (!one || !other || typeof one !== "object" || typeof other !== "object") return one === other;
  return Object.keys({ ...one, ...other }).every((key) => isSame(Reflect.get(one, key), Reflect.get(other, key)));
}

/** The side that changed, or what `resolve` makes of it if both did. */
function pick<T>(base: T, ours: T, theirs: T, resolve: () => T): T {
  if (isSame(base, theirs) || isSame(ours, theirs)) return ours;
  return isSame(base, ours) ? theirs : resolve();
}

function bothWordings(ours: string, theirs: string): string {
  if (holds(ours, theirs)) return ours;
  return holds(theirs, ours) ? theirs : `${theirs}\n\n${ours}`;
}

/** The one run of paragraphs, `start` to `end` in the base, that an edit replaced. */
function changedRun(base: string[], edited: string[]) {
  const shorter = Math.min(base.length, edited.length);
  let [start, kept] = [0, 0];
  while (start < shorter && base[start] === edited[start]) start++;
  while (start + kept < shorter && base.at(-1 - kept) === edited.at(-1 - kept)) kept++;
  return { start, end: base.length - kept, put: edited.slice(start, edited.length - kept) };
}

/** Changes to different paragraphs both apply. Where they meet, both wordings are kept. */
function mergeText(base: string, ours: string, theirs: string): string {
  return pick(base, ours, theirs, () => {
    const split = (text: string) => (text ? text.split("\n\n") : []);
    const was = split(base);
    const [mine, other] = [changedRun(was, split(ours)), changedRun(was, split(theirs))];
    const [start, end] = [Math.min(mine.start, other.start), Math.max(mine.end, other.end)];
    const [first, second] = mine.end < other.end || mine.start < other.start ? [mine, other] : [other, mine];
    const wordingOf = (run: typeof mine) =>
      [...was.slice(start, run.start), ...run.put, ...was.slice(run.end, end)].join("\n\n");
    const middle =
      start < end && first.end <= second.start
        ? [...first.put, ...was.slice(first.end, second.start), ...second.put]
        : split(bothWordings(wordingOf(mine), wordingOf(other)));
    return [...was.slice(0, start), ...middle, ...was.slice(end)].join("\n\n");
  });
}

const mergeSet = (base: string[], ours: string[], theirs: string[]): string[] =>
  [...new Set([...theirs, ...ours])].filter((id) => !base.includes(id) || (ours.includes(id) && theirs.includes(id)));

type MaybeComment = DraftComment | undefined;

/** A change outweighs a deletion. Two suggestions or places cannot be joined, so they make two comments. */
function mergeComment(base: MaybeComment, ours: MaybeComment, theirs: MaybeComment): DraftComment[] {
  if (!ours || !theirs) {
    const left = ours ?? theirs;
    return left && !isSame(left, base) ? [left] : [];
  }
  const [was, mine, other] = [base, ours, theirs].map((comment) => comment && { ...comment, text: "" });
  const rest = pick(was, mine, other, () => undefined);
  if (rest) return [{ ...rest, text: mergeText(base?.text ?? "", ours.text, theirs.text) }];
  // Ours keeps the id, since its editor may be open.
  return [{ ...theirs, id: randomId() }, ours];
}

function mergePoint(base = EMPTY_POINT, ours = EMPTY_POINT, theirs = EMPTY_POINT): PointDraft {
  return pick(base, ours, theirs, () => {
    const images = mergeSet(base.images ?? [], ours.images ?? [], theirs.images ?? []);
    // A tick made without sight of the other side's words would turn a question into a closing note.
    const resolved = ours.resolved && theirs.resolved;
    return { text: mergeText(base.text, ours.text, theirs.text), resolved, ...(images.length > 0 && { images }) };
  });
}

/** Where the `base` is unknown, nothing counts as deleted. */
export function mergeDrafts(ours: Draft, theirs: Draft, base = EMPTY_DRAFT): Draft {
  const [was, mine, other] = [base, ours, theirs].map(
    ({ comments }) => new Map(comments.map((each) => [each.id, each])),
  );
  const commentIds = new Set([...theirs.comments, ...ours.comments].map(({ id }) => id));
  const points = Object.keys({ ...theirs.points, ...ours.points })
    .map((id) => [id, mergePoint(base.points[id], ours.points[id], theirs.points[id])] as const)
    .filter(([id, point]) => point !== EMPTY_POINT || id in theirs.points);
  return {
    text: mergeText(base.text, ours.text, theirs.text),
    selected: mergeSet(base.selected, ours.selected, theirs.selected),
    images: mergeSet(base.images, ours.images, theirs.images),
    comments: [...commentIds].flatMap((id) => mergeComment(was?.get(id), mine?.get(id), other?.get(id))),
    points: Object.fromEntries(points),
  };
}
