import type { Ask, FrameV2, PaneReply } from "./generated/wire.ts";

export type * from "./generated/wire.ts";

export type AskOf<Kind extends Ask["kind"]> = Ask & { kind: Kind };
export type CommandFrame = Extract<FrameV2, { type: "command" }>;
export type DraftFrame = Extract<FrameV2, { type: "draft.saved" | "draft.dropped" }>;
export type RosterFrame = Extract<
  FrameV2,
  { type: "ready" | "agents" | "agent.changed" | "agent.removed" | "message.changed" | "away.changed" }
>;
export type ClientFrame = PaneReply | { type: "presence"; active: boolean };
