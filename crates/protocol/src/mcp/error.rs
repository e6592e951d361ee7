use serde::Serialize;
use serde_json::{Value, json};
use serde_with::skip_serializing_none;

use super::TASKS_EXTENSION;

/// A JSON-RPC error, with the HTTP status that carries it.
#[skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct RpcError {
    pub code: i32,
    pub message: String,
    pub data: Option<Value>,
    #[serde(skip)]
    pub status: u16,
}

impl RpcError {
    fn new(status: u16, code: i32, message: impl Into<String>) -> Self {
        Self { code, message: message.into(), data: None, status }
    }

    pub fn unparsable(message: String) -> Self {
        Self::new(400, -32700, message)
    }

    pub fn invalid_request(message: impl Into<String>) -> Self {
        Self::new(400, -32600, message)
    }

    /// To a legacy client, a 404 would mean that its session is gone.
    pub fn unknown_method(method: &str, modern: bool) -> Self {
        Self::new(
            if modern { 404 } else { 200 },
            -32601,
            format!("There is no method {method:.80}."),
        )
    }

    pub fn invalid_params(message: impl Into<String>) -> Self {
        Self::new(200, -32602, message)
    }

    pub fn incomplete_meta(message: String) -> Self {
        Self::new(400, -32602, message)
    }

    pub fn internal(message: String) -> Self {
        Self::new(200, -32603, message)
    }

    /// MCP has no code for this, and wants a server's own codes outside JSON-RPC's reserved range.
    pub fn rate_limited(message: String) -> Self {
        Self::new(429, 429, message)
    }

    pub fn header_mismatch(header: &str) -> Self {
        Self::new(400, -32020, format!("The header {header} is missing, or differs from the body."))
    }

    pub fn tasks_undeclared() -> Self {
        let data = json!({ "requiredCapabilities": { "extensions": { TASKS_EXTENSION: {} } } });
        Self { data: Some(data), ..Self::new(400, -32021, "This needs the tasks extension.") }
    }

    pub fn unsupported_version(data: Value) -> Self {
        Self {
            data: Some(data),
            ..Self::new(400, -32022, "That protocol version is not supported.")
        }
    }

    /// The whole response. A null `id` is left out: unlike JSON-RPC, no revision of MCP allows one.
    pub fn to_json(&self, id: &Value) -> String {
        match id {
            Value::Null => json!({ "jsonrpc": "2.0", "error": self }),
            id => json!({ "jsonrpc": "2.0", "id": id, "error": self }),
        }
        .to_string()
    }
}
