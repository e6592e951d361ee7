//! `/mcp`: Streamable HTTP, with no state between requests.

mod blocked_call;
mod bookmark;
mod calls;
mod cancellation;
mod methods;
mod results;
mod resumption;
mod tasks;

use std::rc::Rc;

use futures_util::future::join_all;
use loopback_protocol::{
    Code, Problem,
    mcp::{self, Body, Message, RpcError},
};
use serde_json::Value;

use crate::{
    Result,
    gated_request::GatedRequest,
    http::{JSON, Outgoing, acceptance},
    rest::wrong_method,
};
use blocked_call::BlockedCall;

const EVENT_STREAM: &str = "text/event-stream";
const SESSION_HEADER: &str = "mcp-session-id";
const VERSION_HEADER: &str = "mcp-protocol-version";

/// What one message comes to.
enum Handled {
    Nothing,
    /// Whole JSON-RPC messages, the response last.
    Messages(Vec<String>),
    /// The response to `initialize`, and the session that it opens.
    Session(String, String),
    Error(Value, RpcError),
    Blocked(Box<BlockedCall>),
}

/// How messages are written, by what the client accepts.
#[derive(Clone, Copy, PartialEq)]
enum Framing {
    Events,
    /// With event ids, for a waiting call that has the stream to itself.
    ResumableEvents,
    Json,
}

impl Framing {
    const fn content_type(self) -> &'static str {
        match self {
            Self::Events | Self::ResumableEvents => EVENT_STREAM,
            Self::Json => JSON,
        }
    }

    fn frame(self, message: &str) -> String {
        match self {
            Self::Events | Self::ResumableEvents => {
                ["event: message\ndata: ", message, "\n\n"].concat()
            }
            Self::Json => message.into(),
        }
    }

    /// JSON has room for the response alone.
    fn frames(self, messages: &[String]) -> String {
        let skipped = if self == Self::Json { messages.len().saturating_sub(1) } else { 0 };
        messages.iter().skip(skipped).map(|message| self.frame(message)).collect()
    }
}

pub async fn serve(gated: &Rc<GatedRequest>) -> Result<Outgoing> {
    let request = &gated.context.request;
    if request.method() == "GET"
        && let Some(event_id) = request.header("last-event-id").filter(|id| !id.is_empty())
    {
        return resumption::resume(gated, &event_id).await;
    }
    if request.method() != "POST" {
        return Ok(wrong_method(&gated.context, "POST"));
    }
    let accept = request.header("accept");
    let [takes_events, takes_json] =
        [EVENT_STREAM, JSON].map(|media_type| acceptance(accept.as_deref(), media_type) > 0.0);
    let framing = match [takes_events, takes_json] {
        [true, _] => Framing::Events,
        [_, true] => Framing::Json,
        _ => {
            return Err(Problem::new(
                Code::NotAcceptable,
                format!("`Accept` must allow {EVENT_STREAM} or {JSON}."),
            ));
        }
    };
    let headers = mcp::Headers {
        protocol_version: request.header(VERSION_HEADER),
        method: request.header("mcp-method"),
        name: request.header("mcp-name"),
    };
    let body = mcp::parse(&request.bytes().await?, &headers);
    match body {
        Body::Single(message) => {
            let handled = handle(gated, message).await?;
            let framing = match &handled {
                Handled::Blocked(call) if takes_json && call.is_safer_as_json() => Framing::Json,
                Handled::Blocked(_) if takes_events => Framing::ResumableEvents,
                _ => framing,
            };
            respond(gated, handled, framing)
        }
        Body::Batch(_) if framing == Framing::Json => Err(Problem::new(
            Code::NotAcceptable,
            format!("A batch needs `Accept` to allow {EVENT_STREAM}."),
        )),
        Body::Batch(messages) => serve_batch(gated, messages).await,
    }
}

/// A host's limiter refused before the body was read, so there is no id to answer.
pub fn rate_limited(problem: Problem) -> Outgoing {
    let response =
        Outgoing::new(429, JSON, RpcError::rate_limited(problem.to_string()).to_json(&Value::Null));
    response.with("retry-after", problem.retry_after.unwrap_or(1).to_string())
}

async fn handle(gated: &Rc<GatedRequest>, message: Message) -> Result<Handled> {
    match message {
        Message::Request(request) => methods::dispatch(gated, request).await,
        Message::Invalid(id, error) => Ok(Handled::Error(id, error)),
        Message::Ignored => Ok(Handled::Nothing),
        Message::Cancelled(id) => cancellation::cancel(gated, &id).await.map(|()| Handled::Nothing),
    }
}

fn respond(gated: &GatedRequest, handled: Handled, framing: Framing) -> Result<Outgoing> {
    let whole = |body: String| {
        Outgoing::new(200, framing.content_type(), body).with("x-accel-buffering", "no")
    };
    Ok(match handled {
        Handled::Nothing => Outgoing::empty(202),
        Handled::Messages(messages) => whole(framing.frames(&messages)),
        Handled::Session(message, id) => whole(framing.frame(&message)).with(SESSION_HEADER, id),
        Handled::Error(id, error) => Outgoing::new(error.status, JSON, error.to_json(&id)),
        Handled::Blocked(call) => {
            let (response, stream) =
                Outgoing::streamed(&gated.context.request, framing.content_type())?;
            gated.context.spawn(call.deliver(stream, framing));
            response
        }
    })
}

/// Revision 2025-03-26 only. Every response shares one stream, each sent as it is ready.
async fn serve_batch(gated: &Rc<GatedRequest>, messages: Vec<Message>) -> Result<Outgoing> {
    let (mut ready, mut blocked) = (Vec::new(), Vec::new());
    for message in messages {
        match handle(gated, message).await? {
            Handled::Nothing => {}
            Handled::Messages(messages) => ready.extend(messages),
            Handled::Session(message, _) => ready.push(message),
            Handled::Error(id, error) => ready.push(error.to_json(&id)),
            Handled::Blocked(call) => blocked.push(call),
        }
    }
    if blocked.is_empty() {
        let handled = if ready.is_empty() { Handled::Nothing } else { Handled::Messages(ready) };
        return respond(gated, handled, Framing::Events);
    }
    let (response, stream) = Outgoing::streamed(&gated.context.request, EVENT_STREAM)?;
    gated.context.spawn(async move {
        if !ready.is_empty() {
            stream.write(&Framing::Events.frames(&ready)).await;
        }
        let deliver = |call: Box<BlockedCall>| call.deliver(Rc::clone(&stream), Framing::Events);
        let calls = join_all(blocked.into_iter().map(deliver));
        drop(stream);
        calls.await;
    });
    Ok(response)
}
