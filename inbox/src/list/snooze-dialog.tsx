import { useState } from "preact/hooks";
import { serverNow } from "../api/server-clock.ts";
import type { Summary } from "../api/types.ts";
import { count } from "../lib/text.ts";
import { wake } from "../state/snoozes.ts";
import { chooseSnooze, snoozeAndAdvance } from "../state/snoozing.ts";
import { say } from "../state/toast.ts";
import { isBlocking } from "../state/turns.ts";
import { Dialog } from "../ui/controls.tsx";
import { Notice } from "../ui/notice.tsx";
import { NumberedChoices } from "../ui/numbered-choices.tsx";
import { momentInWords } from "../ui/time.tsx";
import { inHours, localTime, UntilField, USUAL_ENDS } from "../ui/until.tsx";
import "../styles/decisions.css";

const PRESETS = { "15 minutes": () => inHours(1 / 4), ...USUAL_ENDS };

const close = () => chooseSnooze(undefined);

export function SnoozeDialog({ asks }: { asks: Summary[] }) {
  const [time, setTime] = useState(localTime(inHours(2)));
  const [problem, setProblem] = useState<string>();

  function snoozeUntil(ms: number): void {
    const until = new Date(ms).toISOString();
    close();
    snoozeAndAdvance(asks, until);
    say({ text: `Snoozed until ${momentInWords(until)}`, action: { label: "Wake", run: () => wake(asks) } });
  }
  function submit(event: Event): void {
    event.preventDefault();
    const ms = new Date(time).getTime();
    if (ms > serverNow() && ms < inHours(365 * 24)) snoozeUntil(ms);
    else setProblem("Choose a time within the coming year.");
  }
  const choices = Object.entries(PRESETS).map(([name, end]) => {
    const expires = asks.some(({ expiresAt }) => expiresAt && Date.parse(expiresAt) <= end());
    return { name, detail: expires ? "Expires first" : undefined, choose: () => snoozeUntil(end()) };
  });
  return (
    <Dialog title={asks.length > 1 ? `Snooze ${count(asks.length, "ask")}` : "Snooze"} onClose={close}>
      <form class="dialog-form" onSubmit={submit}>
        {asks.some(isBlocking) && <p class="muted">An agent that is blocked stays blocked, and is not told.</p>}
        <NumberedChoices choices={choices} />
        <div class="snooze-time">
          <UntilField label="Or until" value={time} onValue={setTime} />
          <button type="submit" class="button">
            Snooze
          </button>
        </div>
        {problem && <Notice tone="warning">{problem}</Notice>}
      </form>
    </Dialog>
  );
}
