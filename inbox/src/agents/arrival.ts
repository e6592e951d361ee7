import type { Agent } from "../api/types.ts";

/** When a message will reach this agent, as the end of a sentence that begins "It arrives". */
export function arrivalOf({ state, hasHooks, canWake }: Agent): string {
  if (state === "gone") return "only if the conversation is resumed, as the agent has gone";
  if (state === "idle")
    return canWake ? "now, and wakes the agent" : "when the next turn begins, as the agent cannot be woken";
  if (state === "waiting") return hasHooks ? "now, or once a prompt in the terminal is answered" : "now";
  return hasHooks ? "after the agent's next tool call" : "when the agent next calls Loopback";
}
