//! `tools/call`.

use std::rc::Rc;

use base64::{Engine, engine::general_purpose::URL_SAFE_NO_PAD};
use loopback_domain::Error;
use loopback_protocol::{
    Code, Need, Problem, Route, Tool,
    limits::{CONTINUATION_ROUNDS_MAX, WAIT_ASKS_MAX},
    mcp::{Client, Request, RpcError, Session},
};
use loopback_space::wait::Following;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{
    Framing, Handled, SESSION_HEADER, cancel_key,
    results::{Addressee, ResultType, WAITING_MESSAGE, tool_error, tool_result},
    tasks,
};
use crate::{
    Result,
    http::Stream,
    tools::{self, Calling, Ending, Invocation, ToolCall, Waiter},
    visit::Visit,
};

/// A `requestState`. It is not signed: a call that carries one makes no move, and the space lets
/// it wait only for what `wait_for_reply` could.
#[derive(Serialize, Deserialize)]
struct Continuation {
    following: Following,
    round: u32,
}

impl Continuation {
    fn encode(&self) -> String {
        URL_SAFE_NO_PAD.encode(serde_json::to_vec(self).unwrap_or_default())
    }

    fn decode(state: &Value) -> Option<Self> {
        let continuation: Self =
            serde_json::from_slice(&URL_SAFE_NO_PAD.decode(state.as_str()?).ok()?).ok()?;
        let Following { asks, listed, .. } = &continuation.following;
        let ids = asks.iter().map(|(id, _)| id).chain(listed.iter().flatten());
        let bounded = ids.clone().count() <= 2 * WAIT_ASKS_MAX
            && ids.map(String::len).all(|length| length <= 36);
        (bounded && (1..=WAIT_ASKS_MAX).contains(&asks.len())).then_some(continuation)
    }
}

pub struct BlockedCall {
    visit: Rc<Visit>,
    waiter: Box<Waiter>,
    to: Addressee,
    progress_token: Option<Value>,
    /// When time runs out, the client is told to call again as this round, in place of `pending`.
    next_round: Option<u32>,
}

pub async fn call_tool(visit: &Rc<Visit>, to: Addressee, mut request: Request) -> Result<Handled> {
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
    let client = client_of(visit, &request);
    let known_seconds =
        client.as_ref().and_then(|client| client.budget_seconds(request.progress_token.is_some()));
    let calling = Calling {
        client,
        cancel_key: cancel_key(visit, &to.id).filter(|_| !request.modern),
        budget_ms: known_seconds
            .map_or(visit.edge.budgets().unknown_client_wait_ms, |seconds| seconds * 1000),
        takes_tasks: request.declares_tasks,
    };
    visit.route.set(if continuation.is_some() { Route::WaitForReply } else { tool.twin() });
    let invocation = async {
        check_need(visit, tool).await?;
        let call = match continuation {
            Some(continuation) => ToolCall::resume(continuation.following),
            None => ToolCall::decode(tool, request.params.remove("arguments").unwrap_or_default())?,
        };
        tools::invoke(visit, call, calling).await
    };
    let result = match invocation.await {
        Ok(Invocation::Done(output)) => to.complete(tool_result(visit, output).await),
        Ok(Invocation::Waiting(waiter)) => match waiter.task() {
            Some(accepted) => tasks::created(visit, &to, accepted),
            None => {
                let goes_round =
                    request.modern && known_seconds.is_none() && round < CONTINUATION_ROUNDS_MAX;
                let (visit, progress_token) = (Rc::clone(visit), request.progress_token);
                let next_round = goes_round.then(|| round + 1);
                return Ok(Handled::Blocked(Box::new(BlockedCall {
                    visit,
                    waiter,
                    to,
                    progress_token,
                    next_round,
                })));
            }
        },
        // A client acts on these itself, by their HTTP status.
        Err(problem @ Problem { code: Code::Unauthorized | Code::Forbidden, .. }) => {
            return Err(problem);
        }
        Err(problem) => to.complete(tool_error(visit, problem)),
    };
    Ok(Handled::Messages(vec![result]))
}

/// Asks who is calling only if the tool needs more than `/mcp` itself does.
async fn check_need(visit: &Visit, tool: Tool) -> Result<()> {
    match tool.need() {
        Need::OneOf(need) if !visit.pass.need.iter().all(|level| need.has(level)) => {
            if visit.access().await?.levels.overlaps(need) {
                Ok(())
            } else {
                Err(Error::Forbidden(need).into())
            }
        }
        _ => Ok(()),
    }
}

fn client_of(visit: &Visit, request: &Request) -> Option<Client> {
    let header = |name| visit.edge.request.header(name);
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
        let Self { visit, waiter, to, progress_token, next_round } = *self;
        let heartbeat = |count: u32| match (framing, &progress_token) {
            (Framing::Json, _) => " ".into(),
            (Framing::Events, None) => ": waiting\n\n".into(),
            (Framing::Events, Some(token)) => framing.frame(&progress_notification(token, count)),
        };
        let encode = async |ending| {
            framing.frame(&match (ending, next_round) {
                (Ending::Result { unfinished: Some(following), .. }, Some(round)) => to.result(
                    ResultType::InputRequired,
                    json!({ "requestState": Continuation { following, round }.encode() }),
                ),
                (Ending::Result { output, .. }, _) => {
                    to.complete(tool_result(&visit, output).await)
                }
                (Ending::Refused(problem), _) => to.complete(tool_error(&visit, problem)),
            })
        };
        waiter.deliver(stream, heartbeat, encode).await;
    }
}
