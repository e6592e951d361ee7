//! Each method, by era.

use std::rc::Rc;

use loopback_protocol::{
    INSTRUCTIONS, TOOLS_JSON,
    mcp::{Client, LEGACY, Request, RpcError, Session, TASKS_EXTENSION, supported_versions},
};
use serde_json::{Value, json};

use super::{
    Handled, calls,
    results::{Addressee, members, server_info},
    tasks,
};
use crate::{Result, runtime::bindings::random_uuid, visit::Visit};

/// What we offer changes only with a release, and is the same for everyone.
const CACHE_HINTS: &str = r#""ttlMs":300000,"cacheScope":"public""#;

pub async fn dispatch(visit: &Rc<Visit>, request: Request) -> Result<Handled> {
    let to = Addressee { id: request.id.clone(), modern: request.modern };
    let result = match (request.method.as_str(), request.modern) {
        ("tools/call", _) => return calls::call_tool(visit, to, request).await,
        ("tasks/get" | "tasks/update" | "tasks/cancel", true) => {
            return tasks::serve(visit, to, &request).await;
        }
        ("initialize", false) => return Ok(initialize(&to, &request)),
        ("subscriptions/listen", true) => return Ok(decline_subscription(&to)),
        ("ping", false) => String::new(),
        ("server/discover", true) => {
            let offer = json!({ "supportedVersions": supported_versions(), "capabilities": capabilities(), "instructions": INSTRUCTIONS });
            format!("{},{CACHE_HINTS}", members(&offer))
        }
        ("tools/list", modern) => {
            // The stored list is indented, and an event's data must be one line.
            let tools: String = TOOLS_JSON.lines().map(str::trim_start).collect();
            if modern {
                format!(r#""tools":{tools},{CACHE_HINTS}"#)
            } else {
                format!(r#""tools":{tools}"#)
            }
        }
        (method, modern) => {
            return Ok(Handled::Error(to.id, RpcError::unknown_method(method, modern)));
        }
    };
    Ok(Handled::Messages(vec![to.complete(&result)]))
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
        "serverInfo": server_info(),
        "instructions": INSTRUCTIONS,
    });
    let client = request.params.get("clientInfo").and_then(Client::from_info);
    Handled::Session(to.complete(&members(&result)), Session::id(client.as_ref(), &random_uuid()))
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
