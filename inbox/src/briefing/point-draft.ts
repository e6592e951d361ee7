// The part of a draft that belongs to a briefing's points.
import type { Ask } from "../api/types.ts";
import type { ImageHolder } from "../state/attachments.ts";
import { allImages, EMPTY_POINT, type PointDraft, saysSomething } from "../state/draft-model.ts";
import { draftOf, editDraft } from "../state/drafts.ts";
import { type PointNode, ticksToOpen } from "./fold.ts";

type Points = Record<string, PointDraft>;

const withTicks = (points: Points, ticks: [id: string, resolved: boolean][]): Points => ({
  ...points,
  ...Object.fromEntries(ticks.map(([id, resolved]) => [id, { ...EMPTY_POINT, ...points[id], resolved }])),
});

export function tickPoints(ask: Ask, ids: string[], resolved: boolean): void {
  editDraft(ask, ({ points }) => ({
    points: withTicks(
      points,
      ids.map((id) => [id, resolved]),
    ),
  }));
}

/** The first words or image at a point open it again, or a question would go as a closing note. */
export function writeAtPoint(ask: Ask, node: PointNode, change: Partial<PointDraft>): void {
  editDraft(ask, (draft) => {
    const before = draft.points[node.point.id] ?? EMPTY_POINT;
    const after = { ...before, ...change };
    const ticks = saysSomething(after) && !saysSomething(before) ? ticksToOpen(node, draft) : {};
    return { points: withTicks({ ...draft.points, [node.point.id]: after }, Object.entries(ticks)) };
  });
}

export const imagesAtPoint = (ask: Ask, node: PointNode): ImageHolder => ({
  id: ask.id,
  place: `point ${node.point.id}`,
  allImages: () => allImages(draftOf(ask.id)),
  images: () => draftOf(ask.id).points[node.point.id]?.images ?? [],
  setImages: (images) => writeAtPoint(ask, node, { images }),
});
