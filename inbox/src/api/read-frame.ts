// Checks what the socket receives before anything relies on it.
import type { Agent, FrameV2, NoteSummary, Summary } from "./types.ts";

export function isSummary(value: Partial<Summary> | null | undefined): boolean {
  const texts = [value?.id, value?.kind, value?.title, value?.status, value?.createdAt, value?.updatedAt];
  return texts.every((text) => typeof text === "string") && typeof value?.turn === "number";
}

const isAgent = ({ id, name, stateSince, person }: Agent) =>
  [id, name, stateSince, person.id].every((text) => typeof text === "string");

const isNote = ({ id, text, at, sentBy }: NoteSummary) =>
  [id, text, at, sentBy.id].every((each) => typeof each === "string");

/** Gives nothing for `pong`, for a malformed frame and for a type that a later release added. */
export function readFrame(data: unknown): FrameV2 | undefined {
  try {
    const frame: FrameV2 = JSON.parse(String(data));
    const wellFormed =
      (frame.type === "replay" && Array.isArray(frame.asks)) ||
      (frame.type === "ready" && typeof frame.cursor === "string" && Array.isArray(frame.waiting)) ||
      (frame.type === "ask.changed" && typeof frame.cursor === "string" && isSummary(frame.ask)) ||
      (frame.type === "command" && typeof frame.command.type === "string") ||
      (frame.type === "agents" && frame.items.every(isAgent)) ||
      (frame.type === "roster.ready" && Array.isArray(frame.removed)) ||
      (frame.type === "agent.changed" && isAgent(frame.agent)) ||
      (frame.type === "message.changed" && typeof frame.message.text === "string") ||
      ((frame.type === "draft.saved" || frame.type === "draft.dropped") && typeof frame.askId === "string") ||
      (frame.type === "note.added" && isNote(frame.note)) ||
      (frame.type === "snoozes.changed" && frame.items.every(({ askId }) => typeof askId === "string")) ||
      (frame.type === "viewers" && frame.items.every(({ person }) => typeof person.id === "string")) ||
      frame.type === "agent.removed" ||
      frame.type === "digest.dismissed" ||
      frame.type === "away.changed";
    return wellFormed ? frame : undefined;
  } catch {
    return undefined;
  }
}
