// Each keystroke is saved in this browser at once, and on the server shortly after, for other devices.

import { type ReadonlySignal, type Signal, signal } from "@preact/signals";
import { ApiError, askPath, hasStatus, json, request } from "../api/client.ts";
import type { Ask } from "../api/types.ts";
import { keysUnder, load, store, watchStorage } from "../lib/storage.ts";
import { randomId } from "../lib/text.ts";
import { type Draft, EMPTY_DRAFT, hasWriting, mergeDrafts, readDraft, withoutSent } from "./draft-model.ts";
import { storagePrefix } from "./session.ts";
import { standingReplies } from "./thread.ts";

const SYNC_AFTER_MS = 700;
const KEPT_MS = 30 * 86_400_000;

/** By device, its latest edit that a draft is built on. One revision would not do: a device may miss many saves. */
type LatestEditByDevice = Record<string, number>;

export interface SavedDraft {
  draft: Draft;
  /** The thread's length when this was written. Later replies may have carried parts of it. */
  turn: number;
  /** Names this state of the draft. */
  revision: string;
  /** The revision last known to be on the server. */
  synced?: string;
  edits: LatestEditByDevice;
  savedAt: number;
  /** Why the server would not keep it. */
  refusal?: string;
}

interface ServerDraft {
  draft: Draft;
  turn: number;
  revision: string;
  device: string;
  edits: LatestEditByDevice;
}

const NO_SAVED_DRAFT: SavedDraft = { draft: EMPTY_DRAFT, turn: 0, revision: "", synced: "", edits: {}, savedAt: 0 };

const device = load<string>("loopback:device") ?? randomId();
const draftSignals = new Map<string, Signal<SavedDraft>>();
const timers = new Map<string, ReturnType<typeof setTimeout>>();
/** One request at a time for each ask, so that an older save cannot land on a newer one. */
const queues = new Map<string, Promise<void>>();

/** The asks that have unsent writing, which the list marks. */
export const drafted = signal<ReadonlySet<string>>(new Set());

const keyOf = (askId: string) => storagePrefix("draft") + askId;
const draftPath = (askId: string) => `${askPath(askId)}/draft`;
const storedIds = () => keysUnder(keyOf("")).map((key) => key.slice(keyOf("").length));
export const isSynced = (saved: SavedDraft): boolean => saved.revision === saved.synced;

const readEdits = (value: unknown): LatestEditByDevice =>
  Object.fromEntries(Object.entries<number>(Object(value)).filter(([, edit]) => Number.isFinite(edit)));

const isBuiltOn = (later: LatestEditByDevice, earlier: LatestEditByDevice) =>
  Object.entries(earlier).every(([id, edit]) => (later[id] ?? 0) >= edit);

/** The edits of a draft that this device makes from these. */
function editsAfter(...sources: LatestEditByDevice[]): LatestEditByDevice {
  const edits: LatestEditByDevice = {};
  for (const [id, edit] of sources.flatMap(Object.entries)) edits[id] = Math.max(edits[id] ?? 0, edit);
  // By the clock, since a count would start again with each new draft.
  return { ...edits, [device]: Math.max((edits[device] ?? 0) + 1, Date.now()) };
}

function read(askId: string): SavedDraft {
  const saved = load<SavedDraft>(keyOf(askId));
  return saved ? { ...saved, draft: readDraft(saved.draft), edits: readEdits(saved.edits) } : NO_SAVED_DRAFT;
}

function draftSignal(askId: string): Signal<SavedDraft> {
  const found = draftSignals.get(askId) ?? signal(read(askId));
  draftSignals.set(askId, found);
  return found;
}

export const savedDraft = (askId: string): ReadonlySignal<SavedDraft> => draftSignal(askId);
export const draftOf = (askId: string): Draft => draftSignal(askId).value.draft;

function show(askId: string, saved: SavedDraft): void {
  draftSignal(askId).value = saved;
  if (hasWriting(saved.draft) === drafted.peek().has(askId)) return;
  const next = new Set(drafted.peek());
  if (!next.delete(askId)) next.add(askId);
  drafted.value = next;
}

function save(askId: string, saved: SavedDraft): void {
  store(keyOf(askId), saved === NO_SAVED_DRAFT ? undefined : saved);
  show(askId, saved);
}

export function editDraft(ask: Ask, change: (draft: Draft) => Partial<Draft>): void {
  const { draft, synced, edits } = draftSignal(ask.id).peek();
  save(ask.id, {
    draft: { ...draft, ...change(draft) },
    turn: ask.thread.length,
    revision: randomId(),
    synced,
    edits: editsAfter(edits),
    savedAt: Date.now(),
  });
  clearTimeout(timers.get(ask.id));
  timers.set(
    ask.id,
    setTimeout(() => void syncDraft(ask.id), SYNC_AFTER_MS),
  );
}

export function discardDraft(askId: string): void {
  save(askId, NO_SAVED_DRAFT);
  void enqueue(askId, () => request("DELETE", draftPath(askId)));
}

/** Drops whatever the thread now shows to have been sent, and keeps the rest. */
export function dropSentPartsOfDraft(ask: Ask): void {
  const { draft, turn } = draftSignal(ask.id).peek();
  const replies = standingReplies(ask.thread.slice(turn));
  if (draft === EMPTY_DRAFT || replies.length === 0) return;
  const left = replies.reduce((rest, { reply }) => withoutSent(rest, reply), draft);
  if (hasWriting(left) || left.selected.length > 0) {
    editDraft(ask, () => left);
    return;
  }
  save(ask.id, NO_SAVED_DRAFT);
  // The reply dropped the server's copy, but a save of ours may have landed after it. Any other copy is a new draft.
  void enqueue(ask.id, async () => {
    const stray = await download(ask.id);
    if (stray?.device === device && stray.turn === turn) await request("DELETE", draftPath(ask.id));
  });
}

/** Takes in what another device wrote, then sends what this one did. */
export function syncDraft(askId: string): Promise<void> {
  clearTimeout(timers.get(askId));
  timers.delete(askId);
  return enqueue(askId, async () => {
    const before = draftSignal(askId).peek();
    const theirs = await download(askId);
    const ours = draftSignal(askId).peek();
    const discardedMeanwhile = ours === NO_SAVED_DRAFT && before !== NO_SAVED_DRAFT;
    if (discardedMeanwhile) return;
    // A save of ours whose response was lost is no news, though its revision is unknown here.
    const isNews = theirs?.revision !== ours.synced && (theirs?.device !== device || ours === NO_SAVED_DRAFT);
    if (typeof theirs?.revision === "string" && isNews) {
      const { revision } = theirs;
      const draft = readDraft(theirs.draft);
      const turn = Number(theirs.turn) || 0;
      const edits = readEdits(theirs.edits);
      // After a reply the server's copy starts afresh, so one from another turn does not descend from ours.
      const supersedesOurs =
        ours === NO_SAVED_DRAFT || (isSynced(ours) && turn === ours.turn && isBuiltOn(edits, ours.edits));
      const taken = supersedesOurs
        ? { draft, turn, revision, edits }
        : {
            draft: mergeDrafts(ours.draft, draft),
            turn: Math.min(turn, ours.turn),
            revision: randomId(),
            edits: editsAfter(ours.edits, edits),
          };
      save(askId, { ...taken, synced: revision, savedAt: Date.now() });
    }
    await upload(askId);
  });
}

function download(askId: string): Promise<Partial<ServerDraft> | null> {
  return json<Partial<ServerDraft> | null>("GET", draftPath(askId)).catch((error) => {
    if (hasStatus(error, 404)) return null;
    throw error;
  });
}

async function upload(askId: string, keepalive = false): Promise<void> {
  const saved = draftSignal(askId).peek();
  if (isSynced(saved)) return;
  const body: ServerDraft = {
    draft: saved.draft,
    turn: saved.turn,
    revision: saved.revision,
    device,
    edits: saved.edits,
  };
  let outcome: Partial<SavedDraft> = { synced: saved.revision };
  try {
    await request("PUT", draftPath(askId), { body, keepalive });
  } catch (error) {
    if (!(error instanceof ApiError) || error.transient) return;
    outcome = { refusal: error.message };
  }
  if (draftSignal(askId).peek() !== NO_SAVED_DRAFT) save(askId, { ...draftSignal(askId).peek(), ...outcome });
}

/** A failure leaves the draft unsynced, and the next contact with the server tries again. */
function enqueue(askId: string, job: () => Promise<unknown>): Promise<void> {
  const finish = () => {
    if (queues.get(askId) === done) queues.delete(askId);
  };
  const done: Promise<void> = (queues.get(askId) ?? Promise.resolve()).then(job).then(finish, finish);
  queues.set(askId, done);
  return done;
}

export function syncUnsavedDrafts(): void {
  for (const [askId, saved] of draftSignals) {
    if (!isSynced(saved.peek()) && !saved.peek().refusal) void syncDraft(askId);
  }
}

export function startDrafts(): void {
  store("loopback:device", device);
  for (const askId of storedIds()) {
    const saved = read(askId);
    if (isSynced(saved) && saved.savedAt < Date.now() - KEPT_MS) store(keyOf(askId), undefined);
    else show(askId, saved);
  }
  watchStorage(keyOf(""), (askId) => show(askId, read(askId)));
  // A hidden page may not live to download first. A device whose save this replaces sees so from `edits`, and merges.
  document.addEventListener("visibilitychange", () => {
    if (document.hidden) for (const askId of timers.keys()) void upload(askId, true);
  });
}
