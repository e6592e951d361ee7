// The files of a review that the person has ticked as viewed. This browser remembers them.
import { type Signal, signal } from "@preact/signals";
import { keysUnder, load, store, watchStorage } from "../lib/storage.ts";

const PREFIX = "loopback:viewed:";
/** Drafts and unsent replies share the browser's storage, and must always find room. */
const CHARS_KEPT = 500_000;

/** By a file's key. False is a tick that was taken off, which an earlier round's must not put back. */
type Ticks = Record<string, boolean>;

interface Saved {
  at: number;
  ticks: Ticks;
}

const byAsk = new Map<string, Signal<Ticks>>();
const saved = (askId: string): Ticks => Object(load<Saved>(PREFIX + askId)?.ticks);

export function ticksOf(askId: string): Signal<Ticks> {
  const ticks = byAsk.get(askId) ?? signal(saved(askId));
  byAsk.set(askId, ticks);
  return ticks;
}

function forgetOldest(): void {
  const all = keysUnder(PREFIX).map((key) => ({ key, value: load<Saved>(key) }));
  let chars = 0;
  for (const [nth, { key, value }] of all.sort((a, b) => (b.value?.at ?? 0) - (a.value?.at ?? 0)).entries()) {
    chars += key.length + JSON.stringify(value ?? null).length;
    if (nth > 0 && chars > CHARS_KEPT) store(key, undefined);
  }
}

export function tick(askId: string, changes: Ticks): void {
  const ticks = ticksOf(askId);
  ticks.value = { ...ticks.peek(), ...changes };
  store(PREFIX + askId, { at: Date.now(), ticks: ticks.peek() } satisfies Saved);
  forgetOldest();
}

watchStorage(PREFIX, (askId) => {
  const ticks = byAsk.get(askId);
  if (ticks) ticks.value = saved(askId);
});
