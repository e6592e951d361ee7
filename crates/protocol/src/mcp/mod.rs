//! The MCP envelope, for four revisions on one endpoint.
//!
//! "Legacy" is the three revisions that open with `initialize`; "modern" is 2026-07-28, where every
//! request says who is calling.

mod client;
mod error;

use base64::{Engine, engine::general_purpose::STANDARD};
use serde_json::{Map, Value, json};

pub use client::{Client, Session};
pub use error::RpcError;

pub const MODERN: &str = "2026-07-28";
/// Newest first.
pub const LEGACY: [&str; 3] = ["2025-11-25", "2025-06-18", "2025-03-26"];
pub const TASKS_EXTENSION: &str = "io.modelcontextprotocol/tasks";
/// What a client may show while a call or a task waits.
pub const WAITING_MESSAGE: &str = "Waiting for the person's reply";
const BATCH_MESSAGES_MAX: usize = 32;

const META_VERSION: &str = "io.modelcontextprotocol/protocolVersion";
const META_CAPABILITIES: &str = "io.modelcontextprotocol/clientCapabilities";
const META_CLIENT: &str = "io.modelcontextprotocol/clientInfo";

/// The request headers that take part in the protocol.
#[derive(Clone, Debug, Default)]
pub struct Headers {
    pub protocol_version: Option<String>,
    pub method: Option<String>,
    pub name: Option<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Message {
    Request(Request),
    /// A legacy `notifications/cancelled`, with the id of the request.
    Cancelled(Value),
    /// Any other notification, or a response: accepted and dropped.
    Ignored,
    /// A request that cannot be served, with its id if that was readable.
    Invalid(Value, RpcError),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Request {
    pub id: Value,
    pub method: String,
    /// Without `_meta`.
    pub params: Map<String, Value>,
    pub modern: bool,
    /// Only a modern request names its client.
    pub client: Option<Client>,
    pub declares_tasks: bool,
    pub progress_token: Option<Value>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Body {
    Single(Message),
    Batch(Vec<Message>),
}

/// Reads a POST to the endpoint.
pub fn parse(body: &[u8], headers: &Headers) -> Body {
    let refuse = |error| Body::Single(Message::Invalid(Value::Null, error));
    match crate::input::parse(body) {
        Err(problem) => refuse(RpcError::unparsable(problem.message)),
        Ok(Value::Array(batch)) => {
            let allowed =
                headers.protocol_version.as_deref().is_none_or(|version| version == "2025-03-26");
            if !allowed {
                return refuse(RpcError::invalid_request("Only revision 2025-03-26 has batches."));
            }
            if !(1..=BATCH_MESSAGES_MAX).contains(&batch.len()) {
                return refuse(RpcError::invalid_request(format!(
                    "A batch holds 1 to {BATCH_MESSAGES_MAX} messages."
                )));
            }
            Body::Batch(batch.into_iter().map(|value| batched(message(value, headers))).collect())
        }
        Ok(value) => Body::Single(message(value, headers)),
    }
}

fn batched(message: Message) -> Message {
    match message {
        Message::Request(request) if request.method == "initialize" => Message::Invalid(
            request.id,
            RpcError::invalid_request("`initialize` cannot be batched."),
        ),
        other => other,
    }
}

fn message(value: Value, headers: &Headers) -> Message {
    let invalid = |id, why| Message::Invalid(id, RpcError::invalid_request(why));
    let Value::Object(mut fields) = value else {
        return invalid(Value::Null, "A message is a JSON object.");
    };
    let id = fields.remove("id");
    let readable_id = id.clone().filter(|id| id.is_string() || id.is_number()).unwrap_or_default();
    if fields.get("jsonrpc").is_none_or(|version| version != "2.0") {
        return invalid(readable_id, "`jsonrpc` must be \"2.0\".");
    }
    let Some(Value::String(method)) = fields.remove("method") else {
        let is_response = fields.contains_key("result") || fields.contains_key("error");
        return if is_response {
            Message::Ignored
        } else {
            invalid(readable_id, "`method` must be a string.")
        };
    };
    let mut params = match fields.remove("params") {
        Some(Value::Object(params)) => params,
        None | Some(Value::Null) => Map::new(),
        Some(_) => return invalid(readable_id, "`params` must be an object."),
    };
    match id {
        None if method == "notifications/cancelled" => {
            params.remove("requestId").map_or(Message::Ignored, Message::Cancelled)
        }
        None => Message::Ignored,
        Some(_) if readable_id.is_null() => {
            invalid(readable_id, "`id` must be a string or a number.")
        }
        Some(id) => match request(id, method, params, headers) {
            Ok(request) => Message::Request(request),
            Err(error) => Message::Invalid(readable_id, error),
        },
    }
}

fn request(
    id: Value,
    method: String,
    mut params: Map<String, Value>,
    headers: &Headers,
) -> Result<Request, RpcError> {
    let meta = params.remove("_meta").unwrap_or_default();
    let progress_token =
        meta.get("progressToken").filter(|token| token.is_string() || token.is_number()).cloned();
    let mut request = Request {
        id,
        method,
        params,
        modern: false,
        client: None,
        declares_tasks: false,
        progress_token,
    };
    let (stated, header) = (meta.get(META_VERSION), headers.protocol_version.as_deref());
    if stated.is_none() && header.is_none_or(|version| LEGACY.contains(&version)) {
        return Ok(request);
    }

    let capabilities = meta.get(META_CAPABILITIES).filter(|capabilities| capabilities.is_object());
    let (Some(version), Some(capabilities)) = (stated.and_then(Value::as_str), capabilities) else {
        return Err(RpcError::incomplete_meta(format!(
            "`params._meta` needs {META_VERSION} and {META_CAPABILITIES}."
        )));
    };
    if header != Some(version) {
        return Err(RpcError::header_mismatch("MCP-Protocol-Version"));
    }
    if version != MODERN {
        return Err(RpcError::unsupported_version(
            json!({ "supported": supported_versions(), "requested": version }),
        ));
    }
    check_headers(&request, headers)?;
    request.modern = true;
    request.client = meta.get(META_CLIENT).and_then(Client::from_info);
    request.declares_tasks = capabilities
        .get("extensions")
        .and_then(|all| all.get(TASKS_EXTENSION))
        .is_some_and(Value::is_object);
    Ok(request)
}

pub fn supported_versions() -> Vec<&'static str> {
    [MODERN].into_iter().chain(LEGACY).collect()
}

/// The headers that let a proxy route a modern request must say what its body says.
fn check_headers(request: &Request, headers: &Headers) -> Result<(), RpcError> {
    if headers.method.as_ref() != Some(&request.method) {
        return Err(RpcError::header_mismatch("Mcp-Method"));
    }
    let key = match request.method.as_str() {
        "tools/call" => "name",
        "tasks/get" | "tasks/update" | "tasks/cancel" => "taskId",
        _ => return Ok(()),
    };
    let sent = headers.name.as_deref().and_then(|name| {
        match name.strip_prefix("=?base64?").and_then(|rest| rest.strip_suffix("?=")) {
            Some(encoded) => STANDARD.decode(encoded).ok(),
            None => Some(name.into()),
        }
    });
    match request.params.get(key).and_then(Value::as_str) {
        Some(name) if sent.as_deref() != Some(name.as_bytes()) => {
            Err(RpcError::header_mismatch("Mcp-Name"))
        }
        _ => Ok(()),
    }
}
