// The roster and the messages to its agents, kept live.
import { batch, signal } from "@preact/signals";
import type { Agent, AgentMessage, MessageState, NewsFrame } from "../api/types.ts";
import { away } from "./away.ts";
import { isMe } from "./people.ts";
import { canEdit, isAdmin } from "./session.ts";

const MESSAGES_KEPT = 2_000;
const MESSAGE_PROGRESS: Record<MessageState, number> = { saved: 0, sending: 1, delivered: 2, taken_back: 2 };

export const agents = signal<ReadonlyMap<string, Agent>>(new Map());
export const rosterLoaded = signal(false);
/** Rises whenever frames may have been missed. */
export const rosterRound = signal(0);
export const messages = signal<ReadonlyMap<string, AgentMessage>>(new Map());

export const agentPath = (id: string): string => `/agents/${encodeURIComponent(id)}`;
export const agentOf = ({ agentId }: { agentId?: string }): Agent | undefined => agents.value.get(agentId ?? "");
export const isMine = (agent: Agent): boolean => isMe(agent.person);
export const maySteer = (agent: Agent): boolean => isAdmin.value || (canEdit.value && isMine(agent));

export function updateRoster(put: Agent[], removedIds: Iterable<string> = []): void {
  const next = new Map(agents.peek());
  for (const id of removedIds) next.delete(id);
  for (const agent of put) next.set(agent.id, agent);
  agents.value = next;
}

/** A response and a frame may arrive in either order, and the further one wins. */
export function applyMessages(arrived: AgentMessage[]): void {
  const next = new Map(messages.peek());
  for (const message of arrived) {
    const known = next.get(message.id);
    next.delete(message.id);
    next.set(message.id, known && MESSAGE_PROGRESS[known.state] > MESSAGE_PROGRESS[message.state] ? known : message);
  }
  messages.value = new Map([...next].slice(-MESSAGES_KEPT));
}

export function replaceRoster(items: Agent[]): void {
  batch(() => {
    updateRoster(items, agents.peek().keys());
    rosterLoaded.value = true;
    rosterRound.value += 1;
  });
}

let unconfirmed = new Set<string>();
let isAwayConfirmed = false;

export function applyRosterFrame(frame: NewsFrame): void {
  if (frame.type === "ready") {
    // Emptying it now would take the box that someone is typing in off the screen at each reconnect.
    unconfirmed = new Set(agents.peek().keys());
    isAwayConfirmed = false;
    rosterRound.value += 1;
  } else if (frame.type === "agents" || frame.type === "agent.changed") {
    const items = frame.type === "agents" ? frame.items : [frame.agent];
    for (const { id } of items) unconfirmed.delete(id);
    updateRoster(items);
  } else if (frame.type === "roster.ready") {
    batch(() => {
      updateRoster([], frame.resumed ? frame.removed : unconfirmed);
      if (!isAwayConfirmed) away.value = undefined;
      rosterLoaded.value = true;
    });
  } else if (frame.type === "agent.removed") updateRoster([], [frame.id]);
  else if (frame.type === "message.changed") applyMessages([frame.message]);
  else if (frame.type === "away.changed") {
    isAwayConfirmed = true;
    away.value = frame.away;
  }
}
