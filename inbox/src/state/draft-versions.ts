// Which states of a draft a copy from the server descends from, and so what to merge it against. No I/O.
import { randomId } from "../lib/text.ts";
import { isSame, mergeDrafts } from "./draft-merge.ts";
import { type Draft, EMPTY_DRAFT, readDraft, writtenComments } from "./draft-model.ts";

/** Saves with no known outcome are few, since each sync first asks what became of the last. */
const EARLIER_MAX = 4;

/** By device, its latest edit that a draft is built on. One revision would not do: a device may miss many saves. */
type LatestEditByDevice = Record<string, number>;

export interface Version {
  draft: Draft;
  /** The thread's length when this was written. Later replies may have carried parts of it. */
  turn: number;
  /** Names this state of the draft. */
  revision: string;
  edits: LatestEditByDevice;
}

/** A draft as one browser holds it. */
export interface Copy extends Version {
  /** The revision last known to be on the server. */
  synced?: string;
  /** Oldest first: the version last known to be on the server, and saves since that may have arrived. */
  earlier: Version[];
}

export const NO_COPY: Copy = { draft: EMPTY_DRAFT, turn: 0, revision: "", synced: "", edits: {}, earlier: [] };

export const isSynced = (copy: Copy): boolean => copy.revision === copy.synced;

export function readVersion(value: unknown): Version {
  const { draft, turn, revision, edits } = Object(value);
  return {
    draft: readDraft(draft),
    turn: Number(turn) || 0,
    revision: typeof revision === "string" ? revision.slice(0, 64) : "",
    edits: Object.fromEntries(Object.entries<number>(Object(edits)).filter(([, edit]) => Number.isFinite(edit))),
  };
}

/** What other devices are given. A comment that is still blank is only an open editor, and stays here. */
export const sharedPart = ({ draft, turn, revision, edits }: Version): Version => ({
  draft: { ...draft, comments: writtenComments(draft) },
  turn,
  revision,
  edits,
});

/** Every revision that the server may hold and that has no news for this copy. */
export const seenRevisions = ({ earlier, synced, revision }: Copy): string[] =>
  [...new Set([synced ?? "", ...earlier.map((version) => version.revision), revision])].filter(Boolean);

/** The edits of a draft that a device makes from these. */
function editsAfter(device: string, ...sources: LatestEditByDevice[]): LatestEditByDevice {
  const edits: LatestEditByDevice = {};
  for (const [id, edit] of sources.flatMap(Object.entries)) edits[id] = Math.max(edits[id] ?? 0, edit);
  // By the clock, since a count would start again with each new draft.
  return { ...edits, [device]: Math.max((edits[device] ?? 0) + 1, Date.now()) };
}

export function afterEdit(copy: Copy, device: string, draft: Draft, turn: number): Copy {
  const earlier = isSynced(copy) ? [sharedPart(copy)] : copy.earlier;
  return { draft, turn, revision: randomId(), edits: editsAfter(device, copy.edits), synced: copy.synced, earlier };
}

/** Notes that the server may get this version, whether or not it is heard from again. */
export function beforeSave<Held extends Copy>(copy: Held): Held {
  const earlier = [...copy.earlier.filter(({ revision }) => revision !== copy.revision), sharedPart(copy)];
  if (earlier.length > EARLIER_MAX) earlier.splice(1, 1);
  return { ...copy, earlier };
}

/** Notes that the server holds one of this copy's own versions. */
export function afterSave<Held extends Copy>(copy: Held, revision: string): Held {
  const at = copy.earlier.findIndex((version) => version.revision === revision);
  if (revision === copy.revision) return { ...copy, synced: revision, earlier: [] };
  return at < 0 ? copy : { ...copy, synced: revision, earlier: copy.earlier.slice(at) };
}

function isBuiltOn(later: Version, { edits }: Version): boolean {
  const made = Object.entries(edits);
  return made.length > 0 && made.every(([id, edit]) => (later.edits[id] ?? 0) >= edit);
}

/** Takes in the version that the server holds. */
export function afterDownload(ours: Copy, device: string, theirs: Version): Copy {
  if (seenRevisions(ours).includes(theirs.revision)) return afterSave(ours, theirs.revision);
  const base = [...ours.earlier, sharedPart(ours)].findLast((version) => isBuiltOn(theirs, version));
  const draft = mergeDrafts(ours.draft, theirs.draft, base?.draft);
  const synced = theirs.revision;
  const merged = { ...theirs, draft, synced, earlier: [] };
  if (isSame(sharedPart(merged).draft, sharedPart(theirs).draft)) return merged;
  return {
    draft,
    turn: Math.min(theirs.turn, ours.turn),
    revision: randomId(),
    edits: editsAfter(device, ours.edits, theirs.edits),
    synced,
    earlier: [theirs],
  };
}
