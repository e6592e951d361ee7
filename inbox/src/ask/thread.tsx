import { Bot, Check, UserRound } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { useEffect, useRef } from "preact/hooks";
import type { AgentEntry, Ask, Entry, HumanEntry } from "../api/types.ts";
import { Blocks } from "../content/blocks.tsx";
import { Thumbnails } from "../content/image.tsx";
import { Markdown } from "../content/markdown.tsx";
import { Notes } from "../review/comments.tsx";
import { commentsOf, imagesOf, wordsOf } from "../state/draft-model.ts";
import { session } from "../state/session.ts";
import { OUTCOMES } from "../ui/ask-status.tsx";
import { Age } from "../ui/time.tsx";

function nameOf({ by }: HumanEntry): string {
  return by?.id === session.value?.actor.id ? "You" : (by?.name ?? by?.id ?? "Someone");
}

interface ThreadMessageProps {
  entry: HumanEntry | AgentEntry;
  did?: string;
  children: ComponentChildren;
}

export function ThreadMessage({ entry, did, children }: ThreadMessageProps) {
  const person = "reply" in entry ? entry : undefined;
  return (
    <div class={person ? "entry person" : "entry agent"}>
      <header>
        {person ? <UserRound /> : <Bot />}
        <strong>{person ? nameOf(person) : "Agent"}</strong>
        {did && <span class={`did ${person?.reply.outcome}`}>{did}</span>}
        <Age at={entry.at} />
        {person?.via && <span class="via">via {person.via}</span>}
      </header>
      {children}
    </div>
  );
}

export function AgentMessage({ entry }: { entry: AgentEntry }) {
  return (
    <ThreadMessage entry={entry}>
      <Markdown text={entry.answer} />
      <Blocks blocks={entry.content} />
    </ThreadMessage>
  );
}

export function EntryView({ entry, withComments = true }: { entry: HumanEntry; withComments?: boolean }) {
  const { reply } = entry;
  const words = wordsOf(reply);
  return (
    <ThreadMessage entry={entry} did={OUTCOMES[reply.outcome]?.toLowerCase()}>
      {reply.outcome === "answered" &&
        reply.selected.map((label) => (
          <p key={label} class="chosen">
            <Check /> {label}
          </p>
        ))}
      {words && <p class="words">{words}</p>}
      {withComments && <Notes notes={commentsOf(reply)} />}
      <Thumbnails uploadIds={imagesOf(reply)} />
    </ThreadMessage>
  );
}

export function Thread({ ask, entries = ask.thread }: { ask: Ask; entries?: Entry[] }) {
  const list = useRef<HTMLOListElement>(null);
  const agentSpokeLast = ask.status === "awaiting_human" && entries.at(-1)?.author === "agent";
  // The agent's answer to a question back is the news, and may lie below a long review.
  useEffect(() => {
    const last = list.current?.lastElementChild;
    const article = list.current?.closest("article");
    if (!agentSpokeLast || !last || !article) return;
    // Diffs above it are still loading, so keep it in view until the person takes over.
    const observer = new ResizeObserver(() => last.scrollIntoView({ block: "nearest" }));
    observer.observe(article);
    const listening = new AbortController();
    const stop = () => {
      observer.disconnect();
      listening.abort();
    };
    for (const type of ["pointerdown", "wheel", "keydown"]) addEventListener(type, stop, { signal: listening.signal });
    return stop;
  }, [agentSpokeLast]);

  if (entries.length === 0) return null;
  return (
    <ol ref={list} class="thread" aria-label="Conversation">
      {entries.map((entry, index) => (
        <li key={index}>{entry.author === "human" ? <EntryView entry={entry} /> : <AgentMessage entry={entry} />}</li>
      ))}
    </ol>
  );
}
