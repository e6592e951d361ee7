// What a draft holds, and the rules that keep typed text from being lost. No I/O.
import type { Comment, Reply, Span } from "../api/types.ts";
import { isBlank, randomId } from "../lib/text.ts";

export type Anchor = Omit<Comment, "text">;
export type DraftComment = Comment & { id: string };

export interface PointDraft {
  text: string;
  resolved: boolean;
  images?: string[];
}

export interface Draft {
  text: string;
  selected: string[];
  images: string[];
  comments: DraftComment[];
  points: Record<string, PointDraft>;
}

export const EMPTY_DRAFT: Draft = { text: "", selected: [], images: [], comments: [], points: {} };

export const EMPTY_POINT: PointDraft = { text: "", resolved: false };

/** The server takes no comment without words. */
const SUGGESTION_ONLY = "Suggested change.";

/** An empty suggestion is one too: it deletes the lines. */
export const isWritten = ({ text, suggestion }: Comment): boolean => !isBlank(text) || suggestion !== undefined;
export const writtenComments = (draft: Draft): DraftComment[] => draft.comments.filter(isWritten);

export const commentsToSend = (draft: Draft): Comment[] =>
  writtenComments(draft).map(({ id: _id, text, ...rest }) => ({
    ...rest,
    text: isBlank(text) ? SUGGESTION_ONLY : text,
  }));

export const saysSomething = ({ text, images }: PointDraft): boolean => !isBlank(text) || Boolean(images?.length);

/** The draft's own images, and those at its points. */
export const allImages = ({ images, points }: Draft): string[] => [
  ...images,
  ...Object.values(points).flatMap((point) => point.images ?? []),
];

/** Whether there are words or images, as opposed to ticks that are quick to make again. */
export function hasWriting(draft: Draft): boolean {
  const { text, images, comments, points } = draft;
  return !isBlank(text) || images.length > 0 || comments.some(isWritten) || Object.values(points).some(saysSomething);
}

/** The server keeps any JSON as a draft, so another client may have left something else there. */
export function readDraft(value: unknown): Draft {
  const { text, selected, images, comments, points } = Object(value);
  const list = (items: unknown) => (Array.isArray(items) ? items : []);
  const strings = (items: unknown) => list(items).filter((item) => typeof item === "string");
  const hasText = (item: unknown) => typeof Object(item).text === "string";
  const readPoint = ({ text, resolved, images }: PointDraft): PointDraft => ({
    text,
    resolved: resolved === true,
    ...(images && { images: strings(images) }),
  });
  return {
    text: typeof text === "string" ? text : "",
    selected: strings(selected),
    images: strings(images),
    comments: list(comments).filter((item) => hasText(item) && typeof item.id === "string" && item.block >= 0),
    points: Object.fromEntries(
      Object.entries<PointDraft>(Object(points)).flatMap(([id, point]) =>
        hasText(point) ? [[id, readPoint(point)]] : [],
      ),
    ),
  };
}

const paragraphsOf = (text: string) => text.split(/\n\s*\n/).flatMap((paragraph) => paragraph.trim() || []);

/** Whether `whole` has all of `part`, as whole paragraphs: a merge keeps those, and "know" does not say "no". */
export function holds(whole: string | undefined, part: string): boolean {
  const [all, wanted] = [paragraphsOf(whole ?? ""), paragraphsOf(part)];
  return wanted.length === 0 || all.some((_, start) => wanted.every((each, index) => each === all[start + index]));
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

const pointsOf = (reply: Reply) => (reply.outcome === "responded" ? reply.points : []);

/** The server lists a point's images among the reply's own too. These are the others. */
export const unplacedImagesOf = (reply: Reply): string[] =>
  imagesOf(reply).filter((id) => !pointsOf(reply).some(({ images }) => images?.includes(id)));

/** The draft that a reply could have been sent from. */
export function draftFrom(reply: Reply): Draft {
  return {
    text: wordsOf(reply) ?? "",
    selected: reply.outcome === "answered" ? reply.selected : [],
    images: unplacedImagesOf(reply),
    comments: commentsOf(reply).map((comment) => ({ ...comment, id: randomId() })),
    points: Object.fromEntries(pointsOf(reply).map(({ point, ...said }) => [point, { ...EMPTY_POINT, ...said }])),
  };
}

const PLACE = ["block", "file", "side", "line", "endLine", "quote", "round"] as const;
const placeKey = (span: Span) => PLACE.map((field) => span[field]);
/** All of a comment but its words. */
const subjectOf = (comment: Comment) =>
  JSON.stringify([comment.suggestion, [comment, ...(comment.spans ?? [])].map(placeKey)]);

/** What is left of a draft once a reply is on record, from this device or any other. */
export function withoutSent(draft: Draft, reply: Reply): Draft {
  const sentComments = commentsOf(reply).map((comment) => ({ subject: subjectOf(comment), text: comment.text }));
  const commentWasSent = (comment: Comment) => {
    const subject = subjectOf(comment);
    return sentComments.some((sent) => sent.subject === subject && holds(sent.text, comment.text));
  };
  const unsent = (images: string[]) => images.filter((id) => !imagesOf(reply).includes(id));
  const points = Object.entries(draft.points).map(([id, point]): [string, PointDraft] => {
    const wordsWereSent = holds(pointsOf(reply).find((sent) => sent.point === id)?.text, point.text);
    return [
      id,
      { ...point, ...(wordsWereSent && { text: "" }), ...(point.images && { images: unsent(point.images) }) },
    ];
  });
  return {
    text: holds(wordsOf(reply), draft.text) ? "" : draft.text,
    selected: reply.outcome === "follow_up" ? draft.selected : [],
    images: unsent(draft.images),
    comments: writtenComments(draft).filter((comment) => !commentWasSent(comment)),
    points: Object.fromEntries(points.filter(([, point]) => saysSomething(point))),
  };
}
