//! Writing a waiting call's response: its keep-alives, their event ids, and its result.

use std::rc::Rc;

use loopback_protocol::mcp::{MODERN, WAITING_MESSAGE};
use serde_json::{Value, json};

use super::{
    Framing, VERSION_HEADER,
    bookmark::{Bookmark, END_OF_STREAM},
    calls::Continuation,
    results::{Addressee, tool_error, tool_result},
};
use crate::{
    gated_request::GatedRequest,
    http::Stream,
    tools::{Ending, StreamingCall},
};

/// The official SDKs try to resume twice, this long apart, so it is half the outage that they survive.
const RETRY_MS: u32 = 5000;
/// The TypeScript SDK notices no cut stream that it cannot resume, and waits for its timeout. A
/// client that lets a call wait for longer than this has a timeout too long for that.
const UNNOTICED_CUT_MS_MAX: u32 = 600_000;
/// The `User-Agent` of our own relaying bridge, which repeats a cut call and listens for keep-alives.
const BRIDGE_PRODUCT: &str = "loopback/";

pub struct BlockedCall {
    pub gated: Rc<GatedRequest>,
    pub call: Box<StreamingCall>,
    pub bookmark: Bookmark,
    /// Whether its client would miss the progress notifications.
    pub needs_progress: bool,
}

impl BlockedCall {
    /// Every client fails at once on a JSON body that is cut, however long the server stays away.
    pub fn is_safer_as_json(&self) -> bool {
        let user_agent = self.gated.context.request.header("user-agent").unwrap_or_default();
        self.call.length().ms > UNNOTICED_CUT_MS_MAX
            && !self.needs_progress
            && !user_agent.starts_with(BRIDGE_PRODUCT)
    }

    pub async fn deliver(self: Box<Self>, stream: Rc<Stream>, framing: Framing) {
        let Self { gated, mut call, bookmark, .. } = *self;
        let has_ids = framing == Framing::ResumableEvents && bookmark.to_event_id().is_some();
        let empty_event = empty_event(&gated);
        if has_ids {
            // Or the TypeScript SDK would resume a call that it has cancelled, and drop its reply.
            call.write_if_cancelled(format!("id: {END_OF_STREAM}\n{empty_event}"));
        }
        let keep_alive = |count: u32| {
            let progress = bookmark.next_progress.saturating_add(count);
            let event = match (framing, &bookmark.progress_token) {
                (Framing::Json, _) => return " ".into(),
                (_, Some(token)) => framing.frame(&progress_notification(token, progress)),
                (_, None) if has_ids && count == 0 => empty_event.into(),
                (_, None) => return ": waiting\n\n".into(),
            };
            let next =
                || Bookmark { next_progress: progress.saturating_add(1), ..bookmark.clone() };
            match has_ids.then(next).and_then(|next| next.to_event_id()) {
                Some(id) if count == 0 => format!("id: {id}\nretry: {RETRY_MS}\n{event}"),
                Some(id) => format!("id: {id}\n{event}"),
                None => event,
            }
        };
        let encode = async |ending| {
            let to = Addressee::from(&bookmark);
            let response = match (ending, bookmark.next_round) {
                (Ending::Result { unfinished: Some(awaited), .. }, Some(round)) => {
                    Continuation { awaited, round }.into_response(&to)
                }
                (Ending::Result { output, .. }, _) => {
                    to.complete(tool_result(&gated, output).await)
                }
                (Ending::Refused(problem), _) => to.complete(tool_error(&gated, problem)),
            };
            if has_ids { last_event(&response) } else { framing.frame(&response) }
        };
        call.deliver(stream, keep_alive, encode).await;
    }
}

/// A response, on a stream whose events have ids.
pub fn last_event(response: &str) -> String {
    format!("id: {END_OF_STREAM}\n{}", Framing::Events.frame(response))
}

/// An event that only carries an id. Before 2025-11-25 a client may parse every `message` as JSON.
fn empty_event(gated: &GatedRequest) -> &'static str {
    match gated.context.request.header(VERSION_HEADER).as_deref() {
        Some(MODERN | "2025-11-25") => "data: \n\n",
        _ => "event: position\ndata: \n\n",
    }
}

fn progress_notification(token: &Value, progress: u32) -> String {
    json!({
        "jsonrpc": "2.0",
        "method": "notifications/progress",
        "params": { "progressToken": token, "progress": progress, "message": WAITING_MESSAGE },
    })
    .to_string()
}
