//! A hook's input, in any client's spelling.

use std::path::PathBuf;

use serde::Deserialize;
use serde_json::Value;

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Event {
    pub hook_event_name: String,
    #[serde(alias = "sessionId")]
    pub session_id: String,
    pub cwd: PathBuf,
    #[serde(alias = "agentId")]
    pub agent_id: Option<String>,
    #[serde(alias = "agentType")]
    pub agent_type: Option<String>,
    #[serde(alias = "toolName")]
    pub tool_name: String,
    #[serde(alias = "toolInput")]
    pub tool_input: Value,
    pub permission_suggestions: Option<Vec<Value>>,
    pub(super) notification_type: String,
    #[serde(alias = "prompt_response")]
    pub(super) last_assistant_message: Option<String>,
    /// Copilot CLI's, which gives its last words nowhere else.
    #[serde(rename = "transcriptPath")]
    pub(super) transcript_path: Option<PathBuf>,
    pub(super) was_delivered: Option<bool>,
}

impl Event {
    pub fn parse(text: &str) -> serde_json::Result<Self> {
        let mut fields: serde_json::Map<String, Value> = serde_json::from_str(text)?;
        fields.retain(|_, value| !value.is_null());
        // Copilot CLI gives a subagent a session of its own.
        if let Some(parent) = fields.remove("parentAgentId") {
            fields.insert("session_id".into(), parent);
        }
        // An editor that runs Claude Code's hooks may spell it both ways.
        if fields.contains_key("session_id") {
            fields.remove("sessionId");
        }
        serde_json::from_value(fields.into())
    }

    pub fn is_named(&self, name: &str) -> bool {
        self.hook_event_name.eq_ignore_ascii_case(name)
    }
}
