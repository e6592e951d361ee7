//! Refusals, in the one shape that REST, sockets and tools share.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

crate::named_enum!(Code {
    RequestInvalid = "request.invalid",
    Unauthorized = "auth.unauthorized",
    Forbidden = "auth.forbidden",
    OriginForbidden = "origin.forbidden",
    Declined = "request.declined",
    NotFound = "not_found",
    PaneNotFound = "pane.not_found",
    MethodNotAllowed = "request.method_not_allowed",
    NotAcceptable = "request.not_acceptable",
    AskClosed = "ask.closed",
    AskOpen = "ask.open",
    AgentTurn = "ask.agent_turn",
    HumanTurn = "ask.human_turn",
    AskMoved = "ask.moved",
    KeyReused = "key.reused",
    Reload = "reload",
    UploadExpired = "upload.expired",
    RequestTooLarge = "request.too_large",
    UploadTooLarge = "upload.too_large",
    ReplyInvalid = "reply.invalid",
    ContentInvalid = "content.invalid",
    ImportInvalid = "import.invalid",
    LengthRequired = "upload.length_required",
    UploadRejected = "upload.rejected",
    UploadIncomplete = "upload.incomplete",
    UpgradeRequired = "events.upgrade_required",
    RateLimited = "request.rate_limited",
    SpaceFull = "space.full",
    NotConfigured = "server.not_configured",
    Defect = "server.defect",
    PaneDisconnected = "pane.disconnected",
    PaneTimeout = "pane.timeout",
    StorageFull = "storage.full",
    ReplyCollected = "reply.collected",
    MessageCollected = "message.collected",
    AgentRunning = "agent.running",
    AgentEnded = "agent.ended",
    DraftMoved = "draft.moved",
});

impl Code {
    /// The HTTP status that goes with it.
    pub const fn status(self) -> u16 {
        match self {
            Self::RequestInvalid => 400,
            Self::Unauthorized => 401,
            Self::Forbidden | Self::OriginForbidden | Self::Declined => 403,
            Self::NotFound | Self::PaneNotFound => 404,
            Self::MethodNotAllowed => 405,
            Self::NotAcceptable => 406,
            Self::AskClosed
            | Self::AskOpen
            | Self::AgentTurn
            | Self::HumanTurn
            | Self::AskMoved
            | Self::KeyReused
            | Self::ReplyCollected
            | Self::MessageCollected
            | Self::AgentRunning
            | Self::AgentEnded
            | Self::DraftMoved
            | Self::Reload => 409,
            Self::UploadExpired => 410,
            Self::RequestTooLarge | Self::UploadTooLarge => 413,
            Self::ReplyInvalid
            | Self::ContentInvalid
            | Self::ImportInvalid
            | Self::LengthRequired
            | Self::UploadRejected
            | Self::UploadIncomplete => 422,
            Self::UpgradeRequired => 426,
            Self::RateLimited | Self::SpaceFull => 429,
            Self::NotConfigured | Self::Defect => 500,
            Self::PaneDisconnected => 502,
            Self::PaneTimeout => 504,
            Self::StorageFull => 507,
        }
    }
}

/// Why a request was refused. Programs read `code`; `message` is for people and models.
#[skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Problem {
    pub code: Code,
    pub message: String,
    /// Seconds until trying again can help; also sent as `Retry-After`.
    pub retry_after: Option<u32>,
}

impl Problem {
    pub fn new(code: Code, message: impl Into<String>) -> Self {
        Self { code, message: message.into(), retry_after: None }
    }

    /// A 400 that names the field.
    pub fn invalid(field: &str, why: impl fmt::Display) -> Self {
        Self::new(Code::RequestInvalid, format!("`{field}` {why}."))
    }

    /// A 401.
    pub fn unauthorized(message: impl Into<String>) -> Self {
        Self::new(Code::Unauthorized, message)
    }

    /// A host's refusal of an operation, with the reason that the caller will read.
    pub fn declined(reason: impl Into<String>) -> Self {
        Self::new(Code::Declined, reason)
    }

    /// A 429 for a caller who may try again in `seconds`.
    pub fn rate_limited(seconds: u32) -> Self {
        let message = format!("Too many requests. Try again in {seconds} s.");
        Self { code: Code::RateLimited, message, retry_after: Some(seconds) }
    }

    /// A 507: the change could not be written.
    pub fn storage_full() -> Self {
        Self::new(
            Code::StorageFull,
            "The server's disk is full, so nothing was stored. Free some space on it, or on Cloudflare \
             delete old asks, and try again. What is already stored can still be read.",
        )
    }

    /// Our own fault. The Worker logs `detail` and shows the client only an incident id.
    pub fn defect(detail: impl fmt::Display) -> Self {
        Self::new(Code::Defect, detail.to_string())
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ({})", self.message, self.code)
    }
}

impl std::error::Error for Problem {}
