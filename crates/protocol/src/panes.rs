//! Commands to a person's open inbox tabs.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use crate::{Timestamp, input::identifier};

#[skip_serializing_none]
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Pane {
    pub session: String,
    pub connected_at: Timestamp,
    /// The signed-in device's name.
    pub name: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct PaneList {
    /// The most recently used first.
    pub items: Vec<Pane>,
}

crate::named_enum!(PaneCommandType { Show = "show", Select = "select", Selection = "selection" });

#[skip_serializing_none]
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct PaneCommand {
    pub r#type: PaneCommandType,
    #[schemars(length(max = 200), transform = identifier)]
    pub ask_ids: Option<Vec<String>>,
}

crate::named_enum!(PaneReplyType { Reply = "reply" });

/// What the tab answered, on its socket.
#[skip_serializing_none]
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct PaneReply {
    pub r#type: PaneReplyType,
    pub id: String,
    pub ok: bool,
    /// The ask that is open.
    pub ask_id: Option<String>,
    /// The asks that are ticked.
    pub ask_ids: Option<Vec<String>>,
    /// The highlighted text.
    pub text: Option<String>,
    pub error: Option<String>,
}

/// Whether a tab's session id matches `^[a-z0-9-]{1,32}$`.
pub fn is_session_id(id: &str) -> bool {
    (1..=32).contains(&id.len())
        && id.bytes().all(|b| matches!(b, b'a'..=b'z' | b'0'..=b'9' | b'-'))
}
