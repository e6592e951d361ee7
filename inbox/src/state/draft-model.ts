// What a draft holds, and the rules that keep typed text from being lost. No I/O.
import type { Comment, Reply } from "../api/types.ts";
import { isBlank, randomId } from "../lib/text.ts";

export type Anchor = Omit<Comment, "text">;
export type DraftComment = Comment & { id: string };

export interface PointDraft {
  text: string;
  resolved: boolean;
}

export interface Draft {
  text: string;
  selected: string[];
  images: string[];
  comments: DraftComment[];
  points: Record<string, PointDraft>;
}

export const EMPTY_DRAFT: Draft = { text: "", selected: [], images: [], comments: [], points: {} };

export const writtenComments = (draft: Draft): DraftComment[] => draft.comments.filter(({ text }) => !isBlank(text));

/** Whether there are words or images, as opposed to ticks that are quick to make again. */
export function hasWriting(draft: Draft): boolean {
  const texts = [draft, ...draft.comments, ...Object.values(draft.points)];
  return draft.images.length > 0 || texts.some(({ text }) => !isBlank(text));
}

/** The server keeps any JSON as a draft, so another client may have left something else there. */
export function readDraft(value: unknown): Draft {
  const { text, selected, images, comments, points } = Object(value);
  const list = (items: unknown) => (Array.isArray(items) ? items : []);
  const strings = (items: unknown) => list(items).filter((item) => typeof item === "string");
  const hasText = (item: unknown) => typeof Object(item).text === "string";
  return {
    text: typeof text === "string" ? text : "",
    selected: strings(selected),
    images: strings(images),
    comments: list(comments).filter((item) => hasText(item) && typeof item.id === "string" && item.block >= 0),
    points: Object.fromEntries(Object.entries<PointDraft>(Object(points)).filter(([, point]) => hasText(point))),
  };
}

const paragraphsOf = (text: string) => text.split(/\n\s*\n/).flatMap((paragraph) => paragraph.trim() || []);

/** Whether `whole` has all of `part`, as whole paragraphs: a merge keeps those, and "know" does not say "no". */
function holds(whole: string | undefined, part: string): boolean {
  const [all, wanted] = [paragraphsOf(whole ?? ""), paragraphsOf(part)];
  return wanted.length === 0 || all.some((_, start) => wanted.every((each, index) => each === all[start + index]));
}

function mergeText(ours = "", theirs = ""): string {
  if (holds(ours, theirs)) return ours;
  return holds(theirs, ours) ? theirs : `${theirs}\n\n${ours}`;
}

/** Joins drafts that two devices changed apart. Where they differ, both texts are kept. */
export function mergeDrafts(ours: Draft, theirs: Draft): Draft {
  const comments = new Map(theirs.comments.map((comment) => [comment.id, comment]));
  for (const comment of ours.comments) {
    comments.set(comment.id, { ...comment, text: mergeText(comment.text, comments.get(comment.id)?.text) });
  }
  const points = { ...theirs.points };
  for (const [id, point] of Object.entries(ours.points)) {
    points[id] = { ...point, text: mergeText(point.text, points[id]?.text) };
  }
  return {
    text: mergeText(ours.text, theirs.text),
    selected: ours.selected.length ? ours.selected : theirs.selected,
    images: [...new Set([...theirs.images, ...ours.images])],
    comments: [...comments.values()],
    points,
  };
}

/** The person's own words in a reply, whichever field its outcome keeps them in. */
export function wordsOf(reply: Reply): string | undefined {
  if (reply.outcome === "answered") return reply.text;
  if (reply.outcome === "approved") return reply.note;
  if (reply.outcome === "changes_requested") return reply.feedback;
  return reply.outcome === "follow_up" ? reply.question : undefined;
}

export const commentsOf = (reply: Reply): Comment[] => ("comments" in reply && reply.comments) || [];
export const imagesOf = (reply: Reply): string[] => ("images" in reply && reply.images) || [];

/** The draft that a reply could have been sent from. */
export function draftFrom(reply: Reply): Draft {
  const points = reply.outcome === "responded" ? reply.points : [];
  return {
    text: wordsOf(reply) ?? "",
    selected: reply.outcome === "answered" ? reply.selected : [],
    images: imagesOf(reply),
    comments: commentsOf(reply).map((comment) => ({ ...comment, id: randomId() })),
    points: Object.fromEntries(points.map(({ point, text = "", resolved = false }) => [point, { text, resolved }])),
  };
}

const PLACE = ["block", "file", "side", "line", "endLine", "quote"] as const;
const samePlace = (one: Anchor, other: Anchor) => PLACE.every((field) => one[field] === other[field]);

/** What is left of a draft once a reply is on record, from this device or any other. */
export function withoutSent(draft: Draft, reply: Reply): Draft {
  const commentWasSent = (comment: Comment) =>
    commentsOf(reply).some((sent) => samePlace(sent, comment) && holds(sent.text, comment.text));
  const sentPoints = reply.outcome === "responded" ? reply.points : [];
  const pointWasSent = (id: string, text: string) => holds(sentPoints.find(({ point }) => point === id)?.text, text);
  return {
    text: holds(wordsOf(reply), draft.text) ? "" : draft.text,
    selected: reply.outcome === "follow_up" ? draft.selected : [],
    images: draft.images.filter((id) => !imagesOf(reply).includes(id)),
    comments: writtenComments(draft).filter((comment) => !commentWasSent(comment)),
    points: Object.fromEntries(Object.entries(draft.points).filter(([id, { text }]) => !pointWasSent(id, text))),
  };
}
