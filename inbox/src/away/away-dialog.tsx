import { useState } from "preact/hooks";
import { messageOf } from "../api/client.ts";
import { serverNow } from "../api/server-clock.ts";
import { isBlank } from "../lib/text.ts";
import { away, goAway } from "../state/away.ts";
import { Dialog } from "../ui/controls.tsx";
import { Notice, SmallButton } from "../ui/notice.tsx";
import { inHours, localTime, UntilField, USUAL_ENDS } from "../ui/until.tsx";

const NOTE_MAX = 500;

export function AwayDialog({ onClose }: { onClose(): void }) {
  const current = away.peek();
  const [until, setUntil] = useState(localTime(current ? Date.parse(current.until) : inHours(1)));
  const [note, setNote] = useState(current?.note ?? "");
  const [problem, setProblem] = useState<string>();

  function submit(event: Event): void {
    event.preventDefault();
    const end = new Date(until);
    if (end.getTime() > serverNow()) {
      const wanted = { until: end.toISOString(), note: isBlank(note) ? undefined : note };
      goAway(wanted).then(onClose, (error) => setProblem(messageOf(error)));
    } else setProblem("Choose a time that is still to come.");
  }
  return (
    <Dialog title="Away" onClose={onClose}>
      <form class="dialog-form" onSubmit={submit}>
        <p class="muted">
          An agent that asks is told at once that you are away, and to do other work. Your answer wakes it later.
          Scripts and permission prompts keep waiting.
        </p>
        <p class="muted">
          You are also notified when an agent stops. When you are back, one digest shows what happened.
        </p>
        <UntilField label="Until" value={until} onValue={setUntil} />
        <div class="presets">
          {Object.entries(USUAL_ENDS).map(([name, end]) => (
            <SmallButton key={name} onClick={() => setUntil(localTime(end()))}>
              {name}
            </SmallButton>
          ))}
        </div>
        <label class="field">
          Note for your agents (optional)
          <input maxLength={NOTE_MAX} value={note} onInput={(event) => setNote(event.currentTarget.value)} />
        </label>
        {problem && <Notice tone="warning">{problem}</Notice>}
        <button type="submit" class="button primary">
          {current ? "Save" : "Set away"}
        </button>
      </form>
    </Dialog>
  );
}
