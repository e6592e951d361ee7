//! JSON-RPC responses, and the result of a tool.

use base64::{Engine, engine::general_purpose::STANDARD};
use loopback_protocol::{
    ImageType, Problem, VERSION, limits::INLINE_IMAGE_BYTES_MAX, mcp::RpcError,
};
use serde::Serialize;
use serde_json::{Value, value::RawValue};

use super::bookmark::Bookmark;
use crate::{gated_request::GatedRequest, runtime, tools::Output};

pub const SERVER_INFO: ServerInfo = ServerInfo { name: "loopback", version: VERSION };

/// Whom a result goes to.
#[derive(Clone)]
pub struct Addressee {
    pub id: Value,
    pub modern: bool,
}

#[derive(Serialize)]
pub struct ServerInfo {
    name: &'static str,
    version: &'static str,
}

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum ResultType {
    Complete,
    InputRequired,
    Task,
}

#[derive(Serialize)]
pub struct EmptyResult {}

#[derive(Serialize)]
struct Response<'a, T> {
    jsonrpc: &'static str,
    id: &'a Value,
    result: T,
}

/// A result with the members that revision 2026-07-28 adds to every one.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct ModernResult<T> {
    #[serde(flatten)]
    result: T,
    result_type: ResultType,
    #[serde(rename = "_meta")]
    meta: ResultMeta,
}

#[derive(Serialize)]
struct ResultMeta {
    #[serde(rename = "io.modelcontextprotocol/serverInfo")]
    server_info: ServerInfo,
}

impl From<&Bookmark> for Addressee {
    fn from(bookmark: &Bookmark) -> Self {
        Self { id: bookmark.id.clone(), modern: bookmark.modern }
    }
}

impl Addressee {
    pub fn complete(&self, result: impl Serialize) -> String {
        self.result(ResultType::Complete, result)
    }

    /// A whole response. Only a modern one states its `result_type`.
    pub fn result(&self, result_type: ResultType, result: impl Serialize) -> String {
        if !self.modern {
            return self.response(result);
        }
        let meta = ResultMeta { server_info: SERVER_INFO };
        self.response(ModernResult { result, result_type, meta })
    }

    fn response(&self, result: impl Serialize) -> String {
        serde_json::to_string(&Response { jsonrpc: "2.0", id: &self.id, result })
            .unwrap_or_else(|error| RpcError::internal(error.to_string()).to_json(&self.id))
    }
}

#[derive(Serialize)]
#[serde(untagged, rename_all_fields = "camelCase")]
pub enum ToolResult {
    Output { content: Vec<Content>, structured_content: Box<RawValue> },
    Refusal { content: [Content; 1], is_error: bool },
}

impl ToolResult {
    pub const fn refusal(text: String) -> Self {
        Self::Refusal { content: [Content::Text { text }], is_error: true }
    }
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum Content {
    Text { text: String },
    Image { mime_type: ImageType, data: String },
}

/// A tool's text, then as many of its images as fit.
pub async fn tool_result(gated: &GatedRequest, output: Output) -> ToolResult {
    let mut content = vec![Content::Text { text: output.text }];
    let mut room = INLINE_IMAGE_BYTES_MAX;
    for image in output.images {
        let Some(rest) = room.checked_sub(image.size.div_ceil(3) * 4) else { continue };
        // The text has the file's address, so the reply still goes out if its bytes cannot.
        match async { gated.space.files(&gated.context.host.env)?.bytes(&image.id).await }.await {
            Ok(bytes) => content.push(Content::Image {
                mime_type: image.content_type,
                data: STANDARD.encode(bytes),
            }),
            Err(problem) => runtime::log(
                "image.unreadable",
                &[("upload", &image.id), ("detail", &problem.message)],
            ),
        }
        room = rest;
    }
    ToolResult::Output { content, structured_content: output.structured }
}

/// A tool's refusal, which the model reads and can act on.
pub fn tool_error(gated: &GatedRequest, problem: Problem) -> ToolResult {
    ToolResult::refusal(gated.context.disclose(problem).to_string())
}
