//! Which of a client's conversations a request belongs to.

use loopback_protocol::mcp::Client;
use serde_json::Value;

use super::text_at;
use crate::home::setting;

/// Whether the bridge knows its conversation before the first tool call.
pub fn is_whole_process(client: &Client) -> bool {
    id_pointer(client).is_none()
}

/// The client's own id, where it gives one.
pub fn id_of(client: &Client, message: &Value) -> Option<String> {
    match (id_pointer(client), client.name.as_str()) {
        (Some(pointer), _) => text_at(message, pointer).map(str::to_owned),
        (None, "claude-code") => setting("CLAUDE_CODE_SESSION_ID"),
        (None, name) if name.contains("copilot") => setting("COPILOT_AGENT_SESSION_ID"),
        _ => None,
    }
}

fn id_pointer(client: &Client) -> Option<&'static str> {
    match client.name.as_str() {
        "codex-mcp-client" => Some("/params/_meta/threadId"),
        name if name.starts_with("Visual Studio Code") => {
            Some("/params/_meta/vscode.conversationId")
        }
        _ => None,
    }
}
