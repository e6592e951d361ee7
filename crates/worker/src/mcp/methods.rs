//! Each method, by protocol revision.

use std::rc::Rc;

use loopback_protocol::{
    INSTRUCTIONS, Problem, TOOLS_JSON,
    mcp::{Client, LEGACY, Request, RpcError, Session, TASKS_EXTENSION, supported_versions},
};
use serde::Serialize;
use serde_json::{Value, json, value::RawValue};

use super::{
    Handled, calls,
    results::{Addressee, EmptyResult, SERVER_INFO},
    tasks,
};
use crate::{Result, gated_request::GatedRequest, runtime::bindings::random_uuid};

/// What we offer changes only with a release, and is the same for everyone.
const CACHE_TTL_MS: u32 = 300_000;

/// A result that a modern client may cache.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Cacheable<T> {
    #[serde(flatten)]
    result: T,
    ttl_ms: u32,
    cache_scope: &'static str,
}

impl<T> Cacheable<T> {
    const fn new(result: T) -> Self {
        Self { result, ttl_ms: CACHE_TTL_MS, cache_scope: "public" }
    }
}

#[derive(Serialize)]
struct ToolList {
    tools: Box<RawValue>,
}

pub async fn dispatch(gated: &Rc<GatedRequest>, request: Request) -> Result<Handled> {
    let to = Addressee { id: request.id.clone(), modern: request.modern };
    let response = match (request.method.as_str(), request.modern) {
        ("tools/call", _) => return calls::call_tool(gated, to, request).await,
        ("tasks/get" | "tasks/update" | "tasks/cancel", true) => {
            return tasks::serve(gated, to, &request).await;
        }
        ("initialize", false) => return Ok(initialize(&to, &request)),
        ("subscriptions/listen", true) => return Ok(decline_subscription(&to)),
        ("ping", false) => to.complete(EmptyResult {}),
        ("server/discover", true) => to.complete(Cacheable::new(json!({
            "supportedVersions": supported_versions(),
            "capabilities": capabilities(),
            "instructions": INSTRUCTIONS,
        }))),
        ("tools/list", true) => to.complete(Cacheable::new(tool_list()?)),
        ("tools/list", false) => to.complete(tool_list()?),
        (method, modern) => {
            return Ok(Handled::Error(to.id, RpcError::unknown_method(method, modern)));
        }
    };
    Ok(Handled::Messages(vec![response]))
}

fn tool_list() -> Result<ToolList> {
    // The stored list is indented, and an event's data must be one line.
    let one_line = TOOLS_JSON.lines().map(str::trim_start).collect();
    Ok(ToolList { tools: RawValue::from_string(one_line).map_err(Problem::defect)? })
}

fn capabilities() -> Value {
    json!({ "tools": { "listChanged": false }, "extensions": { TASKS_EXTENSION: {} } })
}

fn initialize(to: &Addressee, request: &Request) -> Handled {
    let wanted = request.params.get("protocolVersion").and_then(Value::as_str);
    let [newest, ..] = LEGACY;
    let result = json!({
        "protocolVersion": wanted.filter(|version| LEGACY.contains(version)).unwrap_or(newest),
        "capabilities": capabilities(),
        "serverInfo": SERVER_INFO,
        "instructions": INSTRUCTIONS,
    });
    let client = request.params.get("clientInfo").and_then(Client::from_info);
    Handled::Session(to.complete(result), Session::id(client.as_ref(), &random_uuid()))
}

/// Nothing here ever changes, so the subscription is to nothing and ends at once.
fn decline_subscription(to: &Addressee) -> Handled {
    let meta = json!({ "io.modelcontextprotocol/subscriptionId": to.id });
    let acknowledged = json!({
        "jsonrpc": "2.0",
        "method": "notifications/subscriptions/acknowledged",
        "params": { "notifications": {}, "_meta": meta },
    });
    let ended = json!({ "jsonrpc": "2.0", "id": to.id, "result": { "resultType": "complete", "_meta": meta } });
    Handled::Messages(vec![acknowledged.to_string(), ended.to_string()])
}
