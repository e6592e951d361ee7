// Choosing a time to come: the usual ones, and a field for any other.
import { serverNow } from "../api/server-clock.ts";

const HOUR_MS = 3_600_000;
/** Until this hour, "tomorrow" is the day that has just begun. */
const SMALL_HOURS = 4;

export const inHours = (hours: number): number => serverNow() + hours * HOUR_MS;

export const USUAL_ENDS: Record<string, () => number> = {
  "1 hour": () => inHours(1),
  "4 hours": () => inHours(4),
  "Tomorrow morning": () => new Date(inHours(-SMALL_HOURS)).setHours(24 + 9, 0, 0, 0),
};

/** As the field holds it. */
export const localTime = (ms: number): string =>
  new Date(ms - new Date(ms).getTimezoneOffset() * 60_000).toISOString().slice(0, 16);

export function UntilField({ label, value, onValue }: { label: string; value: string; onValue(value: string): void }) {
  return (
    <label class="field">
      {label}
      <input type="datetime-local" required value={value} onInput={(event) => onValue(event.currentTarget.value)} />
    </label>
  );
}
