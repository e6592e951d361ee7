// One agent's asks, messages and last words, oldest first.
import { Bot, UserRound } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { useEffect, useState } from "preact/hooks";
import { ApiError, json, messageOf } from "../api/client.ts";
import type { Agent, AgentMessage, AgentTimeline, Summary } from "../api/types.ts";
import { nameOf } from "../ask/thread.tsx";
import { Thumbnails } from "../content/image.tsx";
import { Markdown } from "../content/markdown.tsx";
import { classes } from "../lib/text.ts";
import { agentPath, applyMessages, maySteer, messages, rosterRound } from "../state/agents.ts";
import { summaries, titleOf } from "../state/asks.ts";
import { type QueuedMessage, queuedMessages } from "../state/message-outbox.ts";
import { linkTo } from "../state/route.ts";
import { warn } from "../state/toast.ts";
import { KindIcon, OUTCOMES, StatusBadge } from "../ui/ask-status.tsx";
import { Notice, SmallButton, Spinner } from "../ui/notice.tsx";
import { Age } from "../ui/time.tsx";
import { arrivalOf } from "./arrival.ts";
import { UnsentActions } from "./unsent.tsx";

const STATES: Record<AgentMessage["state"], [label: string, tone: string]> = {
  saved: ["Saved", "saved"],
  sending: ["On its way", "saved"],
  delivered: ["Delivered", "delivered"],
  taken_back: ["Taken back", "away"],
};

function AskEntry({ ask }: { ask: Summary }) {
  return (
    <a {...linkTo({ askId: ask.id })} class="entry timeline-ask">
      <header>
        <KindIcon kind={ask.kind} />
        <StatusBadge ask={ask} />
        {ask.outcome && ask.status !== "awaiting_human" && !ask.closedReason && <span>{OUTCOMES[ask.outcome]}</span>}
        <Age at={ask.createdAt} />
      </header>
      <span dir="auto">{titleOf(ask)}</span>
    </a>
  );
}

async function takeBack({ agentId, id }: AgentMessage): Promise<void> {
  try {
    applyMessages([await json<AgentMessage>("DELETE", `${agentPath(agentId)}/messages/${id}`)]);
  } catch (error) {
    const tooLate = error instanceof ApiError && error.code === "message.collected";
    warn(`It was not taken back. ${tooLate ? "The agent has collected it." : messageOf(error)}`);
  }
}

interface SaidProps {
  message: Pick<AgentMessage, "text" | "images" | "at">;
  who: string;
  state: [label: string, tone: string];
  isVoid?: boolean;
  children?: ComponentChildren;
}

function Said({ message: { text, images = [], at }, who, state: [label, tone], isVoid, children }: SaidProps) {
  return (
    <div class={classes("entry", "person", isVoid && "void")}>
      <header>
        <UserRound />
        <strong>{who}</strong>
        <span class={`standing ${tone}`}>{label}</span>
        <Age at={at} />
      </header>
      {text && <p class="words">{text}</p>}
      <Thumbnails uploadIds={images} />
      {children && <footer>{children}</footer>}
    </div>
  );
}

function MessageEntry({ message, agent }: { message: AgentMessage; agent: Agent }) {
  const { state } = message;
  return (
    <Said
      message={message}
      who={nameOf(message)}
      state={STATES[state] ?? [state, "away"]}
      isVoid={state === "taken_back"}
    >
      {state === "saved" && (
        <>
          <p>It arrives {arrivalOf(agent)}.</p>
          {maySteer(agent) && <SmallButton onClick={() => takeBack(message)}>Take back</SmallButton>}
        </>
      )}
    </Said>
  );
}

function QueuedEntry({ item }: { item: QueuedMessage }) {
  const { refusal, failures } = item;
  const trouble = refusal ? "Not sent" : failures > 0 && "Not sent yet";
  const message = { ...item, at: new Date(item.madeAt).toISOString() };
  return (
    <Said message={message} who="You" state={trouble ? [trouble, "unsent"] : ["Sending", "saved"]}>
      {trouble && (
        <>
          <p>{refusal ?? "It is kept here, and goes when the server is back."}</p>
          <UnsentActions copies={[item]} />
        </>
      )}
    </Said>
  );
}

function LastWords({ agent: { name, lastWords = "" } }: { agent: Agent }) {
  return (
    <div class="entry agent">
      <header>
        <Bot />
        <strong>{name}</strong> ended its last turn with
      </header>
      <Markdown text={lastWords} />
    </div>
  );
}

/** The asks from before this page opened. Frames bring the rest, so it is fetched again only after a gap. */
function useEarlierAsks(agentId: string) {
  const [loaded, setLoaded] = useState<{ asks?: Summary[]; problem?: string }>({});
  function load(): void {
    json<AgentTimeline>("GET", agentPath(agentId)).then(
      (timeline) => {
        applyMessages(timeline.messages);
        setLoaded({ asks: timeline.asks });
      },
      (error) => setLoaded(({ asks }) => ({ asks, problem: messageOf(error) })),
    );
  }
  useEffect(load, [agentId, rosterRound.value]);
  return { ...loaded, load };
}

export function Timeline({ agent }: { agent: Agent }) {
  const { asks: earlier, problem, load } = useEarlierAsks(agent.id);
  const isIts = ({ agentId }: { agentId?: string }) => agentId === agent.id;
  const asks = new Map([...(earlier ?? []), ...[...summaries().values()].filter(isIts)].map((ask) => [ask.id, ask]));
  const entries = [
    ...[...asks.values()].map((ask) => ({ key: ask.id, at: ask.createdAt, view: <AskEntry ask={ask} /> })),
    ...[...messages.value.values()]
      .filter(isIts)
      .map((message) => ({ key: message.id, at: message.at, view: <MessageEntry message={message} agent={agent} /> })),
  ];
  // Only while it is stopped is the time of its last words known.
  const isStopped = agent.state === "idle" || agent.state === "gone";
  if (agent.lastWords && isStopped)
    entries.push({ key: "last words", at: agent.stateSince, view: <LastWords agent={agent} /> });
  entries.sort((a, b) => a.at.localeCompare(b.at));
  for (const item of queuedMessages.value.filter((each) => isIts(each) && !messages.value.has(each.id)))
    entries.push({ key: item.id, at: "", view: <QueuedEntry item={item} /> });
  return (
    <>
      {problem && (
        <Notice tone="warning" action={<SmallButton onClick={load}>Try again</SmallButton>}>
          Its earlier asks and messages did not load. {problem}
        </Notice>
      )}
      {entries.length === 0 && !problem && (earlier ? <p class="muted">No asks or messages yet.</p> : <Spinner />)}
      <ol class="thread timeline" aria-label="Timeline">
        {entries.map(({ key, view }) => (
          <li key={key}>{view}</li>
        ))}
      </ol>
    </>
  );
}
