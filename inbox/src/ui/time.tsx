import { signal } from "@preact/signals";
import { serverNow } from "../api/server-clock.ts";
import { classes, formatDuration } from "../lib/text.ts";

const SOON_MS = 10 * 60_000;

const tick = signal(0);
setInterval(() => tick.value++, 15_000);

/** The server's time, which is read again every few seconds. */
export function now(): number {
  void tick.value;
  return serverNow();
}

const inFull = (at: string) => new Date(at).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });

export function Age({ at, short = false }: { at: string; short?: boolean }) {
  const age = formatDuration(now() - Date.parse(at));
  return (
    <time dateTime={at} onPointerEnter={(event) => event.currentTarget.setAttribute("title", inFull(at))}>
      {short ? (age ?? "now") : age ? `${age} ago` : "just now"}
    </time>
  );
}

export const Duration = ({ since }: { since: string }) => (
  <span>{formatDuration(now() - Date.parse(since)) ?? "<1m"}</span>
);

/** A time of day, with its date unless that is today. */
export function momentInWords(at: string): string {
  const isToday = new Date(at).toDateString() === new Date(now()).toDateString();
  return isToday ? new Date(at).toLocaleTimeString(undefined, { timeStyle: "short" }) : inFull(at);
}

export const Moment = ({ at }: { at: string }) => <time dateTime={at}>{momentInWords(at)}</time>;

export function Expiry({ at }: { at: string }) {
  const left = Date.parse(at) - now();
  return (
    <time dateTime={at} class={classes("expiry", left < SOON_MS && "soon")}>
      expires in {formatDuration(left) ?? "<1m"}
    </time>
  );
}
