//! What a waiting call's event ids hold, so that a cut stream can go on with no state on the server.

use base64::{Engine, engine::general_purpose::URL_SAFE_NO_PAD};
use loopback_protocol::Timestamp;
use loopback_space::wait::AwaitedAsks;
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// The id of a stream's last event, after which there is nothing to resume.
pub const END_OF_STREAM: &str = "end";
/// It comes back as a header. Only a client's own long request id or progress token can pass this.
const EVENT_ID_BYTES_MAX: usize = 4096;

/// Like a `requestState` it is not signed: it makes no move, and waits only for what
/// `wait_for_reply` could.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Bookmark {
    /// The JSON-RPC request's.
    pub id: Value,
    pub modern: bool,
    pub progress_token: Option<Value>,
    pub next_progress: u32,
    /// Absent if the call had its result at once, and so never waited.
    pub awaited: Option<AwaitedAsks>,
    pub ends_at: Timestamp,
    /// When time runs out, the client is told to call again as this round, in place of `pending`.
    pub next_round: Option<u32>,
}

impl Bookmark {
    pub fn to_event_id(&self) -> Option<String> {
        let event_id = URL_SAFE_NO_PAD.encode(serde_json::to_vec(self).ok()?);
        (event_id.len() <= EVENT_ID_BYTES_MAX).then_some(event_id)
    }

    pub fn from_event_id(event_id: &str) -> Option<Self> {
        let bounded = Some(event_id).filter(|id| id.len() <= EVENT_ID_BYTES_MAX)?;
        let bookmark: Self = serde_json::from_slice(&URL_SAFE_NO_PAD.decode(bounded).ok()?).ok()?;
        let is_scalar = |value: &Value| value.is_string() || value.is_number();
        (is_scalar(&bookmark.id)
            && bookmark.progress_token.as_ref().is_none_or(is_scalar)
            && bookmark.awaited.as_ref().is_none_or(AwaitedAsks::is_within_limits))
        .then_some(bookmark)
    }
}
