// How each agent stands with the person, from its state and its asks.
import { computed } from "@preact/signals";
import type { Agent, Summary } from "../api/types.ts";
import { agents, isMine } from "./agents.ts";
import { summaries } from "./asks.ts";
import { needsPerson } from "./list.ts";
import { isAdmin } from "./session.ts";

export interface Standing {
  agent: Agent;
  group: "needs_you" | "stopped" | "working" | "gone";
  label: string;
  /** Its asks on the person's turn, oldest first. */
  asks: Summary[];
}

function standingOf(agent: Agent, own: Summary[]): Standing {
  const asks = own.filter(needsPerson).sort((a, b) => a.createdAt.localeCompare(b.createdAt));
  const as = (group: Standing["group"], label: string) => ({ agent, group, label, asks });
  if (agent.state === "gone") return as("gone", "Gone");
  if (agent.state === "working") return as("working", "Working");
  if (agent.state === "idle") return asks.length ? as("needs_you", "Stopped to ask") : as("stopped", "Stopped");
  if (asks.length) return as("needs_you", "Waiting on you");
  // Its bridge reports a moment after an answer. Until then this must not read as a prompt.
  const wasAnswered = own.some((ask) => ask.waiting || (ask.outcome && ask.updatedAt >= agent.stateSince));
  if (wasAnswered || !agent.hasHooks) return as("working", "Waiting");
  return as(isMine(agent) || isAdmin.value ? "needs_you" : "working", "Prompt in terminal");
}

export const standings = computed(() => {
  const asksByAgent = new Map([...agents.value.keys()].map((id): [string, Summary[]] => [id, []]));
  if (asksByAgent.size > 0) for (const ask of summaries().values()) asksByAgent.get(ask.agentId ?? "")?.push(ask);
  return new Map([...agents.value].map(([id, agent]) => [id, standingOf(agent, asksByAgent.get(id) ?? [])]));
});

/** How many agents can do nothing more without a person. */
export const haltedCount = computed(
  () => [...standings.value.values()].filter(({ group }) => group === "needs_you" || group === "stopped").length,
);
