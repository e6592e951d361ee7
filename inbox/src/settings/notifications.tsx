import { useState } from "preact/hooks";
import { json, messageOf, request } from "../api/client.ts";
import type { ChannelInfo, ChannelList, ChannelTest, NotifyPreferences, QuietHours } from "../api/types.ts";
import { useLoaded } from "../lib/hooks.ts";
import { serverContactCount } from "../state/live.ts";
import { channelPath, ownChannelId, turnPushOff, turnPushOn, whyPushIsUnavailable } from "../state/push.ts";
import { canEdit, session } from "../state/session.ts";
import { say, warn } from "../state/toast.ts";
import { Segments } from "../ui/controls.tsx";
import { Notice, SmallButton, Spinner } from "../ui/notice.tsx";
import { Age } from "../ui/time.tsx";
import { ChannelForm } from "./channel-form.tsx";
import { Section, SettingsRow } from "./section.tsx";
import "../styles/notifications.css";

/** Does something to the channels, says why if it fails, and then shows them as they are. */
type ChangeChannels = (action: () => Promise<unknown>) => Promise<void>;

const TYPES: Record<ChannelInfo["type"], string> = { webpush: "push", ntfy: "ntfy", webhook: "webhook" };
const ownZone = () => Intl.DateTimeFormat().resolvedOptions().timeZone;

function PushOffer({ pushKey, change }: { pushKey: string; change: ChangeChannels }) {
  const obstacle = whyPushIsUnavailable();
  return (
    <SettingsRow name="Push to this device" detail={obstacle ?? "Works with every tab closed"}>
      {!obstacle && <SmallButton onClick={() => change(() => turnPushOn(pushKey))}>Turn on</SmallButton>}
    </SettingsRow>
  );
}

function ChannelStatus({ channel }: { channel: ChannelInfo }) {
  const { disabled, lastError, lastErrorAt, lastSentAt, pending } = channel;
  if (disabled) {
    return (
      <span class="channel-error">
        Disabled <Age at={disabled.at} />: {disabled.reason} A test that gets through turns it on again.
      </span>
    );
  }
  if (lastError && lastErrorAt) {
    return (
      <span class="channel-error">
        Failed <Age at={lastErrorAt} />: {lastError} {pending > 0 && `${pending} to be tried again.`}
      </span>
    );
  }
  if (!lastSentAt) return <span>Nothing sent yet</span>;
  return (
    <span>
      Last sent <Age at={lastSentAt} />
    </span>
  );
}

function ChannelItem({ channel, change }: { channel: ChannelInfo; change: ChangeChannels }) {
  const [state, setState] = useState<"idle" | "testing" | "confirming">("idle");
  const { id, name, type, url, actor } = channel;
  const isThisDevice = id === ownChannelId.value;
  async function test() {
    setState("testing");
    const { error } = await json<ChannelTest>("POST", `${channelPath(id)}/test`).finally(() => setState("idle"));
    if (error) warn(error);
    else say({ text: `${name} accepted the test.` });
  }
  const remove = () => change(isThisDevice ? turnPushOff : () => request("DELETE", channelPath(id)));
  const heading = (
    <>
      {name} <span class="tag">{TYPES[type]}</span> {isThisDevice && <span class="tag accent">This device</span>}
      {actor.id !== session.value?.actor.id && <span class="tag">{actor.name ?? actor.id}</span>}
    </>
  );
  const detail = (
    <span class="channel-detail">
      {type !== "webpush" && <span>{url}</span>}
      <ChannelStatus channel={channel} />
    </span>
  );
  const confirming = state === "confirming";
  return (
    <SettingsRow name={heading} detail={detail}>
      {confirming ? (
        <SmallButton onClick={() => setState("idle")}>Keep</SmallButton>
      ) : (
        <SmallButton label={`Test ${name}`} onClick={() => state === "idle" && change(test)}>
          {state === "testing" ? "Testing…" : "Test"}
        </SmallButton>
      )}
      <button
        type="button"
        class={confirming ? "button small danger" : "button small"}
        aria-label={`${confirming ? "Yes, remove" : "Remove"} ${name}`}
        onClick={(event) => (confirming && event.detail < 2 ? remove() : setState("confirming"))}
      >
        {confirming ? "Yes, remove" : "Remove"}
      </button>
    </SettingsRow>
  );
}

function QuietTimes({ hours, onChange }: { hours: QuietHours; onChange(hours: QuietHours): void }) {
  // Saved on leaving the field, since a time is valid, and wrong, halfway through typing it.
  const field = (end: "from" | "to", label: string) => (
    <input
      type="time"
      aria-label={label}
      defaultValue={hours[end]}
      onBlur={({ currentTarget: { value } }) => value && value !== hours[end] && onChange({ ...hours, [end]: value })}
    />
  );
  return (
    <div class="item">
      {field("from", "Quiet from")} to {field("to", "Quiet until")}
      <span class="muted">{hours.timeZone}</span>
      {hours.timeZone !== ownZone() && (
        <SmallButton onClick={() => onChange({ ...hours, timeZone: ownZone() })}>Use {ownZone()}</SmallButton>
      )}
    </div>
  );
}

function NotificationPreferences({ saved }: { saved: NotifyPreferences }) {
  // Shown before the server confirms, so that a second change builds on the first.
  const [chosen, setChosen] = useState(saved);
  function choose(changes: Partial<NotifyPreferences>) {
    const body = { ...chosen, ...changes };
    setChosen(body);
    request("PUT", "/channels/preferences", { body }).catch((error) => {
      setChosen(chosen);
      warn(messageOf(error));
    });
  }
  const night = { from: "22:00", to: "07:00", timeZone: ownZone() };
  return (
    <Section title="What you are told" about="For all your push and ntfy channels.">
      <SettingsRow name="Whose asks">
        <Segments
          label="Whose asks"
          value={chosen.allAsks === true}
          options={[
            [false, "My agents'"],
            [true, "Everyone's"],
          ]}
          onChange={(allAsks) => choose({ allAsks })}
        />
      </SettingsRow>
      <SettingsRow name="The ask's text" detail="When hidden, only the project is named, and there are no buttons">
        <Segments
          label="The ask's text"
          value={chosen.hideText === true}
          options={[
            [false, "Shown"],
            [true, "Hidden"],
          ]}
          onChange={(hideText) => choose({ hideText })}
        />
      </SettingsRow>
      <SettingsRow name="Quiet hours" detail="What is still unanswered comes as one summary when they end">
        <Segments
          label="Quiet hours"
          value={chosen.quietHours !== undefined}
          options={[
            [false, "Off"],
            [true, "On"],
          ]}
          onChange={(on) => choose({ quietHours: on ? (chosen.quietHours ?? night) : undefined })}
        />
      </SettingsRow>
      {chosen.quietHours && <QuietTimes hours={chosen.quietHours} onChange={(quietHours) => choose({ quietHours })} />}
    </Section>
  );
}

function Channels() {
  const { value, problem, reload } = useLoaded(() => json<ChannelList>("GET", "/channels"), [serverContactCount.value]);
  const change: ChangeChannels = async (action) => {
    await action().catch((error) => warn(messageOf(error)));
    reload();
  };
  return (
    <>
      <Section title="Notifications" about="While you are using the inbox, an ask is sent only if it waits a minute.">
        {problem && <Notice action={<SmallButton onClick={reload}>Try again</SmallButton>}>{problem}</Notice>}
        {!problem && !value && <Spinner />}
        {value && !value.items.some(({ id }) => id === ownChannelId.value) && (
          <PushOffer pushKey={value.pushKey} change={change} />
        )}
        {value?.items.map((channel) => (
          <ChannelItem key={channel.id} channel={channel} change={change} />
        ))}
        <ChannelForm key="form" onAdded={reload} />
      </Section>
      {value && <NotificationPreferences key={JSON.stringify(value.preferences)} saved={value.preferences} />}
    </>
  );
}

export const Notifications = () => (canEdit.value ? <Channels /> : null);
