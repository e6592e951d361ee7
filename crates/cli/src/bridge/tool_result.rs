//! A tool's outcome as the client gets it.

use anyhow::Result;
use base64::prelude::{BASE64_STANDARD, Engine};
use loopback_protocol::limits::{IMAGE_BYTES_MAX, INLINE_IMAGE_BYTES_MAX};
use loopback_protocol::mcp::Request;
use loopback_protocol::{Problem, StoredImage, ToolOutput, VERSION};
use serde_json::{Value, json};
use ureq::http::Method;

use super::agent::Agent;
use crate::api::encoded;
use crate::terminal;

/// With `next_round`, a call that is still pending has the client call again by itself.
pub fn response(
    request: &Request,
    outcome: Result<ToolOutput, Problem>,
    images: Vec<Value>,
    next_round: Option<u32>,
) -> Value {
    let text = |text: String| json!({ "type": "text", "text": text });
    let (result_type, mut result) = match outcome {
        Err(problem) => {
            ("complete", json!({ "content": [text(problem.to_string())], "isError": true }))
        }
        Ok(output)
            if next_round.is_some()
                && output.result.is_none()
                && !output.structured.contains_key("messages") =>
        {
            let ids = output
                .structured
                .get("remaining")
                .cloned()
                .unwrap_or_else(|| json!([output.structured.get("askId")]));
            let state = json!({ "askIds": ids, "round": next_round });
            ("input_required", json!({ "requestState": state.to_string() }))
        }
        Ok(output) => {
            let content: Vec<_> = [text(output.text)].into_iter().chain(images).collect();
            ("complete", json!({ "content": content, "structuredContent": output.structured }))
        }
    };
    if let Some(fields) = result.as_object_mut().filter(|_| request.modern) {
        let server = json!({ "io.modelcontextprotocol/serverInfo": { "name": "loopback", "version": VERSION } });
        fields.extend([("resultType".into(), result_type.into()), ("_meta".into(), server)]);
    }
    json!({ "jsonrpc": "2.0", "id": request.id, "result": result })
}

/// As many as fit. The text has each one's address, so a result still goes out if their bytes cannot.
pub fn inline_images(agent: &Agent, images: &[StoredImage]) -> Vec<Value> {
    let fetch = |image: &StoredImage| -> Result<Value> {
        let api = agent.target.running_api()?.with_short_timeout();
        let mut response =
            api.send(api.route(Method::GET, &format!("/files/{}", encoded(&image.id))), ())?;
        let bytes = response.body_mut().with_config().limit(IMAGE_BYTES_MAX + 1).read_to_vec()?;
        Ok(
            json!({ "type": "image", "mimeType": image.content_type, "data": BASE64_STANDARD.encode(bytes) }),
        )
    };
    let mut room = INLINE_IMAGE_BYTES_MAX;
    let fitting = images.iter().filter(|image| {
        room.checked_sub(image.size.div_ceil(3) * 4).map(|rest| room = rest).is_some()
    });
    fitting
        .filter_map(|image| {
            fetch(image).map_err(|error| terminal::note(format_args!("{error:#}"))).ok()
        })
        .collect()
}
