// Generated from crates/protocol by `npm run generate -w inbox`. Do not edit.

/**
 * `waiting` is on an ask, or on a prompt in its terminal. `idle` has finished its turn.
 *
 * This interface was referenced by `Wire`'s JSON-Schema
 * via the `definition` "AgentState".
 */
export type AgentState = "working" | "waiting" | "idle" | "gone";
/**
 * Set only the fields of its type.
 *
 * This interface was referenced by `Wire`'s JSON-Schema
 * via the `definition` "Block".
 */
export type Block =
  | {
      /**
       * For markdown.
       */
      text: string;
      type: "markdown";
    }
  | {
      code: string;
      /**
       * For code or diff.
       */
      filename?: string;
      /**
       * For code.
       */
      language?: string;
      type: "code";
    }
  | {
      /**
       * As `git diff` prints it.
       */
      diff: string;
      filename?: string;
      type: "diff";
    }
  | {
      /**
       * For image.
       */
      caption?: string;
      type: "image";
      /**
       * For image, from create_image_upload.
       */
      uploadId: string;
    }
  | {
      /**
       * What to compare the working tree with (HEAD by default), or a range: A..B or A...B.
       */
      base?: string;
      /**
       * Only these files or folders.
       */
      paths?: string[];
      snapshot?: DiskSnapshot;
      type: "changes";
    }
  | {
      caption?: string;
      path: string;
      snapshot?: DiskSnapshot;
      type: "file";
    };
/**
 * `sending` has left for the agent's machine, and can no longer be taken back.
 *
 * This interface was referenced by `Wire`'s JSON-Schema
 * via the `definition` "MessageState".
 */
export type MessageState = "saved" | "sending" | "delivered" | "taken_back";
/**
 * This interface was referenced by `Wire`'s JSON-Schema
 * via the `definition` "Reply".
 */
export type Reply =
  | {
      /**
       * @maxItems 20
       */
      images?: string[];
      outcome: "answered";
      selected: string[];
      text?: string;
    }
  | {
      /**
       * @maxItems 200
       */
      comments?: Comment[];
      /**
       * @maxItems 20
       */
      images?: string[];
      note?: string;
      outcome: "approved";
    }
  | {
      /**
       * @maxItems 200
       */
      comments?: Comment[];
      /**
       * May be left out beside comments or images; a one-line count is then stored.
       */
      feedback?: string;
      /**
       * @maxItems 20
       */
      images?: string[];
      outcome: "changes_requested";
    }
  | {
      /**
       * @maxItems 200
       */
      comments?: Comment[];
      /**
       * @maxItems 20
       */
      images?: string[];
      outcome: "follow_up";
      question: string;
    }
  | {
      outcome: "dismissed";
    }
  | {
      /**
       * @maxItems 20
       */
      images?: string[];
      outcome: "responded";
      /**
       * @minItems 1
       */
      points: PointReply[];
    };
/**
 * This interface was referenced by `Wire`'s JSON-Schema
 * via the `definition` "Side".
 */
export type Side = "old" | "new";
/**
 * This interface was referenced by `Wire`'s JSON-Schema
 * via the `definition` "Status".
 */
export type Status = "awaiting_human" | "awaiting_agent" | "closed";
/**
 * Why an ask closed without a reply.
 *
 * This interface was referenced by `Wire`'s JSON-Schema
 * via the `definition` "ClosedReason".
 */
export type ClosedReason = "withdrawn" | "expired" | "superseded" | "abandoned";
/**
 * This interface was referenced by `Wire`'s JSON-Schema
 * via the `definition` "Kind".
 */
export type Kind = "question" | "review" | "briefing";
/**
 * All of an ask but its prompt and thread.
 *
 * This interface was referenced by `Wire`'s JSON-Schema
 * via the `definition` "Ask".
 */
export type Ask = {
  agent?: string;
  /**
   * The agent in the roster that owns it.
   */
  agentId?: string;
  branch?: string;
  client?: string;
  closedAt?: string;
  closedNote?: string;
  closedReason?: ClosedReason;
  createdAt: string;
  expiresAt?: string;
  handedTo?: Actor2;
  id: string;
  project?: string;
  raisedBy?: Actor;
  revises?: string;
  status: Status;
  supersededBy?: string;
  /**
   * Oldest first. An entry's turn is its position, counted from 1.
   */
  thread: Entry[];
  updatedAt: string;
  /**
   * Absent for `normal`.
   */
  urgency?: "low" | "normal" | "high";
  /**
   * Whether an agent is waiting on it right now.
   */
  waiting: boolean;
  withdrawnBy?: Withdrawer;
} & Ask1;
/**
 * This interface was referenced by `Wire`'s JSON-Schema
 * via the `definition` "Entry".
 */
export type Entry =
  | (HumanEntry & {
      author: "human";
    })
  | (AgentEntry & {
      author: "agent";
    });
export type Ask1 =
  | {
      kind: "question";
      prompt: QuestionPrompt;
    }
  | {
      kind: "review";
      prompt: ReviewPrompt;
    }
  | {
      kind: "briefing";
      prompt: BriefingPrompt;
    };
/**
 * This interface was referenced by `Wire`'s JSON-Schema
 * via the `definition` "AuthorizationStart".
 */
export type AuthorizationStart =
  | {
      consent: Consent;
      secret: string;
      state: "waiting";
    }
  | {
      message: string;
      redirect: string;
      redirectHost: string;
      state: "refused";
    };
/**
 * This interface was referenced by `Wire`'s JSON-Schema
 * via the `definition` "Code".
 */
export type Code =
  | "request.invalid"
  | "auth.unauthorized"
  | "auth.forbidden"
  | "origin.forbidden"
  | "request.declined"
  | "not_found"
  | "pane.not_found"
  | "request.method_not_allowed"
  | "request.not_acceptable"
  | "ask.closed"
  | "ask.open"
  | "ask.agent_turn"
  | "ask.human_turn"
  | "ask.moved"
  | "key.reused"
  | "reload"
  | "upload.expired"
  | "request.too_large"
  | "upload.too_large"
  | "reply.invalid"
  | "content.invalid"
  | "import.invalid"
  | "upload.length_required"
  | "upload.rejected"
  | "upload.incomplete"
  | "events.upgrade_required"
  | "request.rate_limited"
  | "space.full"
  | "server.not_configured"
  | "server.defect"
  | "pane.disconnected"
  | "pane.timeout"
  | "storage.full"
  | "reply.collected"
  | "message.collected"
  | "agent.running"
  | "agent.ended"
  | "draft.moved";
/**
 * This interface was referenced by `Wire`'s JSON-Schema
 * via the `definition` "ImageType".
 */
export type ImageType = "image/png" | "image/jpeg" | "image/webp" | "image/gif";
/**
 * This interface was referenced by `Wire`'s JSON-Schema
 * via the `definition` "BridgeFrame".
 */
export type BridgeFrame =
  | {
      callId: string;
      output: ToolOutput1;
      type: "result";
    }
  | {
      callId: string;
      output: ToolOutput1;
      type: "moved";
      wait?: CallWait;
    }
  | {
      callId: string;
      type: "declined";
    }
  | {
      callId?: string;
      problem: Problem1;
      type: "refused";
    }
  | {
      items: MessageDelivery[];
      type: "messages";
    }
  | {
      acknowledged: Acknowledgements;
      answered: UncollectedAnswer[];
      away?: Away1;
      hasMessages: boolean;
      /**
       * The agent's latest run, once the server has stored it.
       */
      run?: string;
      /**
       * Whether a sync on this socket may hold a call.
       */
      takesCalls: boolean;
      type: "status";
    };
/**
 * This interface was referenced by `Wire`'s JSON-Schema
 * via the `definition` "ChannelType".
 */
export type ChannelType = "webpush" | "ntfy" | "webhook" | "telegram";
/**
 * This interface was referenced by `Wire`'s JSON-Schema
 * via the `definition` "ChannelRequest".
 */
export type ChannelRequest =
  | {
      name?: string;
      subscription: PushSubscription;
      type: "webpush";
    }
  | {
      name?: string;
      /**
       * For a server on which not everyone may write to the topic for replies. It goes into each
       * button, so it should allow nothing else.
       */
      replyToken?: string;
      /**
       * An access token, if the server wants one.
       */
      token?: string;
      topic: string;
      type: "ntfy";
      /**
       * The server, such as https://ntfy.sh.
       */
      url: string;
    }
  | {
      /**
       * Leaves the ask's title and the reply out of events.
       */
      hideText?: boolean;
      name?: string;
      type: "webhook";
      url: string;
    }
  | {
      name?: string;
      /**
       * The token of a bot that nothing else uses. It is never shown again.
       */
      token: string;
      type: "telegram";
    };
/**
 * This interface was referenced by `Wire`'s JSON-Schema
 * via the `definition` "ExportLine".
 */
export type ExportLine =
  | {
      format: string;
      type: "header";
      version: number;
    }
  | {
      contentType: ImageType;
      createdAt: string;
      id: string;
      size: number;
      type: "file";
      uploadedBy: string;
    }
  | {
      ask: Ask;
      state?: AskState1;
      type: "ask";
    }
  | {
      agent: Agent;
      type: "agent";
    }
  | {
      message: AgentMessage;
      type: "message";
    }
  | {
      note: Note;
      type: "note";
    };
/**
 * The blob of a `link` is its target, and that of a `submodule` names its commit. A
 * `too_large` file has a hash and no blob.
 *
 * This interface was referenced by `Wire`'s JSON-Schema
 * via the `definition` "FileKind".
 */
export type FileKind = "text" | "binary" | "image" | "link" | "submodule" | "too_large";
/**
 * This interface was referenced by `Wire`'s JSON-Schema
 * via the `definition` "FrameV1".
 */
export type FrameV1 =
  | {
      snapshot: Snapshot;
      type: "snapshot";
    }
  | {
      ask: Ask;
      type: "ask.opened";
    }
  | {
      ask: Ask;
      type: "ask.updated";
    };
/**
 * This interface was referenced by `Wire`'s JSON-Schema
 * via the `definition` "FrameV2".
 */
export type FrameV2 =
  | {
      asks: Summary[];
      type: "replay";
    }
  | {
      cursor: string;
      resumed: boolean;
      type: "ready";
      waiting: string[];
    }
  | {
      ask: Summary;
      cursor: string;
      type: "ask.changed";
    }
  | {
      /**
       * Who sent it.
       */
      by: string;
      command: PaneCommand;
      id: string;
      type: "command";
    }
  | {
      items: Agent[];
      type: "agents";
    }
  | {
      removed: string[];
      resumed: boolean;
      type: "roster.ready";
    }
  | {
      agent: Agent;
      type: "agent.changed";
    }
  | {
      id: string;
      type: "agent.removed";
    }
  | {
      message: AgentMessage;
      type: "message.changed";
    }
  | {
      note: NoteSummary;
      type: "note.added";
    }
  | {
      items: Snooze[];
      type: "snoozes.changed";
    }
  | {
      askId: string;
      items: Viewer[];
      type: "viewers";
    }
  | {
      type: "digest.dismissed";
    }
  | {
      away?: Away1;
      type: "away.changed";
    }
  | {
      askId: string;
      revision?: string;
      type: "draft.saved";
    }
  | {
      askId: string;
      revision?: string;
      type: "draft.dropped";
    };
/**
 * This interface was referenced by `Wire`'s JSON-Schema
 * via the `definition` "PaneCommandType".
 */
export type PaneCommandType = "show" | "select" | "selection";
/**
 * How a person comes to have access.
 *
 * This interface was referenced by `Wire`'s JSON-Schema
 * via the `definition` "PersonSource".
 */
export type PersonSource = "invitation" | "setting" | "gate";
/**
 * What a credential may do.
 *
 * This interface was referenced by `Wire`'s JSON-Schema
 * via the `definition` "Level".
 */
export type Level = "agent" | "read" | "edit" | "admin";
/**
 * This interface was referenced by `Wire`'s JSON-Schema
 * via the `definition` "TokenKind".
 */
export type TokenKind = "token" | "device" | "grant";
/**
 * This interface was referenced by `Wire`'s JSON-Schema
 * via the `definition` "LogEvent".
 */
export type LogEvent =
  | "person.invited"
  | "person.joined"
  | "person.removed"
  | "person.restored"
  | "credential.issued"
  | "credential.revoked"
  | "ask.handed"
  | "ask.closed"
  | "ask.deleted"
  | "space.erased"
  | "ask.replied";
/**
 * This interface was referenced by `Wire`'s JSON-Schema
 * via the `definition` "Outcome".
 */
export type Outcome = "answered" | "approved" | "changes_requested" | "follow_up" | "dismissed" | "responded";
/**
 * This interface was referenced by `Wire`'s JSON-Schema
 * via the `definition` "PaneReplyType".
 */
export type PaneReplyType = "reply";
/**
 * How an ask opens. It is never rewritten.
 *
 * This interface was referenced by `Wire`'s JSON-Schema
 * via the `definition` "Prompt".
 */
export type Prompt =
  | {
      kind: "question";
      prompt: QuestionPrompt;
    }
  | {
      kind: "review";
      prompt: ReviewPrompt;
    }
  | {
      kind: "briefing";
      prompt: BriefingPrompt;
    };
/**
 * This interface was referenced by `Wire`'s JSON-Schema
 * via the `definition` "Urgency".
 */
export type Urgency = "low" | "normal" | "high";
/**
 * This interface was referenced by `Wire`'s JSON-Schema
 * via the `definition` "WaitState".
 */
export type WaitState = "replied" | "pending" | "withdrawn" | "expired" | "superseded" | "abandoned";
/**
 * This interface was referenced by `Wire`'s JSON-Schema
 * via the `definition` "WebhookEventType".
 */
export type WebhookEventType = "ask.opened" | "ask.replied" | "ask.closed" | "ask.reply_taken_back" | "channel.test";

export interface Wire {}
/**
 * This interface was referenced by `Wire`'s JSON-Schema
 * via the `definition` "AcknowledgedResult".
 */
export interface AcknowledgedResult {
  /**
   * How many calls this run had begun by then. None of those can be a new ask of the same words.
   */
  callsBegun: number;
  result: ResultId;
}
/**
 * This interface was referenced by `Wire`'s JSON-Schema
 * via the `definition` "ResultId".
 */
export interface ResultId {
  askId: string;
  /**
   * The turn of a reply. Absent for a close without one.
   */
  turn?: number;
}
/**
 * What has been written to the client.
 *
 * This interface was referenced by `Wire`'s JSON-Schema
 * via the `definition` "Acknowledgements".
 */
export interface Acknowledgements {
  /**
   * Message ids.
   */
  messages: string[];
  results: AcknowledgedResult[];
}
/**
 * How many inboxes are open, and how many agents are waiting, right now.
 *
 * This interface was referenced by `Wire`'s JSON-Schema
 * via the `definition` "Activity".
 */
export interface Activity {
  /**
   * Open event sockets.
   */
  pages: number;
  /**
   * Calls waiting and tasks followed.
   */
  waits: number;
}
/**
 * A person, and the agents that act for them.
 *
 * This interface was referenced by `Wire`'s JSON-Schema
 * via the `definition` "Actor".
 */
export interface Actor {
  id: string;
  name?: string;
}
/**
 * One running conversation of a client.
 *
 * This interface was referenced by `Wire`'s JSON-Schema
 * via the `definition` "Agent".
 */
export interface Agent {
  branch?: string;
  /**
   * Whether a message starts a turn when it is idle.
   */
  canWake: boolean;
  client: string;
  folder: string;
  /**
   * Whether its client reports turns and tool calls. If not, it never reads as `idle`, and a
   * message waits for its next Loopback call.
   */
  hasHooks: boolean;
  host: string;
  id: string;
  lastSeenAt: string;
  /**
   * What it said as it last finished a turn.
   */
  lastWords?: string;
  name: string;
  person: Actor1;
  project: string;
  startedAt: string;
  state: AgentState;
  stateSince: string;
  undeliveredMessages: number;
}
/**
 * Whom it works for.
 */
export interface Actor1 {
  id: string;
  name?: string;
}
/**
 * This interface was referenced by `Wire`'s JSON-Schema
 * via the `definition` "AgentEntry".
 */
export interface AgentEntry {
  answer: string;
  at: string;
  content?: Block[];
  /**
   * The briefing point that this answers.
   */
  point?: string;
  /**
   * The sub-points that this adds.
   */
  points?: Point[];
}
/**
 * What the bridge found when it read a `changes` or `file` block.
 *
 * This interface was referenced by `Wire`'s JSON-Schema
 * via the `definition` "DiskSnapshot".
 */
export interface DiskSnapshot {
  /**
   * Lines, over all files.
   */
  added: number;
  /**
   * The commit of the old side. Absent for a `file`, and before a repository's first commit.
   */
  baseCommit?: string;
  files: number;
  /**
   * The hash of its [`Manifest`].
   */
  manifest: string;
  removed: number;
  /**
   * The commit of the new side, if that is not the working tree.
   */
  tipCommit?: string;
}
/**
 * A briefing point with its number: `"2"`, `"2.1"`, `"2.1.3"`.
 *
 * This interface was referenced by `Wire`'s JSON-Schema
 * via the `definition` "Point".
 */
export interface Point {
  content?: Block[];
  detail?: string;
  id: string;
  title: string;
}
/**
 * This interface was referenced by `Wire`'s JSON-Schema
 * via the `definition` "AgentList".
 */
export interface AgentList {
  /**
   * Oldest first.
   */
  items: Agent[];
}
/**
 * Something that a person has told an agent.
 *
 * This interface was referenced by `Wire`'s JSON-Schema
 * via the `definition` "AgentMessage".
 */
export interface AgentMessage {
  agentId: string;
  at: string;
  by: Actor;
  deliveredAt?: string;
  id: string;
  /**
   * Upload ids.
   */
  images?: string[];
  inReplyTo?: QuotedNote;
  state: MessageState;
  text: string;
}
/**
 * The note that a message replies to.
 *
 * This interface was referenced by `Wire`'s JSON-Schema
 * via the `definition` "QuotedNote".
 */
export interface QuotedNote {
  /**
   * How it begins.
   */
  excerpt: string;
  id: string;
}
/**
 * This interface was referenced by `Wire`'s JSON-Schema
 * via the `definition` "AgentReply".
 */
export interface AgentReply {
  /**
   * How old the reply is, if it came before this call.
   */
  ageSeconds?: number;
  askId: string;
  away?: Away;
  /**
   * With `standing`: when.
   */
  decidedAt?: string;
  /**
   * With `standing`: who chose so.
   */
  decidedBy?: string;
  /**
   * With an approval of files from the disk: whether they now differ from what the person saw.
   */
  filesChanged?: boolean;
  /**
   * What to do next.
   */
  message: string;
  /**
   * What the person has told you meanwhile, oldest first.
   */
  messages?: ResultMessage[];
  /**
   * The agent whose ask this is, if not yours.
   */
  owner?: string;
  /**
   * An earlier call was given this same reply.
   */
  redelivered?: boolean;
  /**
   * This call joined an ask that already existed.
   */
  rejoined?: boolean;
  /**
   * From wait_for_reply: the ids still to wait for.
   */
  remaining?: string[];
  /**
   * Null unless `replied`.
   */
  reply: Reply | null;
  /**
   * A standing answer gave this reply: the person chose beforehand to give it to this very question.
   */
  standing?: boolean;
  /**
   * Only `replied` carries a person's decision.
   */
  state: "replied" | "pending" | "withdrawn" | "expired" | "superseded" | "abandoned";
  status: Status;
  supersededBy?: string;
  /**
   * The length of the thread at that reply, or now.
   */
  turn: number;
  /**
   * The ask in the inbox.
   */
  url: string;
}
/**
 * With `pending`: the person is away.
 */
export interface Away {
  note?: string;
  /**
   * Within a year from now.
   */
  until: string;
}
/**
 * A message as a model reads it among a result's `messages`.
 *
 * This interface was referenced by `Wire`'s JSON-Schema
 * via the `definition` "ResultMessage".
 */
export interface ResultMessage {
  at: string;
  from: string;
  id: string;
  /**
   * Their addresses.
   */
  images?: string[];
  /**
   * How your note begins, if this replies to one.
   */
  inReplyTo?: string;
  text: string;
}
/**
 * A remark on one place in a review. `block` counts from 0.
 *
 * This interface was referenced by `Wire`'s JSON-Schema
 * via the `definition` "Comment".
 */
export interface Comment {
  block: number;
  endLine?: number;
  file?: string;
  line?: number;
  quote?: string;
  /**
   * The askId of an earlier round, if the lines are those of its new side and not of this review.
   */
  round?: string;
  side?: Side;
  /**
   * All that was chosen, in order, if that crosses sides or files. The fields above name one of them.
   *
   * @maxItems 200
   */
  spans?: Span[];
  /**
   * The exact text to put in place of these lines. If empty, they are to be deleted.
   */
  suggestion?: string;
  text: string;
}
/**
 * Lines of one side of one file.
 *
 * This interface was referenced by `Wire`'s JSON-Schema
 * via the `definition` "Span".
 */
export interface Span {
  block: number;
  endLine?: number;
  file?: string;
  line?: number;
  quote?: string;
  round?: string;
  side?: Side;
}
/**
 * Words on one briefing point, its resolution, or both.
 *
 * This interface was referenced by `Wire`'s JSON-Schema
 * via the `definition` "PointReply".
 */
export interface PointReply {
  /**
   * Those of the reply's `images` that belong to this point.
   *
   * @maxItems 20
   */
  images?: string[];
  point: string;
  resolved?: boolean;
  text?: string;
}
/**
 * How an agent stands, in its bridge's words. The first one registers it.
 *
 * This interface was referenced by `Wire`'s JSON-Schema
 * via the `definition` "AgentReport".
 */
export interface AgentReport {
  branch?: string;
  canWake: boolean;
  client: string;
  folder: string;
  hasHooks: boolean;
  host: string;
  lastWords?: string;
  neighbours?: Neighbours;
  project: string;
  /**
   * Names this run of the bridge. Once a run has said `gone`, nothing more of it is taken.
   */
  run: string;
  /**
   * By its host's clock, which orders it among that host's agents however late it connects.
   */
  startedAt?: string;
  state: AgentState;
  /**
   * How many turns it has finished in this run.
   */
  stops: number;
}
/**
 * The agents of the same client and folder as the bridge found them when it started. The server
 * cannot tell a dead agent from a dead link, and the bridge can.
 *
 * This interface was referenced by `Wire`'s JSON-Schema
 * via the `definition` "Neighbours".
 */
export interface Neighbours {
  /**
   * Until a status names this run.
   */
  ended: EndedRun[];
  running: string[];
}
/**
 * This interface was referenced by `Wire`'s JSON-Schema
 * via the `definition` "EndedRun".
 */
export interface EndedRun {
  acknowledgements: Acknowledgements1;
  /**
   * Those before it whose end it had yet to report.
   */
  earlierRuns: string[];
  /**
   * Its agent's secret.
   */
  key: string;
  run: string;
}
/**
 * What it had passed on and not yet got through to the server.
 */
export interface Acknowledgements1 {
  /**
   * Message ids.
   */
  messages: string[];
  results: AcknowledgedResult[];
}
/**
 * This interface was referenced by `Wire`'s JSON-Schema
 * via the `definition` "AgentTimeline".
 */
export interface AgentTimeline {
  agent: Agent;
  /**
   * Its 100 latest, oldest first.
   */
  asks: Summary[];
  /**
   * Its 100 latest, oldest first.
   */
  messages: AgentMessage[];
  /**
   * Its 100 latest, oldest first.
   */
  notes: NoteSummary[];
}
/**
 * An ask in under 1 KiB; long display strings are cut.
 *
 * This interface was referenced by `Wire`'s JSON-Schema
 * via the `definition` "Summary".
 */
export interface Summary {
  agent?: string;
  /**
   * The agent in the roster that owns it.
   */
  agentId?: string;
  branch?: string;
  client?: string;
  closedAt?: string;
  closedReason?: ClosedReason;
  createdAt: string;
  /**
   * Whether the person's latest reply has reached an agent. Absent before the first.
   */
  delivered?: boolean;
  expiresAt?: string;
  /**
   * On an open question without a reply: the same for all with the same project and content.
   */
  group?: string;
  handedTo?: Actor;
  id: string;
  kind: Kind;
  /**
   * Of the person's latest reply.
   */
  outcome?: "answered" | "approved" | "changes_requested" | "follow_up" | "dismissed" | "responded";
  project?: string;
  raisedBy?: Actor;
  revises?: string;
  /**
   * True if a standing answer gave that reply.
   */
  standing?: boolean;
  status: Status;
  title: string;
  /**
   * The length of the thread.
   */
  turn: number;
  updatedAt: string;
  /**
   * Absent for `normal`.
   */
  urgency?: "low" | "normal" | "high";
  waiting: boolean;
}
/**
 * A note as lists show it.
 *
 * This interface was referenced by `Wire`'s JSON-Schema
 * via the `definition` "NoteSummary".
 */
export interface NoteSummary {
  agent?: string;
  /**
   * The agent in the roster that sent it, and that a reply goes to.
   */
  agentId?: string;
  at: string;
  /**
   * Whether the whole note has more text, or content.
   */
  hasMore: boolean;
  id: string;
  project?: string;
  sentBy: Actor;
  /**
   * The first 1,000 characters of its Markdown.
   */
  text: string;
}
/**
 * This interface was referenced by `Wire`'s JSON-Schema
 * via the `definition` "AgentTokenRequest".
 */
export interface AgentTokenRequest {
  name: string;
}
/**
 * What a Web Push message holds, and what an ntfy message is made from. All of it is plain text.
 *
 * This interface was referenced by `Wire`'s JSON-Schema
 * via the `definition` "Alert".
 */
export interface Alert {
  body: string;
  buttons: AlertButton[];
  /**
   * The same on a retry, which then replaces what is shown. For one ask, `<id>_<turn>`.
   */
  tag: string;
  title: string;
  /**
   * That of its most urgent ask. Absent for `normal`.
   */
  urgency?: "low" | "normal" | "high";
  /**
   * What a tap opens.
   */
  url: string;
}
/**
 * This interface was referenced by `Wire`'s JSON-Schema
 * via the `definition` "AlertButton".
 */
export interface AlertButton {
  label: string;
  token: string;
}
/**
 * What the two answering tools have in common.
 *
 * This interface was referenced by `Wire`'s JSON-Schema
 * via the `definition` "AnswerBriefing".
 */
export interface AnswerBriefing {
  /**
   * @minItems 1
   */
  answers: PointAnswer[];
  askId: string;
  /**
   * Pass that of the result that you answer.
   */
  turn?: number;
  /**
   * Return `pending` after this long; 0 lets you work on. Default: as long as possible.
   */
  waitSeconds?: number;
}
/**
 * This interface was referenced by `Wire`'s JSON-Schema
 * via the `definition` "PointAnswer".
 */
export interface PointAnswer {
  /**
   * Markdown.
   */
  answer: string;
  /**
   * Code, diffs or images that go with it.
   */
  content?: Block[];
  /**
   * Such as "2" or "2.1".
   */
  point: string;
  /**
   * New sub-points, to settle one by one.
   */
  points?: BriefingPoint[];
}
/**
 * This interface was referenced by `Wire`'s JSON-Schema
 * via the `definition` "BriefingPoint".
 */
export interface BriefingPoint {
  /**
   * Code, diffs or images that go with it.
   */
  content?: Block[];
  /**
   * Markdown.
   */
  detail?: string;
  title: string;
}
/**
 * What the two answering tools have in common.
 *
 * This interface was referenced by `Wire`'s JSON-Schema
 * via the `definition` "AnswerFollowUp".
 */
export interface AnswerFollowUp {
  /**
   * Markdown.
   */
  answer: string;
  askId: string;
  /**
   * Code, diffs or images that go with it.
   */
  content?: Block[];
  /**
   * Pass that of the result that you answer.
   */
  turn?: number;
  /**
   * Return `pending` after this long; 0 lets you work on. Default: as long as possible.
   */
  waitSeconds?: number;
}
/**
 * A person, and the agents that act for them.
 */
export interface Actor2 {
  id: string;
  name?: string;
}
/**
 * This interface was referenced by `Wire`'s JSON-Schema
 * via the `definition` "HumanEntry".
 */
export interface HumanEntry {
  at: string;
  by?: Actor;
  /**
   * The permission prompt whose "Always allow" gave it.
   */
  coveredBy?: string;
  /**
   * When a call confirmed that it had passed the reply on.
   */
  deliveredAt?: string;
  reply: Reply;
  standing?: StandingSource;
  /**
   * When the person changed it or took it back. No agent collected it, and it decides nothing.
   */
  takenBackAt?: string;
  /**
   * The name of the stored token, or of the channel, that it came by.
   */
  via?: string;
}
/**
 * Present if a standing answer gave it. `by` is then the person who made that.
 */
export interface StandingSource {
  /**
   * The ask that the person answered themselves.
   */
  askId: string;
  decidedAt: string;
  id: string;
}
/**
 * This interface was referenced by `Wire`'s JSON-Schema
 * via the `definition` "Withdrawer".
 */
export interface Withdrawer {
  agentId?: string;
  /**
   * The agent's name, or else that of the stored token.
   */
  name?: string;
  person: Actor;
}
/**
 * This interface was referenced by `Wire`'s JSON-Schema
 * via the `definition` "QuestionPrompt".
 */
export interface QuestionPrompt {
  content?: Block[];
  context?: string;
  multiple: boolean;
  options: Choice[];
  permission?: Permission;
  question: string;
}
/**
 * This interface was referenced by `Wire`'s JSON-Schema
 * via the `definition` "Choice".
 */
export interface Choice {
  /**
   * What follows from it.
   */
  description?: string;
  label: string;
  recommended?: boolean;
}
/**
 * Present on a client's permission prompt.
 */
export interface Permission {
  /**
   * The client whose rules these are.
   */
  client: string;
  /**
   * The rules of which any one would allow this use.
   *
   * @maxItems 100
   */
  coveredBy: string[];
  /**
   * The rules that "Always allow" adds, such as `Bash(npm test:*)`.
   *
   * @maxItems 20
   */
  grants: string[];
  tool: string;
  /**
   * The same for two prompts with the same tool and exact input.
   */
  useDigest: string;
}
/**
 * This interface was referenced by `Wire`'s JSON-Schema
 * via the `definition` "ReviewPrompt".
 */
export interface ReviewPrompt {
  content: Block[];
  summary?: string;
  title: string;
}
/**
 * This interface was referenced by `Wire`'s JSON-Schema
 * via the `definition` "BriefingPrompt".
 */
export interface BriefingPrompt {
  sections: Section[];
  summary?: string;
  title: string;
}
/**
 * This interface was referenced by `Wire`'s JSON-Schema
 * via the `definition` "Section".
 */
export interface Section {
  points: Point[];
  title?: string;
}
/**
 * This interface was referenced by `Wire`'s JSON-Schema
 * via the `definition` "AskList".
 */
export interface AskList {
  /**
   * Newest first.
   */
  items: ListedAsk[];
  message: string;
  /**
   * If there are more, pass this as `before`.
   */
  nextBefore?: string;
}
/**
 * An ask in under 1 KiB; long display strings are cut.
 *
 * This interface was referenced by `Wire`'s JSON-Schema
 * via the `definition` "ListedAsk".
 */
export interface ListedAsk {
  agent?: string;
  /**
   * The agent in the roster that owns it.
   */
  agentId?: string;
  branch?: string;
  client?: string;
  closedAt?: string;
  closedReason?: ClosedReason;
  createdAt: string;
  /**
   * Whether the person's latest reply has reached an agent. Absent before the first.
   */
  delivered?: boolean;
  expiresAt?: string;
  /**
   * On an open question without a reply: the same for all with the same project and content.
   */
  group?: string;
  handedTo?: Actor;
  id: string;
  kind: Kind;
  lastReply?: Reply;
  /**
   * Of the person's latest reply.
   */
  outcome?: "answered" | "approved" | "changes_requested" | "follow_up" | "dismissed" | "responded";
  project?: string;
  raisedBy?: Actor;
  revises?: string;
  /**
   * True if a standing answer gave that reply.
   */
  standing?: boolean;
  status: Status;
  title: string;
  /**
   * The length of the thread.
   */
  turn: number;
  updatedAt: string;
  /**
   * Absent for `normal`.
   */
  urgency?: "low" | "normal" | "high";
  waiting: boolean;
}
/**
 * This interface was referenced by `Wire`'s JSON-Schema
 * via the `definition` "AskPage".
 */
export interface AskPage {
  items: Ask[];
  /**
   * Pass as `before` for the next page.
   */
  nextBefore?: string;
}
/**
 * What the three tools that open an ask have in common.
 *
 * This interface was referenced by `Wire`'s JSON-Schema
 * via the `definition` "AskQuestion".
 */
export interface AskQuestion {
  /**
   * Which agent, branch or task is asking, in at most 80 characters. Always set it when agents run in parallel.
   */
  agent?: string;
  /**
   * Code, diffs or images to decide on.
   */
  content?: Block[];
  /**
   * Markdown: what you found, and what is at stake.
   */
  context?: string;
  /**
   * By default it never expires.
   */
  expiresInSeconds?: number;
  /**
   * Your name for this ask. The same key never asks twice.
   */
  key?: string;
  /**
   * Several may be picked.
   */
  multiple?: boolean;
  /**
   * They can always write their own, so add no "Other".
   *
   * @minItems 2
   * @maxItems 6
   */
  options?: Choice[];
  permission?: PermissionRequest;
  /**
   * The folder name of the repository's main checkout (not of a worktree), or of the working directory outside a repository.
   */
  project: string;
  /**
   * Markdown that stands alone.
   */
  question: string;
  /**
   * high interrupts them; low can wait hours.
   */
  urgency?: "low" | "normal" | "high";
  /**
   * Return `pending` after this long; 0 lets you work on. Default: as long as possible.
   */
  waitSeconds?: number;
}
/**
 * Only from a client's hook.
 */
export interface PermissionRequest {
  /**
   * The client whose rules these are.
   */
  client: string;
  /**
   * The rules of which any one would allow this use.
   *
   * @maxItems 100
   */
  coveredBy: string[];
  /**
   * The rules that "Always allow" adds, such as `Bash(npm test:*)`.
   *
   * @maxItems 20
   */
  grants: string[];
  /**
   * A hash of the tool's exact input.
   */
  inputDigest: string;
  /**
   * The part of `context` that shows the input. Two prompts match only if this is the same too,
   * so nothing is allowed that the person was not shown.
   */
  shownInput: string;
  tool: string;
}
/**
 * What lets an ask's agent carry on in another space.
 *
 * This interface was referenced by `Wire`'s JSON-Schema
 * via the `definition` "AskState".
 */
export interface AskState {
  /**
   * The hash of its content, if it has a `key` or shows files from the disk.
   */
  contentDigest?: string;
  /**
   * The hash by which a repeated call finds this ask: of its `key`, or else of its content.
   */
  identity?: string;
  /**
   * When an agent last waited for it.
   */
  lastWaitedAt: string;
  /**
   * The results that no agent is known to have.
   */
  undelivered: UndeliveredResult[];
}
/**
 * This interface was referenced by `Wire`'s JSON-Schema
 * via the `definition` "UndeliveredResult".
 */
export interface UndeliveredResult {
  /**
   * Whether a call was given it, and never confirmed passing it on.
   */
  handed: boolean;
  /**
   * The turn of a reply. Absent for a close without one.
   */
  turn?: number;
}
/**
 * This interface was referenced by `Wire`'s JSON-Schema
 * via the `definition` "AuthorizationOutcome".
 */
export interface AuthorizationOutcome {
  /**
   * Where the browser goes now. Absent until a person has decided.
   */
  redirect?: string;
}
/**
 * This interface was referenced by `Wire`'s JSON-Schema
 * via the `definition` "AuthorizationRequest".
 */
export interface AuthorizationRequest {
  /**
   * The query string with which the client opened the consent page.
   */
  query: string;
}
/**
 * RFC 8414 metadata.
 *
 * This interface was referenced by `Wire`'s JSON-Schema
 * via the `definition` "AuthorizationServer".
 */
export interface AuthorizationServer {
  authorization_endpoint: string;
  authorization_response_iss_parameter_supported: boolean;
  client_id_metadata_document_supported: boolean;
  code_challenge_methods_supported: string[];
  grant_types_supported: string[];
  issuer: string;
  registration_endpoint: string;
  response_modes_supported: string[];
  response_types_supported: string[];
  revocation_endpoint: string;
  revocation_endpoint_auth_methods_supported: string[];
  token_endpoint: string;
  token_endpoint_auth_methods_supported: string[];
}
/**
 * What a person is asked to allow.
 *
 * This interface was referenced by `Wire`'s JSON-Schema
 * via the `definition` "Consent".
 */
export interface Consent {
  client: OAuthClient;
  /**
   * The matching code, such as `BCDF-GHJK`.
   */
  code: string;
  expiresAt: string;
}
/**
 * A client, as a person is shown it.
 *
 * This interface was referenced by `Wire`'s JSON-Schema
 * via the `definition` "OAuthClient".
 */
export interface OAuthClient {
  /**
   * Whether it redirects to the browser's own machine, where any program could be listening.
   */
  isLocal: boolean;
  /**
   * The client's own claim.
   */
  name: string;
  /**
   * The host of its metadata document. Absent if it registered itself.
   */
  publisher?: string;
  redirectHost: string;
}
/**
 * This interface was referenced by `Wire`'s JSON-Schema
 * via the `definition` "Away".
 */
export interface Away1 {
  note?: string;
  /**
   * Within a year from now.
   */
  until: string;
}
/**
 * This interface was referenced by `Wire`'s JSON-Schema
 * via the `definition` "AwayStatus".
 */
export interface AwayStatus {
  away?: Away2;
}
/**
 * Absent while the person is here.
 */
export interface Away2 {
  note?: string;
  /**
   * Within a year from now.
   */
  until: string;
}
/**
 * This interface was referenced by `Wire`'s JSON-Schema
 * via the `definition` "BatchedReply".
 */
export interface BatchedReply {
  askId: string;
  /**
   * The reply replaces the one at `turn`.
   */
  isChange?: boolean;
  /**
   * Without one, an ask that is on the agent's turn is closed.
   */
  reply?:
    | {
        /**
         * @maxItems 20
         */
        images?: string[];
        outcome: "answered";
        selected: string[];
        text?: string;
      }
    | {
        /**
         * @maxItems 200
         */
        comments?: Comment[];
        /**
         * @maxItems 20
         */
        images?: string[];
        note?: string;
        outcome: "approved";
      }
    | {
        /**
         * @maxItems 200
         */
        comments?: Comment[];
        /**
         * May be left out beside comments or images; a one-line count is then stored.
         */
        feedback?: string;
        /**
         * @maxItems 20
         */
        images?: string[];
        outcome: "changes_requested";
      }
    | {
        /**
         * @maxItems 200
         */
        comments?: Comment[];
        /**
         * @maxItems 20
         */
        images?: string[];
        outcome: "follow_up";
        question: string;
      }
    | {
        outcome: "dismissed";
      }
    | {
        /**
         * @maxItems 20
         */
        images?: string[];
        outcome: "responded";
        /**
         * @minItems 1
         */
        points: PointReply[];
      };
  /**
   * As the `seen` of a single reply.
   */
  seen?: string;
  /**
   * The length of the thread that the person saw.
   */
  turn: number;
}
/**
 * This interface was referenced by `Wire`'s JSON-Schema
 * via the `definition` "BatchedReplyOutcome".
 */
export interface BatchedReplyOutcome {
  askId: string;
  problem?: Problem;
}
/**
 * Why this one was refused. Absent if it is stored.
 */
export interface Problem {
  code: Code;
  message: string;
  /**
   * Seconds until trying again can help; also sent as `Retry-After`.
   */
  retryAfter?: number;
}
/**
 * This interface was referenced by `Wire`'s JSON-Schema
 * via the `definition` "BlobBatch".
 */
export interface BlobBatch {
  /**
   * Each in base64.
   *
   * @minItems 1
   * @maxItems 200
   */
  blobs: string[];
}
/**
 * This interface was referenced by `Wire`'s JSON-Schema
 * via the `definition` "BridgeCall".
 */
export interface BridgeCall {
  acknowledgements: Acknowledgements2;
  agent: AgentReport;
  arguments: unknown;
  /**
   * A UUID. Sending the same call again makes no second move.
   */
  callId: string;
  client?: Client;
  hasProgressToken: boolean;
  /**
   * How many calls this run had begun before it.
   */
  sequence: number;
  tool: string;
}
/**
 * What has been written to the client.
 */
export interface Acknowledgements2 {
  /**
   * Message ids.
   */
  messages: string[];
  results: AcknowledgedResult[];
}
/**
 * This interface was referenced by `Wire`'s JSON-Schema
 * via the `definition` "Client".
 */
export interface Client {
  name: string;
  version: string | null;
}
/**
 * This interface was referenced by `Wire`'s JSON-Schema
 * via the `definition` "BridgeCallReply".
 */
export interface BridgeCallReply {
  /**
   * False if the server could not store the call's acknowledgements.
   */
  isAcknowledged: boolean;
  messages: MessageDelivery[];
  output: ToolOutput;
  wait?: CallWait;
}
/**
 * This interface was referenced by `Wire`'s JSON-Schema
 * via the `definition` "MessageDelivery".
 */
export interface MessageDelivery {
  images: StoredImage[];
  message: ResultMessage;
  /**
   * The same in words.
   */
  said: string;
}
/**
 * This interface was referenced by `Wire`'s JSON-Schema
 * via the `definition` "StoredImage".
 */
export interface StoredImage {
  content_type: ImageType;
  id: string;
  size: number;
}
/**
 * With `wait`, what to return if no result comes.
 */
export interface ToolOutput {
  /**
   * With an approval, the review's blocks that came from the disk, for the bridge to read again.
   */
  approved?: Block[];
  images: StoredImage[];
  result?: ResultId1;
  structured: {
    [k: string]: unknown;
  };
  text: string;
}
/**
 * What to acknowledge once it is written.
 */
export interface ResultId1 {
  askId: string;
  /**
   * The turn of a reply. Absent for a close without one.
   */
  turn?: number;
}
/**
 * This interface was referenced by `Wire`'s JSON-Schema
 * via the `definition` "CallWait".
 */
export interface CallWait {
  /**
   * To be passed back as it is.
   */
  awaited: string;
  /**
   * Whether the length is only a guess at the client's timeout.
   */
  isGuessed: boolean;
  keepAliveMs: number;
  waitMs: number;
}
/**
 * A tool's result, for clients that read either form.
 *
 * This interface was referenced by `Wire`'s JSON-Schema
 * via the `definition` "ToolOutput".
 */
export interface ToolOutput1 {
  /**
   * With an approval, the review's blocks that came from the disk, for the bridge to read again.
   */
  approved?: Block[];
  images: StoredImage[];
  result?: ResultId1;
  structured: {
    [k: string]: unknown;
  };
  text: string;
}
/**
 * Why a request was refused. Programs read `code`; `message` is for people and models.
 *
 * This interface was referenced by `Wire`'s JSON-Schema
 * via the `definition` "Problem".
 */
export interface Problem1 {
  code: Code;
  message: string;
  /**
   * Seconds until trying again can help; also sent as `Retry-After`.
   */
  retryAfter?: number;
}
/**
 * This interface was referenced by `Wire`'s JSON-Schema
 * via the `definition` "UncollectedAnswer".
 */
export interface UncollectedAnswer {
  result: ResultId;
  /**
   * Tells the model to collect it.
   */
  said: string;
}
/**
 * This interface was referenced by `Wire`'s JSON-Schema
 * via the `definition` "BridgeSync".
 */
export interface BridgeSync {
  acknowledgements: Acknowledgements3;
  agent: AgentReport;
  call?: SocketCall;
  /**
   * Whether it could pass messages on now. Until then they can be taken back.
   */
  takesMessages: boolean;
  waits: BridgeWait[];
}
/**
 * What has been written to the client.
 */
export interface Acknowledgements3 {
  /**
   * Message ids.
   */
  messages: string[];
  results: AcknowledgedResult[];
}
/**
 * Only on a socket whose status says that it takes calls.
 */
export interface SocketCall {
  arguments: unknown;
  /**
   * As `Loopback-Wait`.
   */
  budgetSeconds?: number;
  callId: string;
  client?: Client;
  hasProgressToken: boolean;
  sequence: number;
  tool: string;
}
/**
 * This interface was referenced by `Wire`'s JSON-Schema
 * via the `definition` "BridgeWait".
 */
export interface BridgeWait {
  awaited: string;
  callId: string;
}
/**
 * This interface was referenced by `Wire`'s JSON-Schema
 * via the `definition` "BridgeSyncReply".
 */
export interface BridgeSyncReply {
  frames: BridgeFrame[];
}
/**
 * This interface was referenced by `Wire`'s JSON-Schema
 * via the `definition` "BriefingSection".
 */
export interface BriefingSection {
  /**
   * @minItems 1
   */
  points: BriefingPoint[];
  title?: string;
}
/**
 * What a notification's button sends.
 *
 * This interface was referenced by `Wire`'s JSON-Schema
 * via the `definition` "ButtonPress".
 */
export interface ButtonPress {
  token: string;
}
/**
 * This interface was referenced by `Wire`'s JSON-Schema
 * via the `definition` "ButtonReceipt".
 */
export interface ButtonReceipt {
  /**
   * The label of the choice that now answers the ask.
   */
  selected: string;
}
/**
 * This interface was referenced by `Wire`'s JSON-Schema
 * via the `definition` "Changes".
 */
export interface Changes {
  asks: Summary[];
  cursor: string;
  /**
   * Whether to ask again at once, with the new cursor.
   */
  more: boolean;
  /**
   * When false, this page and those that follow it replace what the client holds.
   */
  resumed: boolean;
  /**
   * The asks that an agent is waiting on.
   */
  waiting: string[];
}
/**
 * This interface was referenced by `Wire`'s JSON-Schema
 * via the `definition` "ChannelDisabled".
 */
export interface ChannelDisabled {
  at: string;
  reason: string;
}
/**
 * This interface was referenced by `Wire`'s JSON-Schema
 * via the `definition` "ChannelInfo".
 */
export interface ChannelInfo {
  actor: Actor;
  createdAt: string;
  disabled?: ChannelDisabled1;
  id: string;
  /**
   * Why the latest attempt failed. Absent once one succeeds.
   */
  lastError?: string;
  lastErrorAt?: string;
  lastSentAt?: string;
  /**
   * Why answers cannot come back through it. Absent once they can.
   */
  listenError?: string;
  /**
   * When that began.
   */
  listenErrorAt?: string;
  name: string;
  /**
   * The account that a chat is paired with.
   */
  pairedWith?: string;
  /**
   * While a chat is not paired, and so is sent nothing: when its link ends.
   */
  pairingEndsAt?: string;
  /**
   * How many notifications or events have yet to be sent.
   */
  pending: number;
  /**
   * The ntfy topic to which the caller's own channel's buttons post, while they do.
   */
  replyUrl?: string;
  type: ChannelType;
  /**
   * Where it leads. Only the origin of a push endpoint, or of someone else's channel.
   */
  url: string;
}
/**
 * Present while nothing is sent. Its secret and its queue are kept, and a test that gets
 * through enables it again.
 */
export interface ChannelDisabled1 {
  at: string;
  reason: string;
}
/**
 * This interface was referenced by `Wire`'s JSON-Schema
 * via the `definition` "ChannelList".
 */
export interface ChannelList {
  /**
   * The caller's own; for an admin, everyone's.
   */
  items: ChannelInfo[];
  preferences: NotifyPreferences;
  /**
   * The `applicationServerKey` for a Web Push subscription, as base64url.
   */
  pushKey: string;
}
/**
 * How one person wants to be told, on all their channels but webhooks.
 *
 * This interface was referenced by `Wire`'s JSON-Schema
 * via the `definition` "NotifyPreferences".
 */
export interface NotifyPreferences {
  /**
   * Hear of everyone's asks, not only those of their own agents.
   */
  allAsks: boolean;
  /**
   * Name the project, but leave out the ask's text and choices.
   */
  hideText: boolean;
  quietHours?: QuietHours;
  /**
   * Let an ask of `high` urgency through during quiet hours.
   */
  urgentInQuietHours?: boolean;
}
/**
 * Notifications are held from `from` until `to`, each day.
 *
 * This interface was referenced by `Wire`'s JSON-Schema
 * via the `definition` "QuietHours".
 */
export interface QuietHours {
  /**
   * A time of day, such as 22:00.
   */
  from: string;
  /**
   * An IANA name, such as Europe/Lisbon.
   */
  timeZone: string;
  to: string;
}
/**
 * What a browser's `PushSubscription.toJSON()` gives.
 *
 * This interface was referenced by `Wire`'s JSON-Schema
 * via the `definition` "PushSubscription".
 */
export interface PushSubscription {
  endpoint: string;
  expirationTime?: number;
  keys: PushKeys;
}
/**
 * This interface was referenced by `Wire`'s JSON-Schema
 * via the `definition` "PushKeys".
 */
export interface PushKeys {
  auth: string;
  p256dh: string;
}
/**
 * This interface was referenced by `Wire`'s JSON-Schema
 * via the `definition` "ChannelTest".
 */
export interface ChannelTest {
  /**
   * Whether the endpoint accepted it.
   */
  delivered: boolean;
  error?: string;
}
/**
 * What is read of a registration, or of a client's metadata document. Other keys are ignored.
 *
 * This interface was referenced by `Wire`'s JSON-Schema
 * via the `definition` "ClientMetadata".
 */
export interface ClientMetadata {
  client_id?: string;
  client_name?: string;
  redirect_uris: string[];
}
/**
 * Closes an ask whose agent has gone.
 *
 * This interface was referenced by `Wire`'s JSON-Schema
 * via the `definition` "CloseRequest".
 */
export interface CloseRequest {
  note?: string;
}
/**
 * This interface was referenced by `Wire`'s JSON-Schema
 * via the `definition` "ConsentDecision".
 */
export interface ConsentDecision {
  allow: boolean;
}
/**
 * The open prompts that "Always allow" on another would settle.
 *
 * This interface was referenced by `Wire`'s JSON-Schema
 * via the `definition` "CoveredPrompts".
 */
export interface CoveredPrompts {
  /**
   * Oldest first.
   */
  items: Summary[];
}
/**
 * What a person's own agents did while the person was away.
 *
 * This interface was referenced by `Wire`'s JSON-Schema
 * via the `definition` "Digest".
 */
export interface Digest {
  answered: DigestFoundAsks;
  expired: DigestSummarys;
  finished: DigestAgents;
  notes: DigestNoteSummarys;
  since: string;
  until: string;
  waiting: DigestSummarys1;
}
/**
 * By a standing answer, or by someone else.
 */
export interface DigestFoundAsks {
  /**
   * At most 100.
   */
  items: FoundAsk[];
  total: number;
}
/**
 * An ask in under 1 KiB; long display strings are cut.
 *
 * This interface was referenced by `Wire`'s JSON-Schema
 * via the `definition` "FoundAsk".
 */
export interface FoundAsk {
  agent?: string;
  /**
   * The agent in the roster that owns it.
   */
  agentId?: string;
  /**
   * The choices and words of the latest reply, on one line and cut at 200 characters.
   */
  answer?: string;
  answeredBy?: Actor;
  branch?: string;
  client?: string;
  closedAt?: string;
  closedReason?: ClosedReason;
  /**
   * The permission prompt whose "Always allow" gave that reply.
   */
  coveredBy?: string;
  createdAt: string;
  /**
   * Whether the person's latest reply has reached an agent. Absent before the first.
   */
  delivered?: boolean;
  /**
   * The text round the words that were searched for, in order.
   */
  excerpt?: ExcerptPart[];
  expiresAt?: string;
  /**
   * On an open question without a reply: the same for all with the same project and content.
   */
  group?: string;
  handedTo?: Actor;
  id: string;
  kind: Kind;
  /**
   * Of the person's latest reply.
   */
  outcome?: "answered" | "approved" | "changes_requested" | "follow_up" | "dismissed" | "responded";
  project?: string;
  raisedBy?: Actor;
  revises?: string;
  /**
   * True if a standing answer gave that reply.
   */
  standing?: boolean;
  status: Status;
  title: string;
  /**
   * The length of the thread.
   */
  turn: number;
  updatedAt: string;
  /**
   * Absent for `normal`.
   */
  urgency?: "low" | "normal" | "high";
  waiting: boolean;
}
/**
 * This interface was referenced by `Wire`'s JSON-Schema
 * via the `definition` "ExcerptPart".
 */
export interface ExcerptPart {
  isMatch: boolean;
  text: string;
}
/**
 * This interface was referenced by `Wire`'s JSON-Schema
 * via the `definition` "DigestSummarys".
 */
export interface DigestSummarys {
  /**
   * At most 100.
   */
  items: Summary[];
  total: number;
}
/**
 * The agents that stopped or ended, and have not gone on since. Latest first.
 */
export interface DigestAgents {
  /**
   * At most 100.
   */
  items: Agent[];
  total: number;
}
/**
 * Latest first, as are the rest.
 */
export interface DigestNoteSummarys {
  /**
   * At most 100.
   */
  items: NoteSummary[];
  total: number;
}
/**
 * On the person's turn now, whenever they came. Oldest first.
 */
export interface DigestSummarys1 {
  /**
   * At most 100.
   */
  items: Summary[];
  total: number;
}
/**
 * This interface was referenced by `Wire`'s JSON-Schema
 * via the `definition` "DigestAgents".
 */
export interface DigestAgents1 {
  /**
   * At most 100.
   */
  items: Agent[];
  total: number;
}
/**
 * This interface was referenced by `Wire`'s JSON-Schema
 * via the `definition` "DigestFoundAsks".
 */
export interface DigestFoundAsks1 {
  /**
   * At most 100.
   */
  items: FoundAsk[];
  total: number;
}
/**
 * This interface was referenced by `Wire`'s JSON-Schema
 * via the `definition` "DigestNoteSummarys".
 */
export interface DigestNoteSummarys1 {
  /**
   * At most 100.
   */
  items: NoteSummary[];
  total: number;
}
/**
 * This interface was referenced by `Wire`'s JSON-Schema
 * via the `definition` "DigestStatus".
 */
export interface DigestStatus {
  digest?: Digest1;
}
/**
 * Present from the end of an absence until it is dismissed.
 */
export interface Digest1 {
  answered: DigestFoundAsks;
  expired: DigestSummarys;
  finished: DigestAgents;
  notes: DigestNoteSummarys;
  since: string;
  until: string;
  waiting: DigestSummarys1;
}
/**
 * This interface was referenced by `Wire`'s JSON-Schema
 * via the `definition` "EarlierAnswer".
 */
export interface EarlierAnswer {
  askId: string;
  at: string;
  /**
   * Whether that ask had the very same content.
   */
  isIdentical: boolean;
  /**
   * Without its images.
   */
  reply:
    | {
        /**
         * @maxItems 20
         */
        images?: string[];
        outcome: "answered";
        selected: string[];
        text?: string;
      }
    | {
        /**
         * @maxItems 200
         */
        comments?: Comment[];
        /**
         * @maxItems 20
         */
        images?: string[];
        note?: string;
        outcome: "approved";
      }
    | {
        /**
         * @maxItems 200
         */
        comments?: Comment[];
        /**
         * May be left out beside comments or images; a one-line count is then stored.
         */
        feedback?: string;
        /**
         * @maxItems 20
         */
        images?: string[];
        outcome: "changes_requested";
      }
    | {
        /**
         * @maxItems 200
         */
        comments?: Comment[];
        /**
         * @maxItems 20
         */
        images?: string[];
        outcome: "follow_up";
        question: string;
      }
    | {
        outcome: "dismissed";
      }
    | {
        /**
         * @maxItems 20
         */
        images?: string[];
        outcome: "responded";
        /**
         * @minItems 1
         */
        points: PointReply[];
      };
  title: string;
}
/**
 * This interface was referenced by `Wire`'s JSON-Schema
 * via the `definition` "EarlierAnswers".
 */
export interface EarlierAnswers {
  /**
   * At most three, the closest first.
   */
  items: EarlierAnswer[];
}
/**
 * This interface was referenced by `Wire`'s JSON-Schema
 * via the `definition` "EventTicket".
 */
export interface EventTicket {
  expiresAt: string;
  ticket: string;
}
/**
 * Absent in version 1. The ask is then imported as delivered, and no repeat joins it.
 */
export interface AskState1 {
  /**
   * The hash of its content, if it has a `key` or shows files from the disk.
   */
  contentDigest?: string;
  /**
   * The hash by which a repeated call finds this ask: of its `key`, or else of its content.
   */
  identity?: string;
  /**
   * When an agent last waited for it.
   */
  lastWaitedAt: string;
  /**
   * The results that no agent is known to have.
   */
  undelivered: UndeliveredResult[];
}
/**
 * This interface was referenced by `Wire`'s JSON-Schema
 * via the `definition` "Note".
 */
export interface Note {
  agent?: string;
  /**
   * The agent in the roster that sent it, and that a reply goes to.
   */
  agentId?: string;
  at: string;
  content?: Block[];
  id: string;
  project?: string;
  sentBy: Actor;
  /**
   * Markdown.
   */
  text: string;
}
/**
 * This interface was referenced by `Wire`'s JSON-Schema
 * via the `definition` "FileVersion".
 */
export interface FileVersion {
  /**
   * Of an `image`.
   */
  contentType?: "image/png" | "image/jpeg" | "image/webp" | "image/gif";
  hash: string;
  kind: FileKind;
  /**
   * As git writes it, such as `100755`.
   */
  mode?: string;
  size: number;
}
/**
 * This interface was referenced by `Wire`'s JSON-Schema
 * via the `definition` "Snapshot".
 */
export interface Snapshot {
  /**
   * Newest first.
   */
  open: Ask[];
  /**
   * The 50 latest closed.
   */
  recent: Ask[];
  /**
   * True when asks were left out to stay under 4 MiB.
   */
  truncated?: boolean;
}
/**
 * This interface was referenced by `Wire`'s JSON-Schema
 * via the `definition` "PaneCommand".
 */
export interface PaneCommand {
  /**
   * @maxItems 200
   */
  askIds?: string[];
  type: PaneCommandType;
}
/**
 * This interface was referenced by `Wire`'s JSON-Schema
 * via the `definition` "Snooze".
 */
export interface Snooze {
  askId: string;
  /**
   * It holds only while the ask is at this turn.
   */
  turn: number;
  until: string;
}
/**
 * Someone else who has an ask open.
 *
 * This interface was referenced by `Wire`'s JSON-Schema
 * via the `definition` "Viewer".
 */
export interface Viewer {
  person: Actor;
  /**
   * When they count as gone, unless a later frame names them.
   */
  until: string;
}
/**
 * A client that a person has allowed to ask.
 *
 * This interface was referenced by `Wire`'s JSON-Schema
 * via the `definition` "Grant".
 */
export interface Grant {
  actor: Actor;
  client: OAuthClient;
  createdAt: string;
  id: string;
  /**
   * Kept to the minute.
   */
  lastUsedAt?: string;
}
/**
 * This interface was referenced by `Wire`'s JSON-Schema
 * via the `definition` "GrantList".
 */
export interface GrantList {
  items: Grant[];
}
/**
 * This interface was referenced by `Wire`'s JSON-Schema
 * via the `definition` "HandoverReport".
 */
export interface HandoverReport {
  handed: number;
  /**
   * Whether to send the same request again, for the rest.
   */
  more: boolean;
}
/**
 * This interface was referenced by `Wire`'s JSON-Schema
 * via the `definition` "HandoverRequest".
 */
export interface HandoverRequest {
  /**
   * The id of a person who can answer.
   */
  to: string;
}
/**
 * This interface was referenced by `Wire`'s JSON-Schema
 * via the `definition` "Health".
 */
export interface Health {
  status: string;
  version: string;
}
/**
 * How much is a person's. Removing them ends all of it but the open asks.
 *
 * This interface was referenced by `Wire`'s JSON-Schema
 * via the `definition` "Holdings".
 */
export interface Holdings {
  channels: number;
  devices: number;
  openAsks: number;
  standingAnswers: number;
  /**
   * Every stored token that is not a device's.
   */
  tokens: number;
}
/**
 * Counts asks.
 *
 * This interface was referenced by `Wire`'s JSON-Schema
 * via the `definition` "ImportReport".
 */
export interface ImportReport {
  imported: number;
  skipped: number;
}
/**
 * This interface was referenced by `Wire`'s JSON-Schema
 * via the `definition` "InboundPause".
 */
export interface InboundPause {
  /**
   * How long to leave before the next poll.
   */
  pauseMs: number;
}
/**
 * What a local server's command sends, to have one channel's answers waited for and taken.
 *
 * This interface was referenced by `Wire`'s JSON-Schema
 * via the `definition` "InboundPoll".
 */
export interface InboundPoll {
  token: string;
}
/**
 * This interface was referenced by `Wire`'s JSON-Schema
 * via the `definition` "InboxLink".
 */
export interface InboxLink {
  url: string;
}
/**
 * The only time that the link is shown.
 *
 * This interface was referenced by `Wire`'s JSON-Schema
 * via the `definition` "Invitation".
 */
export interface Invitation {
  /**
   * Is redeemed as a sign-in's code is.
   */
  code: string;
  expiresAt: string;
  person: Person;
  url: string;
}
/**
 * This interface was referenced by `Wire`'s JSON-Schema
 * via the `definition` "Person".
 */
export interface Person {
  addedAt: string;
  /**
   * True for the caller's own person.
   */
  current?: boolean;
  /**
   * False until an invited person has used a link.
   */
  hasJoined: boolean;
  holdings?: Holdings1;
  id: string;
  /**
   * While they have a link that can still be used.
   */
  invitationExpiresAt?: string;
  invitedBy?: Actor3;
  /**
   * As invited, or as the gate last said.
   */
  level?: "agent" | "read" | "edit" | "admin";
  name?: string;
  removedAt?: string;
  source: PersonSource;
}
/**
 * Shown to an admin.
 */
export interface Holdings1 {
  channels: number;
  devices: number;
  openAsks: number;
  standingAnswers: number;
  /**
   * Every stored token that is not a device's.
   */
  tokens: number;
}
/**
 * A person, and the agents that act for them.
 */
export interface Actor3 {
  id: string;
  name?: string;
}
/**
 * This interface was referenced by `Wire`'s JSON-Schema
 * via the `definition` "InvitationRequest".
 */
export interface InvitationRequest {
  /**
   * `read`, `edit` or `admin`. By default the level that they have, or else `edit`.
   */
  level?: "agent" | "read" | "edit" | "admin";
  /**
   * The name of someone who was invited before gives them a new link.
   */
  name: string;
}
/**
 * This interface was referenced by `Wire`'s JSON-Schema
 * via the `definition` "LogEntry".
 */
export interface LogEntry {
  /**
   * The start of the reply.
   */
  answer?: string;
  askId?: string;
  at: string;
  by?: Actor4;
  credential?: LoggedCredential;
  /**
   * For a reply by a standing answer or an "Always allow": the ask on which the person decided.
   */
  decidedOn?: string;
  event: LogEvent;
  from?: Actor5;
  level?: Level;
  outcome?: Outcome;
  person?: Actor6;
  project?: string;
  takenBackAt?: string;
  /**
   * Absent once the ask is deleted, as is `answer`.
   */
  title?: string;
  /**
   * The name of the device, token or channel that they used.
   */
  via?: string;
}
/**
 * A person, and the agents that act for them.
 */
export interface Actor4 {
  id: string;
  name?: string;
}
/**
 * This interface was referenced by `Wire`'s JSON-Schema
 * via the `definition` "LoggedCredential".
 */
export interface LoggedCredential {
  id: string;
  kind: TokenKind;
  name: string;
}
/**
 * A person, and the agents that act for them.
 */
export interface Actor5 {
  id: string;
  name?: string;
}
/**
 * A person, and the agents that act for them.
 */
export interface Actor6 {
  id: string;
  name?: string;
}
/**
 * This interface was referenced by `Wire`'s JSON-Schema
 * via the `definition` "LogPage".
 */
export interface LogPage {
  /**
   * Newest first. Replies go by ask: the open ones, and then the latest to close.
   */
  items: LogEntry[];
  /**
   * A page may be short, or empty, and still have one after it.
   */
  next?: string;
}
/**
 * For `changes`, every changed file in order of path. For `file`, that file and then the images
 * that it names, each under the destination that the Markdown gives.
 *
 * This interface was referenced by `Wire`'s JSON-Schema
 * via the `definition` "Manifest".
 */
export interface Manifest {
  files: ManifestFile[];
}
/**
 * This interface was referenced by `Wire`'s JSON-Schema
 * via the `definition` "ManifestFile".
 */
export interface ManifestFile {
  /**
   * Lines. Absent unless both sides are text.
   */
  added?: number;
  /**
   * A lock file, or one that the repository or its own first lines mark as generated.
   */
  generated?: boolean;
  new?: FileVersion1;
  old?: FileVersion2;
  /**
   * If it was renamed.
   */
  oldPath?: string;
  /**
   * For `changes`, from the repository's root. Bytes that are not UTF-8 are written as `\xE9`.
   */
  path: string;
  removed?: number;
}
/**
 * Absent if it was deleted.
 */
export interface FileVersion1 {
  /**
   * Of an `image`.
   */
  contentType?: "image/png" | "image/jpeg" | "image/webp" | "image/gif";
  hash: string;
  kind: FileKind;
  /**
   * As git writes it, such as `100755`.
   */
  mode?: string;
  size: number;
}
/**
 * Absent if it was added.
 */
export interface FileVersion2 {
  /**
   * Of an `image`.
   */
  contentType?: "image/png" | "image/jpeg" | "image/webp" | "image/gif";
  hash: string;
  kind: FileKind;
  /**
   * As git writes it, such as `100755`.
   */
  mode?: string;
  size: number;
}
/**
 * This interface was referenced by `Wire`'s JSON-Schema
 * via the `definition` "ManifestReceipt".
 */
export interface ManifestReceipt {
  /**
   * The hashes of the blobs that are still to be sent.
   */
  missing: string[];
}
/**
 * This interface was referenced by `Wire`'s JSON-Schema
 * via the `definition` "MessageList".
 */
export interface MessageList {
  /**
   * The 100 latest, oldest first.
   */
  items: AgentMessage[];
}
/**
 * This interface was referenced by `Wire`'s JSON-Schema
 * via the `definition` "MessageRequest".
 */
export interface MessageRequest {
  /**
   * A UUID of the sender's making, which makes the request safe to send again.
   */
  id?: string;
  /**
   * Upload ids.
   *
   * @maxItems 20
   */
  images?: string[];
  /**
   * The agent's note that this replies to.
   */
  noteId?: string;
  /**
   * May be blank beside an image.
   */
  text: string;
}
/**
 * This interface was referenced by `Wire`'s JSON-Schema
 * via the `definition` "NewChannel".
 */
export interface NewChannel {
  id: string;
  /**
   * For a chat that is not paired yet. Whoever opens it first answers as the caller.
   */
  pairingUrl?: string;
  /**
   * A webhook's signing secret. This is the only time that it is shown.
   */
  secret?: string;
  type: ChannelType;
}
/**
 * The only time that the token itself is shown.
 *
 * This interface was referenced by `Wire`'s JSON-Schema
 * via the `definition` "NewToken".
 */
export interface NewToken {
  id: string;
  level: Level;
  name: string;
  space: string;
  token: string;
}
/**
 * This interface was referenced by `Wire`'s JSON-Schema
 * via the `definition` "NotePage".
 */
export interface NotePage {
  /**
   * Newest first.
   */
  items: NoteSummary[];
  nextBefore?: string;
}
/**
 * This interface was referenced by `Wire`'s JSON-Schema
 * via the `definition` "NoteReceipt".
 */
export interface NoteReceipt {
  message: string;
  noteId: string;
}
/**
 * RFC 6749's refusal.
 *
 * This interface was referenced by `Wire`'s JSON-Schema
 * via the `definition` "OAuthError".
 */
export interface OAuthError {
  error: string;
  error_description: string;
}
/**
 * RFC 6749's answer to a code or a refresh token.
 *
 * This interface was referenced by `Wire`'s JSON-Schema
 * via the `definition` "OAuthTokens".
 */
export interface OAuthTokens {
  access_token: string;
  expires_in: number;
  refresh_token: string;
  token_type: string;
}
/**
 * The issuer that people sign in with, by OpenID Connect.
 *
 * This interface was referenced by `Wire`'s JSON-Schema
 * via the `definition` "OpenIdOffer".
 */
export interface OpenIdOffer {
  /**
   * Absent if this server has none.
   */
  issuer?: string;
}
/**
 * This interface was referenced by `Wire`'s JSON-Schema
 * via the `definition` "OpenIdReturn".
 */
export interface OpenIdReturn {
  code: string;
  /**
   * As the issuer sent it, if it did.
   */
  iss?: string;
  verifier: string;
}
/**
 * The browser keeps `state` and `verifier`, and goes to `url`.
 *
 * This interface was referenced by `Wire`'s JSON-Schema
 * via the `definition` "OpenIdStart".
 */
export interface OpenIdStart {
  /**
   * The browser must refuse a return that does not bring this back.
   */
  state: string;
  url: string;
  verifier: string;
}
/**
 * This interface was referenced by `Wire`'s JSON-Schema
 * via the `definition` "OutcomeRequest".
 */
export interface OutcomeRequest {
  secret: string;
}
/**
 * This interface was referenced by `Wire`'s JSON-Schema
 * via the `definition` "Pane".
 */
export interface Pane {
  connectedAt: string;
  /**
   * The signed-in device's name.
   */
  name?: string;
  session: string;
}
/**
 * This interface was referenced by `Wire`'s JSON-Schema
 * via the `definition` "PaneList".
 */
export interface PaneList {
  /**
   * The most recently used first.
   */
  items: Pane[];
}
/**
 * What the tab answered, on its socket.
 *
 * This interface was referenced by `Wire`'s JSON-Schema
 * via the `definition` "PaneReply".
 */
export interface PaneReply {
  /**
   * The ask that is open.
   */
  askId?: string;
  /**
   * The asks that are ticked.
   */
  askIds?: string[];
  error?: string;
  id: string;
  ok: boolean;
  /**
   * The highlighted text.
   */
  text?: string;
  type: PaneReplyType;
}
/**
 * This interface was referenced by `Wire`'s JSON-Schema
 * via the `definition` "Permission".
 */
export interface Permission1 {
  /**
   * The client whose rules these are.
   */
  client: string;
  /**
   * The rules of which any one would allow this use.
   *
   * @maxItems 100
   */
  coveredBy: string[];
  /**
   * The rules that "Always allow" adds, such as `Bash(npm test:*)`.
   *
   * @maxItems 20
   */
  grants: string[];
  tool: string;
  /**
   * The same for two prompts with the same tool and exact input.
   */
  useDigest: string;
}
/**
 * What a hook adds to a question to make it a permission prompt.
 *
 * This interface was referenced by `Wire`'s JSON-Schema
 * via the `definition` "PermissionRequest".
 */
export interface PermissionRequest1 {
  /**
   * The client whose rules these are.
   */
  client: string;
  /**
   * The rules of which any one would allow this use.
   *
   * @maxItems 100
   */
  coveredBy: string[];
  /**
   * The rules that "Always allow" adds, such as `Bash(npm test:*)`.
   *
   * @maxItems 20
   */
  grants: string[];
  /**
   * A hash of the tool's exact input.
   */
  inputDigest: string;
  /**
   * The part of `context` that shows the input. Two prompts match only if this is the same too,
   * so nothing is allowed that the person was not shown.
   */
  shownInput: string;
  tool: string;
}
/**
 * This interface was referenced by `Wire`'s JSON-Schema
 * via the `definition` "PersonList".
 */
export interface PersonList {
  /**
   * Oldest first. Only an admin is shown those who were removed.
   */
  items: Person[];
}
/**
 * Sets the preferences that it names, and leaves the rest.
 *
 * This interface was referenced by `Wire`'s JSON-Schema
 * via the `definition` "PreferenceChanges".
 */
export interface PreferenceChanges {
  allAsks?: boolean;
  /**
   * False ends the quiet hours.
   */
  hasQuietHours?: boolean;
  hideText?: boolean;
  quietHours?: QuietHourChanges;
  urgentInQuietHours?: boolean;
}
/**
 * Needs all three while there are no quiet hours.
 *
 * This interface was referenced by `Wire`'s JSON-Schema
 * via the `definition` "QuietHourChanges".
 */
export interface QuietHourChanges {
  from?: string;
  timeZone?: string;
  to?: string;
}
/**
 * This interface was referenced by `Wire`'s JSON-Schema
 * via the `definition` "ProjectList".
 */
export interface ProjectList {
  /**
   * The whole name of each project that has an ask, once whatever its letter case, in order.
   */
  items: string[];
}
/**
 * RFC 9728 metadata.
 *
 * This interface was referenced by `Wire`'s JSON-Schema
 * via the `definition` "ProtectedResource".
 */
export interface ProtectedResource {
  authorization_servers: string[];
  bearer_methods_supported: string[];
  resource: string;
  resource_name: string;
}
/**
 * This interface was referenced by `Wire`'s JSON-Schema
 * via the `definition` "RedeemRequest".
 */
export interface RedeemRequest {
  code: string;
  /**
   * What to call this device.
   */
  name?: string;
  /**
   * The token that this browser holds already. If that is a device of the link's person, it stays
   * the same device, with its channels, and takes the link's level.
   */
  replaces?: string;
}
/**
 * RFC 7591's answer to a registration.
 *
 * This interface was referenced by `Wire`'s JSON-Schema
 * via the `definition` "RegisteredClient".
 */
export interface RegisteredClient {
  client_id: string;
  client_name: string;
  grant_types: string[];
  redirect_uris: string[];
  response_types: string[];
  token_endpoint_auth_method: string;
}
/**
 * This interface was referenced by `Wire`'s JSON-Schema
 * via the `definition` "RenameRequest".
 */
export interface RenameRequest {
  name: string;
}
/**
 * This interface was referenced by `Wire`'s JSON-Schema
 * via the `definition` "ReplyBatch".
 */
export interface ReplyBatch {
  /**
   * @minItems 1
   * @maxItems 200
   */
  items: BatchedReply[];
}
/**
 * This interface was referenced by `Wire`'s JSON-Schema
 * via the `definition` "ReplyBatchOutcome".
 */
export interface ReplyBatchOutcome {
  /**
   * In the order of the request.
   */
  items: BatchedReplyOutcome[];
}
/**
 * What the three tools that open an ask have in common.
 *
 * This interface was referenced by `Wire`'s JSON-Schema
 * via the `definition` "RequestReview".
 */
export interface RequestReview {
  /**
   * Which agent, branch or task is asking, in at most 80 characters. Always set it when agents run in parallel.
   */
  agent?: string;
  /**
   * The work itself, since they cannot see your files; at most 256 KiB.
   *
   * @minItems 1
   */
  content: Block[];
  /**
   * By default it never expires.
   */
  expiresInSeconds?: number;
  /**
   * Your name for this ask. The same key never asks twice.
   */
  key?: string;
  /**
   * The folder name of the repository's main checkout (not of a worktree), or of the working directory outside a repository.
   */
  project: string;
  /**
   * The askId of the review that this revises.
   */
  revises?: string;
  /**
   * Markdown: what, why, and where to look hardest.
   */
  summary?: string;
  title: string;
  /**
   * high interrupts them; low can wait hours.
   */
  urgency?: "low" | "normal" | "high";
  /**
   * Return `pending` after this long; 0 lets you work on. Default: as long as possible.
   */
  waitSeconds?: number;
}
/**
 * This interface was referenced by `Wire`'s JSON-Schema
 * via the `definition` "SearchPage".
 */
export interface SearchPage {
  /**
   * Open asks, newest first, and then closed ones, the latest to close first.
   */
  items: FoundAsk[];
  next?: string;
}
/**
 * What the three tools that open an ask have in common.
 *
 * This interface was referenced by `Wire`'s JSON-Schema
 * via the `definition` "SendBriefing".
 */
export interface SendBriefing {
  /**
   * Which agent, branch or task is asking, in at most 80 characters. Always set it when agents run in parallel.
   */
  agent?: string;
  /**
   * By default it never expires.
   */
  expiresInSeconds?: number;
  /**
   * Your name for this ask. The same key never asks twice.
   */
  key?: string;
  /**
   * The folder name of the repository's main checkout (not of a worktree), or of the working directory outside a repository.
   */
  project: string;
  /**
   * At most 50 points in all.
   *
   * @minItems 1
   */
  sections: BriefingSection[];
  /**
   * Markdown.
   */
  summary?: string;
  title: string;
  /**
   * high interrupts them; low can wait hours.
   */
  urgency?: "low" | "normal" | "high";
  /**
   * Return `pending` after this long; 0 lets you work on. Default: as long as possible.
   */
  waitSeconds?: number;
}
/**
 * This interface was referenced by `Wire`'s JSON-Schema
 * via the `definition` "SendNote".
 */
export interface SendNote {
  /**
   * As for an ask.
   */
  agent?: string;
  /**
   * Code, diffs or images that go with it.
   */
  content?: Block[];
  /**
   * As for an ask.
   */
  project?: string;
  /**
   * Markdown.
   */
  text: string;
}
/**
 * This interface was referenced by `Wire`'s JSON-Schema
 * via the `definition` "SignIn".
 */
export interface SignIn {
  code: string;
  expiresAt: string;
  url: string;
}
/**
 * This interface was referenced by `Wire`'s JSON-Schema
 * via the `definition` "SignInRequest".
 */
export interface SignInRequest {
  /**
   * What a credential may do.
   */
  level?: "agent" | "read" | "edit" | "admin";
}
/**
 * This interface was referenced by `Wire`'s JSON-Schema
 * via the `definition` "SnoozeList".
 */
export interface SnoozeList {
  /**
   * All of the caller's, the first to end first.
   */
  items: Snooze[];
}
/**
 * This interface was referenced by `Wire`'s JSON-Schema
 * via the `definition` "SnoozeRequest".
 */
export interface SnoozeRequest {
  /**
   * @minItems 1
   * @maxItems 1000
   */
  askIds: string[];
  /**
   * Within a year from now. Without it, the asks come back at once.
   */
  until?: string;
}
/**
 * The part of a [`BridgeCall`] that its sync does not state. If it has to wait, it joins the sync's `waits`.
 *
 * This interface was referenced by `Wire`'s JSON-Schema
 * via the `definition` "SocketCall".
 */
export interface SocketCall1 {
  arguments: unknown;
  /**
   * As `Loopback-Wait`.
   */
  budgetSeconds?: number;
  callId: string;
  client?: Client;
  hasProgressToken: boolean;
  sequence: number;
  tool: string;
}
/**
 * An answer that a person gives again to each of their asks with the same content.
 *
 * This interface was referenced by `Wire`'s JSON-Schema
 * via the `definition` "StandingAnswer".
 */
export interface StandingAnswer {
  /**
   * The ask that it was made from, which may since have been deleted.
   */
  askId: string;
  by: Actor7;
  createdAt: string;
  expiresAt?: string;
  id: string;
  lastUsedAt?: string;
  project: string;
  reply: Reply;
  /**
   * That ask's title.
   */
  title: string;
  /**
   * For a permission prompt.
   */
  tool?: string;
  /**
   * How many asks it has answered.
   */
  uses: number;
}
/**
 * A person, and the agents that act for them.
 */
export interface Actor7 {
  id: string;
  name?: string;
}
/**
 * This interface was referenced by `Wire`'s JSON-Schema
 * via the `definition` "StandingAnswerList".
 */
export interface StandingAnswerList {
  /**
   * Newest first. The caller's own; for an admin, everyone's.
   */
  items: StandingAnswer[];
}
/**
 * This interface was referenced by `Wire`'s JSON-Schema
 * via the `definition` "StandingAnswerRequest".
 */
export interface StandingAnswerRequest {
  /**
   * An answered question or permission prompt of one of the caller's own agents.
   */
  askId: string;
  /**
   * By default it lasts until it is revoked.
   */
  expiresInSeconds?: number;
}
/**
 * The standing answer that gave a reply.
 *
 * This interface was referenced by `Wire`'s JSON-Schema
 * via the `definition` "StandingSource".
 */
export interface StandingSource1 {
  /**
   * The ask that the person answered themselves.
   */
  askId: string;
  decidedAt: string;
  id: string;
}
/**
 * This interface was referenced by `Wire`'s JSON-Schema
 * via the `definition` "TokenDependents".
 */
export interface TokenDependents {
  /**
   * The names of the channels that any of them added.
   */
  channels: string[];
  /**
   * The names of the devices that it signed in, and that those signed in.
   */
  devices: string[];
  /**
   * The names of the OAuth clients that any of them allowed. Absent if none.
   */
  grants?: string[];
  /**
   * How many standing answers any of them made.
   */
  standingAnswers: number;
  /**
   * The names of the agents' tokens that end with any of them. Absent if none.
   */
  tokens?: string[];
}
/**
 * This interface was referenced by `Wire`'s JSON-Schema
 * via the `definition` "TokenInfo".
 */
export interface TokenInfo {
  actor: Actor;
  createdAt: string;
  /**
   * True for the token that made this request.
   */
  current?: boolean;
  dependents?: TokenDependents1;
  expiresAt?: string;
  id: string;
  kind: TokenKind;
  /**
   * Kept to the minute, or to the hour while only an agent's socket uses it.
   */
  lastUsedAt?: string;
  level: Level;
  name: string;
}
/**
 * What revoking it would end too. Absent if nothing.
 */
export interface TokenDependents1 {
  /**
   * The names of the channels that any of them added.
   */
  channels: string[];
  /**
   * The names of the devices that it signed in, and that those signed in.
   */
  devices: string[];
  /**
   * The names of the OAuth clients that any of them allowed. Absent if none.
   */
  grants?: string[];
  /**
   * How many standing answers any of them made.
   */
  standingAnswers: number;
  /**
   * The names of the agents' tokens that end with any of them. Absent if none.
   */
  tokens?: string[];
}
/**
 * This interface was referenced by `Wire`'s JSON-Schema
 * via the `definition` "TokenList".
 */
export interface TokenList {
  items: TokenInfo[];
}
/**
 * This interface was referenced by `Wire`'s JSON-Schema
 * via the `definition` "TokenRequest".
 */
export interface TokenRequest {
  level: Level;
  name: string;
}
/**
 * This interface was referenced by `Wire`'s JSON-Schema
 * via the `definition` "UploadReceipt".
 */
export interface UploadReceipt {
  contentType: ImageType;
  size: number;
  uploadId: string;
}
/**
 * This interface was referenced by `Wire`'s JSON-Schema
 * via the `definition` "UploadRequest".
 */
export interface UploadRequest {
  contentType: ImageType;
}
/**
 * This interface was referenced by `Wire`'s JSON-Schema
 * via the `definition` "UploadTicket".
 */
export interface UploadTicket {
  /**
   * A shell command that sends the file; replace FILE with its path.
   */
  command: string;
  expiresAt: string;
  maxBytes: number;
  uploadId: string;
  uploadUrl: string;
}
/**
 * This interface was referenced by `Wire`'s JSON-Schema
 * via the `definition` "WaitForReply".
 */
export interface WaitForReply {
  /**
   * @minItems 1
   * @maxItems 8
   */
  askIds: string[];
  /**
   * Only when a long result says so.
   */
  page?: number;
  /**
   * With `page`.
   */
  turn?: number;
  /**
   * Return `pending` after this long; 0 lets you work on. Default: as long as possible.
   */
  waitSeconds?: number;
}
/**
 * This interface was referenced by `Wire`'s JSON-Schema
 * via the `definition` "WebhookData".
 */
export interface WebhookData {
  ask?: Summary;
  entry?: HumanEntry1;
  space: string;
  /**
   * The ask in the inbox.
   */
  url: string;
}
/**
 * For `ask.replied`: what was said, by whom and when.
 */
export interface HumanEntry1 {
  at: string;
  by?: Actor;
  /**
   * The permission prompt whose "Always allow" gave it.
   */
  coveredBy?: string;
  /**
   * When a call confirmed that it had passed the reply on.
   */
  deliveredAt?: string;
  reply: Reply;
  standing?: StandingSource;
  /**
   * When the person changed it or took it back. No agent collected it, and it decides nothing.
   */
  takenBackAt?: string;
  /**
   * The name of the stored token, or of the channel, that it came by.
   */
  via?: string;
}
/**
 * The body of a webhook delivery.
 *
 * This interface was referenced by `Wire`'s JSON-Schema
 * via the `definition` "WebhookEvent".
 */
export interface WebhookEvent {
  data: WebhookData;
  /**
   * When it happened, which on a retry is not when it was sent.
   */
  timestamp: string;
  type: WebhookEventType;
}
/**
 * This interface was referenced by `Wire`'s JSON-Schema
 * via the `definition` "Whoami".
 */
export interface Whoami {
  actor: Actor;
  space: string;
}
/**
 * This interface was referenced by `Wire`'s JSON-Schema
 * via the `definition` "WithdrawAsk".
 */
export interface WithdrawAsk {
  askId: string;
  reason?: string;
}
