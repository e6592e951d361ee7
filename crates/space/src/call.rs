//! What a Worker asks of a space in one request. Waiting calls use [`crate::wait`] instead.
//!
//! A rollout is gradual, so a Worker and a space may be a release apart: add variants and optional
//! fields, and rename nothing.

use loopback_domain::wording::Report;
use loopback_notify::{Response, Site};
use loopback_protocol::{
    Actor, ChannelRequest, HistoryQuery, ImageType, Level, Levels, ListAsks, NotifyPreferences,
    PaneCommand, Reply, Timestamp, TokenRequest,
};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use crate::{PaneWait, Receipt};

/// Someone whom a gate, or the space itself, has recognised.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Caller {
    pub actor: Actor,
    pub levels: Levels,
    /// When the credential ends.
    pub expires_at: Option<Timestamp>,
    pub token: Option<TokenLabel>,
}

/// Which stored token a caller used.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TokenLabel {
    pub id: String,
    pub name: String,
}

impl Caller {
    pub(crate) fn token_id(&self) -> Option<&str> {
        self.token.as_ref().map(|token| token.id.as_str())
    }

    pub(crate) fn has_expired(&self, now: Timestamp) -> bool {
        self.expires_at.is_some_and(|at| at <= now)
    }

    /// The actor whose asks alone this caller may reach, unless it holds one of `wider`.
    pub(crate) fn confined_to(&self, wider: Levels) -> Option<&str> {
        (!self.levels.overlaps(wider)).then_some(self.actor.id.as_str())
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Identity {
    pub space: String,
    pub caller: Caller,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Credential {
    /// The Worker's gate has checked it.
    Verified(Identity),
    /// The hash of a stored token, which only the space can check.
    Stored(String),
    /// The hash of an event ticket.
    Ticket(String),
}

/// A credential, and the levels that the route table asks of it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Pass {
    pub credential: Credential,
    pub need: Levels,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Call {
    Gated(Pass, Command),
    Ungated(UngatedCommand),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Command {
    /// Gives an [`Identity`].
    Identify,
    Snapshot,
    History(HistoryQuery),
    Changes {
        since: Option<String>,
    },
    Ask {
        id: String,
    },
    Reply {
        id: String,
        turn: Option<u32>,
        reply: Reply,
    },
    Close {
        id: String,
        turn: Option<u32>,
        note: Option<String>,
    },
    Draft {
        id: String,
    },
    SaveDraft {
        id: String,
        draft: Box<RawValue>,
    },
    DropDraft {
        id: String,
    },
    /// Gives a [`Secret`].
    EventTicket,
    Activity,
    Panes,
    /// Without a session, goes to the tab used last.
    Pane {
        session: Option<String>,
        command: PaneCommand,
    },

    /// Gives a list of `ListedAsk`.
    ListAsks(ListAsks),
    /// Ends the caller's wait that was opened with this key.
    CancelWait {
        key: String,
    },
    /// Gives a [`TaskState`].
    PollTask {
        ask_id: String,
        turn: u32,
        poll_ms: [u32; 3],
    },
    CancelTask {
        ask_id: String,
        turn: u32,
    },

    /// Gives a [`Secret`].
    CreateUpload {
        content_type: ImageType,
        by_person: bool,
    },
    /// Gives a `StoredImage`.
    File {
        id: String,
    },

    /// Gives a `NewToken` whose `token` is the bare secret.
    CreateToken(TokenRequest),
    Tokens,
    RevokeToken {
        id: String,
    },
    SignOut,
    /// Gives a [`Secret`].
    CreateSignIn {
        level: Level,
    },

    AddChannel {
        request: Box<ChannelRequest>,
        site: Site,
    },
    Channels,
    SetPreferences(NotifyPreferences),
    /// Gives a `Sending`, to be reported with [`UngatedCommand::Sent`].
    TestChannel {
        id: String,
    },
    RemoveChannel {
        id: String,
    },

    Export {
        after: Option<String>,
    },
    Import {
        first_line: u32,
        lines: String,
    },
    /// Makes room for a file's bytes. Gives its `UploadReceipt` if they are there, else null.
    ImportFile {
        id: String,
        content_type: ImageType,
    },
    DeleteAsk {
        id: String,
    },
    Erase {
        confirm: String,
    },
}

/// Commands that carry a secret of their own in place of a credential.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum UngatedCommand {
    /// Spends an upload ticket. Gives the upload's id.
    ClaimUpload { hash: String, content_type: Option<ImageType> },
    /// Records that a claimed upload's bytes are in the bucket.
    StoreUpload { id: String, size: u64 },
    /// Gives a `NewToken` whose `token` is the bare secret.
    RedeemSignIn { hash: String, name: Option<String> },
    /// Records how a channel's test went. Gives a `ChannelTest`.
    Sent { receipt: Receipt, response: Response },
    /// Gives a `ButtonReceipt`.
    PressButton { token: String },
}

impl Call {
    /// Whether it may be sent again when it is unknown if the first one arrived.
    pub const fn is_repeatable(&self) -> bool {
        match self {
            Self::Ungated(command) => matches!(
                command,
                UngatedCommand::StoreUpload { .. } | UngatedCommand::PressButton { .. }
            ),
            Self::Gated(_, command) => matches!(
                command,
                Command::Identify
                    | Command::Snapshot
                    | Command::History(_)
                    | Command::Changes { .. }
                    | Command::Ask { .. }
                    | Command::Reply { turn: Some(_), .. }
                    | Command::Draft { .. }
                    | Command::EventTicket
                    | Command::ListAsks(_)
                    | Command::PollTask { .. }
                    | Command::CancelTask { .. }
                    | Command::CreateUpload { .. }
                    | Command::File { .. }
                    | Command::Export { .. }
            ),
        }
    }
}

#[derive(Debug)]
pub enum Answer {
    Json(String),
    Empty,
    ExportPage {
        lines: String,
        next: Option<String>,
    },
    /// A command is on its way to a tab, whose reply is the answer.
    Pane(PaneWait),
}

/// A secret that was just made; the space keeps only its hash.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Secret {
    pub space: String,
    /// The upload that it is for, if any.
    pub upload_id: Option<String>,
    pub secret: String,
    pub expires_at: Timestamp,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct TaskState {
    pub space: String,
    pub created_at: Timestamp,
    pub updated_at: Timestamp,
    pub poll_ms: u32,
    pub phase: TaskPhase,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum TaskPhase {
    Working,
    Completed(Report),
    Cancelled,
}

/// What a request to open an event socket carries.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct EventsRequest {
    pub pass: Pass,
    pub version: u8,
    pub since: Option<String>,
    pub session: Option<String>,
}
