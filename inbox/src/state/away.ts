import { effect, signal } from "@preact/signals";
import { json, request } from "../api/client.ts";
import { localTimeOf } from "../api/server-clock.ts";
import type { Away, AwayStatus } from "../api/types.ts";

const CHECK_EVERY_MS = 1_000;

export const away = signal<Away | undefined>();

// The server sends nothing when the time is up. One long timer would stand still while the device sleeps.
effect(() => {
  if (!away.value) return;
  const { until } = away.value;
  const timer = setInterval(() => {
    if (Date.now() >= localTimeOf(until)) away.value = undefined;
  }, CHECK_EVERY_MS);
  return () => clearInterval(timer);
});

export async function goAway(body: Away): Promise<void> {
  away.value = (await json<AwayStatus>("PUT", "/away", { body })).away;
}

export async function comeBack(): Promise<void> {
  await request("DELETE", "/away");
  away.value = undefined;
}
