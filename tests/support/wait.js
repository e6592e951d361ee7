import { setTimeout as sleep } from "node:timers/promises";

export { sleep };

/** Polls until `probe` gives something truthy, and returns it. The deadline only ends a test that has failed. */
export async function until(probe, what = probe.toString(), deadlineMs = 40_000) {
  const deadline = Date.now() + deadlineMs;
  for (let pauseMs = 10; ; pauseMs = Math.min(pauseMs * 1.5, 250)) {
    const found = await probe();
    if (found) return found;
    if (Date.now() > deadline) throw new Error(`gave up waiting for ${what}`);
    await sleep(pauseMs);
  }
}

/** Marks a promise that the test awaits later, so that an early rejection is reported there. */
export function later(promise) {
  promise.catch(() => {});
  return promise;
}
