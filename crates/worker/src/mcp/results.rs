//! JSON-RPC results. They are joined from parts that are JSON already, so nothing is parsed again.

use base64::{Engine, engine::general_purpose::STANDARD};
use loopback_protocol::{Problem, VERSION, limits::INLINE_IMAGE_BYTES_MAX};
use serde_json::{Value, json};

use crate::{runtime, tools::Output, visit::Visit};

/// Whom a result goes to.
#[derive(Clone)]
pub struct Addressee {
    pub id: Value,
    pub modern: bool,
}

pub fn server_info() -> Value {
    json!({ "name": "loopback", "version": VERSION })
}

/// The members of a JSON object, without its braces.
pub fn members(object: &Value) -> String {
    let json = object.to_string();
    json.get(1..json.len().saturating_sub(1)).unwrap_or_default().into()
}

impl Addressee {
    pub fn complete(&self, members: &str) -> String {
        self.result("complete", members)
    }

    /// A whole response. Only a modern one has `result_type`.
    pub fn result(&self, result_type: &str, members: &str) -> String {
        let id = &self.id;
        if !self.modern {
            return format!(r#"{{"jsonrpc":"2.0","id":{id},"result":{{{members}}}}}"#);
        }
        let comma = if members.is_empty() { "" } else { "," };
        format!(
            r#"{{"jsonrpc":"2.0","id":{id},"result":{{{members}{comma}"resultType":"{result_type}","_meta":{{"io.modelcontextprotocol/serverInfo":{{"name":"loopback","version":"{VERSION}"}}}}}}}}"#
        )
    }
}

/// The members of a tool's result: its text, then as many of its images as fit.
pub async fn tool_result(visit: &Visit, output: Output) -> String {
    let mut content = vec![json!({ "type": "text", "text": output.text })];
    let mut room = INLINE_IMAGE_BYTES_MAX;
    for image in output.images {
        let Some(rest) = room.checked_sub(image.size.div_ceil(3) * 4) else { continue };
        // The text has the file's address, so the reply still goes out if its bytes cannot.
        match async { visit.link.files(&visit.edge.host.env)?.bytes(&image.id).await }.await {
            Ok(bytes) => content.push(json!({ "type": "image", "mimeType": image.content_type, "data": STANDARD.encode(bytes) })),
            Err(problem) => runtime::log("image.unreadable", &[("upload", &image.id), ("detail", &problem.message)]),
        }
        room = rest;
    }
    format!(r#""content":{},"structuredContent":{}"#, Value::Array(content), output.structured)
}

/// The members of a tool's refusal, which the model reads and can act on.
pub fn tool_error(visit: &Visit, problem: Problem) -> String {
    let text = visit.edge.disclose(problem).to_string();
    members(&json!({ "content": [{ "type": "text", "text": text }], "isError": true }))
}
