// When the ask on screen changes without the person choosing it, a tap or key already on its way
// was meant for the one before. Reply actions are ignored for a moment.
import { signal } from "@preact/signals";

export const AFTER_ADVANCE_MS = 500;
export const AFTER_BEING_MOVED_MS = 2_000;

const holders = signal(0);

export const repliesLocked = (): boolean => holders.value > 0;

export function lockReplies(ms: number): void {
  holders.value = holders.peek() + 1;
  setTimeout(() => {
    holders.value -= 1;
  }, ms);
}
