//! `tools/call`.

use std::rc::Rc;

use base64::{Engine, engine::general_purpose::URL_SAFE_NO_PAD};
use loopback_protocol::{
    Code, Problem, Route, Tool,
    limits::CONTINUATION_ROUNDS_MAX,
    mcp::{Client, Request, RpcError, Session, WAITING_MESSAGE},
};
use loopback_space::wait::AwaitedAsks;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{
    Framing, Handled, SESSION_HEADER, cancel_key,
    results::{Addressee, ResultType, tool_error, tool_result},
    tasks,
};
use crate::{
    Result,
    gated_request::GatedRequest,
    http::Stream,
    tools::{self, CallTransport, Ending, Invocation, StreamingCall, ToolCall},
};

/// A `requestState`. It is not signed: a call that carries one makes no move, and the space lets
/// it wait only for what `wait_for_reply` could.
#[derive(Serialize, Deserialize)]
struct Continuation {
    #[serde(rename = "following")]
    awaited: AwaitedAsks,
    round: u32,
}

impl Continuation {
    fn encode(&self) -> String {
        URL_SAFE_NO_PAD.encode(serde_json::to_vec(self).unwrap_or_default())
    }

    fn decode(state: &Value) -> Option<Self> {
        let continuation: Self =
            serde_json::from_slice(&URL_SAFE_NO_PAD.decode(state.as_str()?).ok()?).ok()?;
        continuation.awaited.is_within_limits().then_some(continuation)
    }
}

pub struct BlockedCall {
    gated: Rc<GatedRequest>,
    call: Box<StreamingCall>,
    to: Addressee,
    progress_token: Option<Value>,
    /// When time runs out, the client is told to call again as this round, in place of `pending`.
    next_round: Option<u32>,
}

pub async fn call_tool(
    gated: &Rc<GatedRequest>,
    to: Addressee,
    mut request: Request,
) -> Result<Handled> {
    let name = request.params.get("name").and_then(Value::as_str).unwrap_or_default();
    let Some(tool) = Tool::named(name) else {
        return Ok(Handled::Error(
            to.id,
            RpcError::invalid_params(format!("There is no tool \"{name:.80}\".")),
        ));
    };
    let state =
        request.params.get("requestState").filter(|state| request.modern && !state.is_null());
    let continuation = match state.map(Continuation::decode) {
        Some(None) => {
            return Ok(Handled::Error(
                to.id,
                RpcError::invalid_params("`requestState` is not one of this server's."),
            ));
        }
        decoded => decoded.flatten(),
    };
    let round = continuation.as_ref().map_or(0, |continuation| continuation.round);
    let client = client_of(gated, &request);
    let known_seconds =
        client.as_ref().and_then(|client| client.budget_seconds(request.progress_token.is_some()));
    let transport = CallTransport {
        client,
        cancel_key: cancel_key(gated, &to.id).filter(|_| !request.modern),
        budget_ms: known_seconds
            .map_or(gated.context.budgets().unknown_client_wait_ms, |seconds| seconds * 1000),
        takes_tasks: request.declares_tasks,
    };
    gated.route.set(if continuation.is_some() { Route::WaitForReply } else { tool.route() });
    let invocation = async {
        tools::check_need(gated, tool).await?;
        let call = match continuation {
            Some(continuation) => ToolCall::resume(continuation.awaited),
            None => ToolCall::decode(tool, request.params.remove("arguments").unwrap_or_default())?,
        };
        tools::invoke(gated, call, transport).await
    };
    let result = match invocation.await {
        Ok(Invocation::Done(output)) => to.complete(tool_result(gated, output).await),
        Ok(Invocation::Task(accepted)) => tasks::created(gated, &to, &accepted),
        Ok(Invocation::Streaming(call)) => {
            let is_retried =
                request.modern && known_seconds.is_none() && round < CONTINUATION_ROUNDS_MAX;
            let (gated, progress_token) = (Rc::clone(gated), request.progress_token);
            let next_round = is_retried.then(|| round + 1);
            let blocked = BlockedCall { gated, call, to, progress_token, next_round };
            return Ok(Handled::Blocked(Box::new(blocked)));
        }
        // A client acts on these itself, by their HTTP status.
        Err(problem @ Problem { code: Code::Unauthorized | Code::Forbidden, .. }) => {
            return Err(problem);
        }
        Err(problem) => to.complete(tool_error(gated, problem)),
    };
    Ok(Handled::Messages(vec![result]))
}

fn client_of(gated: &GatedRequest, request: &Request) -> Option<Client> {
    let header = |name| gated.context.request.header(name);
    let stated = if request.modern {
        request.client.clone()
    } else {
        header(SESSION_HEADER).and_then(|id| Session::client(&id))
    };
    stated.or_else(|| Client::from_user_agent(&header("user-agent")?))
}

fn progress_notification(token: &Value, progress: u32) -> String {
    json!({
        "jsonrpc": "2.0",
        "method": "notifications/progress",
        "params": { "progressToken": token, "progress": progress, "message": WAITING_MESSAGE },
    })
    .to_string()
}

impl BlockedCall {
    pub async fn deliver(self: Box<Self>, stream: Rc<Stream>, framing: Framing) {
        let Self { gated, call, to, progress_token, next_round } = *self;
        let keep_alive = |count: u32| match (framing, &progress_token) {
            (Framing::Json, _) => " ".into(),
            (Framing::Events, None) => ": waiting\n\n".into(),
            (Framing::Events, Some(token)) => framing.frame(&progress_notification(token, count)),
        };
        let encode = async |ending| {
            framing.frame(&match (ending, next_round) {
                (Ending::Result { unfinished: Some(awaited), .. }, Some(round)) => to.result(
                    ResultType::InputRequired,
                    json!({ "requestState": Continuation { awaited, round }.encode() }),
                ),
                (Ending::Result { output, .. }, _) => {
                    to.complete(tool_result(&gated, output).await)
                }
                (Ending::Refused(problem), _) => to.complete(tool_error(&gated, problem)),
            })
        };
        call.deliver(stream, keep_alive, encode).await;
    }
}
