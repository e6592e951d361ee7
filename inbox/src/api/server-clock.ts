// The server's clock decides when an ask expires or a snooze ends, and this device's may be hours off.

const SAMPLES_KEPT = 8;
/** Longer than a request is allowed, so the device slept or its clock was set meanwhile. */
const ROUND_TRIP_MS_MAX = 30_000;

/** Taken as if the response had been made the moment it was asked for, so it errs towards later. */
let aheadMs = 0;
let roundTrips: number[] = [];

export function noteServerTime(time: number, askedAt: number): void {
  const tookMs = Date.now() - askedAt;
  if (tookMs < 0 || tookMs > ROUND_TRIP_MS_MAX) return;
  roundTrips = [...roundTrips.slice(1 - SAMPLES_KEPT), tookMs];
  if (time > 0) aheadMs = time - askedAt;
}

export const serverNow = (): number => Date.now() + aheadMs;

/** When this device's clock will show a time of the server's. */
export const localTimeOf = (at: string): number => Date.parse(at) - aheadMs;

/** The longest that a recent request took. */
export const slowestRoundTripMs = (): number => Math.max(0, ...roundTrips);
