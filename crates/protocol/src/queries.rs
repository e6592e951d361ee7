//! Query strings.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    Timestamp,
    input::{identifier, name},
};

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct HistoryQuery {
    /// Only asks closed before this instant.
    pub before: Option<Timestamp>,
    /// 20 by default.
    #[schemars(range(min = 1, max = 100))]
    pub limit: Option<u32>,
    #[schemars(transform = name)]
    pub project: Option<String>,
    /// Words that must all appear.
    #[schemars(length(max = 500))]
    pub q: Option<String>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct TurnQuery {
    /// The length of the thread that the person saw. It makes the request safe to send again.
    pub turn: Option<u32>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct CorrectionQuery {
    /// The turn of the reply to correct. It makes the request safe to send again. By default, the latest.
    pub turn: Option<u32>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct SeenDraftQuery {
    /// The revisions of their draft that the caller has seen, joined by commas. If the stored draft
    /// has another `revision`, the request is refused with `draft.moved`.
    #[schemars(length(max = 1000))]
    pub seen: Option<String>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct OwnPaneQuery {
    /// The pane that makes the change, which is not told of it.
    #[schemars(length(max = 32))]
    pub session_id: Option<String>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct ChangesQuery {
    /// A cursor from an earlier page or frame.
    #[schemars(length(max = 200), transform = identifier)]
    pub since: Option<String>,
    /// A fresh start also lists the closed asks whose answers no agent has collected, up to 200.
    pub uncollected: Option<bool>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct EventsQuery {
    /// A cursor to resume from (version 2).
    #[schemars(length(max = 200), transform = identifier)]
    pub since: Option<String>,
    /// A fresh start also lists the closed asks whose answers no agent has collected, up to 200.
    pub uncollected: Option<bool>,
    /// The cursor as of which the client holds the roster, or `new` (version 2). Only what has changed is sent.
    #[schemars(length(max = 200), transform = identifier)]
    pub roster: Option<String>,
    /// Makes this tab a pane (version 2): 1 to 32 of a-z, 0-9 and `-`.
    pub session_id: Option<String>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct ExportQuery {
    /// The `Loopback-Next` header of the page before.
    #[schemars(length(max = 200), transform = identifier)]
    pub after: Option<String>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ImportQuery {
    /// The number that errors give this batch's first line; 1 by default.
    pub first_line: Option<u32>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct EraseQuery {
    /// The space's name.
    pub confirm: String,
}
