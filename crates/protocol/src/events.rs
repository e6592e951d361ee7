//! The event socket's frames, and what stands in for them without a socket.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use crate::{
    Agent, AgentMessage, Ask, Away, NoteSummary, PaneCommand, Snapshot, Snooze, Summary, Timestamp,
    Viewer,
};

pub const SOCKET_V1: &str = "loopback.v1";
pub const SOCKET_V2: &str = "loopback.v2";
/// A browser offers its ticket as a subprotocol with this prefix.
pub const SOCKET_TICKET_PREFIX: &str = "loopback.ticket.";

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct EventTicket {
    pub ticket: String,
    pub expires_at: Timestamp,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "type")]
pub enum FrameV1 {
    #[serde(rename = "snapshot")]
    Snapshot { snapshot: Snapshot },
    #[serde(rename = "ask.opened")]
    Opened { ask: Ask },
    #[serde(rename = "ask.updated")]
    Updated { ask: Ask },
}

#[skip_serializing_none]
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum FrameV2 {
    Replay {
        asks: Vec<Summary>,
    },
    /// The replay is over. Unless `resumed`, it replaces what the client holds.
    Ready {
        cursor: String,
        resumed: bool,
        waiting: Vec<String>,
    },
    #[serde(rename = "ask.changed")]
    Changed {
        ask: Box<Summary>,
        cursor: String,
    },
    Command {
        id: String,
        command: PaneCommand,
        /// Who sent it.
        by: String,
    },
    /// Part of the roster, which follows `ready` unless it is empty.
    Agents {
        items: Vec<Agent>,
    },
    /// Ends the opening frames of a socket that was opened with `roster`. Unless `resumed`, the agents before it
    /// replace those that the client holds.
    #[serde(rename = "roster.ready")]
    RosterReady {
        resumed: bool,
        removed: Vec<String>,
    },
    #[serde(rename = "agent.changed")]
    AgentChanged {
        agent: Box<Agent>,
    },
    #[serde(rename = "agent.removed")]
    AgentRemoved {
        id: String,
    },
    #[serde(rename = "message.changed")]
    MessageChanged {
        message: Box<AgentMessage>,
    },
    #[serde(rename = "note.added")]
    NoteAdded {
        note: Box<NoteSummary>,
    },
    /// All of the socket's own person's. It also follows `ready` if they have any.
    #[serde(rename = "snoozes.changed")]
    SnoozesChanged {
        items: Vec<Snooze>,
    },
    /// The other people who have open the ask that this socket has said it is viewing.
    #[serde(rename_all = "camelCase")]
    Viewers {
        ask_id: String,
        items: Vec<Viewer>,
    },
    /// They have dismissed their digest.
    #[serde(rename = "digest.dismissed")]
    DigestDismissed {},
    /// Of the socket's own person. It also follows `ready` while they are away.
    #[serde(rename = "away.changed")]
    AwayChanged {
        away: Option<Away>,
    },
    /// The socket's own person saved a draft somewhere else.
    #[serde(rename = "draft.saved", rename_all = "camelCase")]
    DraftSaved {
        ask_id: String,
        revision: Option<String>,
    },
    /// They discarded this revision of it, or sent a reply that names it as seen.
    #[serde(rename = "draft.dropped", rename_all = "camelCase")]
    DraftDropped {
        ask_id: String,
        revision: Option<String>,
    },
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Changes {
    pub asks: Vec<Summary>,
    pub cursor: String,
    /// When false, this page and those that follow it replace what the client holds.
    pub resumed: bool,
    /// The asks that an agent is waiting on.
    pub waiting: Vec<String>,
    /// Whether to ask again at once, with the new cursor.
    pub more: bool,
}

/// How many inboxes are open, and how many agents are waiting, right now.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Activity {
    /// Open event sockets.
    pub pages: usize,
    /// Calls waiting and tasks followed.
    pub waits: usize,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Health {
    pub status: String,
    pub version: String,
}
