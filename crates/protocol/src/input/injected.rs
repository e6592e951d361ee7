//! Keys that a client adds to a tool's arguments by itself. They are known by name, since any other
//! unknown key may hold what the model meant.

use serde_json::{Map, Value};

/// In lower case and without separators, so that `toolCallId` and `tool_call_id` are one.
const BOOKKEEPING_KEYS: &[&str] = &[
    // When to run the call, or what to do after it.
    "waitforprevious",
    "waitforprevioustools",
    "requestheartbeat",
    // The client's name for the call.
    "toolcallid",
    "tooluseid",
    // The message that started an n8n workflow.
    "chatinput",
    // A stand-in, for model APIs that want every tool to take something.
    "randomstring",
];

/// Removes them, unless the tool has an argument of that name.
pub fn remove_injected(arguments: &mut Map<String, Value>, properties: &Map<String, Value>) {
    let is_from_chat = arguments.contains_key("chatInput");
    let is_from_workflow = arguments.contains_key("toolCallId");
    arguments.retain(|key, value| {
        let is_injected = match folded(key).as_str() {
            // For a tool that takes a `session`, this alone is more likely a slip of the model's.
            "sessionid" => is_from_chat || !properties.contains_key("session"),
            "action" => value == "sendMessage",
            "tool" => is_from_workflow,
            name => key == "_meta" || BOOKKEEPING_KEYS.contains(&name),
        };
        properties.contains_key(key) || !is_injected
    });
}

fn folded(key: &str) -> String {
    key.replace(['_', '-'], "").to_ascii_lowercase()
}
