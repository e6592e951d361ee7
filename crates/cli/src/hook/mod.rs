//! Claude Code's hook: what it would ask at the terminal goes to the inbox too, and the first answer wins.
//!
//! Only a person's decision produces output. Everything else, every failure included, is silence, which Claude Code
//! takes as no opinion.

pub mod install;
mod pane_context;
mod pending;
mod replies;
mod request;

use std::path::PathBuf;

use anyhow::Result;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::clients::CLAUDE_TOOLS_RULE;
use crate::credentials;
use crate::home::Home;
use crate::target::Target;
use pending::PendingPrompt;
use request::{Decision, PromptRequest};

pub const TOKEN_NAME: &str = "claude-code-hook";
/// How long Claude Code lets the hook wait, and so how long its asks stay open.
const TIMEOUT_SECONDS: u32 = 86_400;

#[derive(Deserialize)]
pub struct Event {
    hook_event_name: String,
    #[serde(default)]
    session_id: String,
    #[serde(default)]
    cwd: PathBuf,
    agent_id: Option<String>,
    agent_type: Option<String>,
    #[serde(default)]
    tool_name: String,
    #[serde(default)]
    tool_input: Value,
    permission_suggestions: Option<Vec<Value>>,
}

/// What to print for `event`, if anything.
pub fn handle(home: &Home, event: &Event) -> Result<Option<Value>> {
    let name = event.hook_event_name.as_str();
    let output = match name {
        "PermissionRequest" => decide(home, event)?.map(|decision| match decision {
            Decision::Allow { input, permissions } => {
                let mut decision = serde_json::Map::from_iter([("behavior".to_owned(), "allow".into())]);
                decision.extend(input.map(|input| ("updatedInput".to_owned(), input)));
                decision.extend(permissions.map(|permissions| ("updatedPermissions".to_owned(), permissions.into())));
                json!({ "hookEventName": name, "decision": decision })
            }
            Decision::Deny(message) => json!({ "hookEventName": name, "decision": { "behavior": "deny", "message": message } }),
        }),
        "UserPromptSubmit" => {
            pending::end_prompts_of_turn(home, event);
            pane_context::describe(target(home)?)?.map(|context| json!({ "hookEventName": name, "additionalContext": context }))
        }
        "PostToolUse" | "PostToolUseFailure" => {
            pending::end_prompts_of_tool(home, event);
            None
        }
        "Stop" | "SubagentStop" => {
            pending::end_prompts_of_turn(home, event);
            None
        }
        "SessionEnd" => {
            pending::end_prompts_of_session(home, event);
            None
        }
        _ => None,
    };
    Ok(output.map(|output| json!({ "hookSpecificOutput": output })))
}

fn decide(home: &Home, event: &Event) -> Result<Option<Decision>> {
    if event.tool_name.is_empty() || event.tool_name.starts_with(&format!("{CLAUDE_TOOLS_RULE}__"))
    {
        return Ok(None);
    }
    let request = PromptRequest::of(event)?;
    let pending = PendingPrompt::begin(home, event)?;
    let replies = pending.ask(&target(home)?, request.unsent_asks()?)?;
    Ok(replies.and_then(|replies| request.decision(&replies)))
}

fn target(home: &Home) -> Result<Target> {
    credentials::target(home, TOKEN_NAME)?.map_or_else(|| Target::from_environment(home), Ok)
}
