//! Claude Code: hooks in its settings, and a plugin that starts turns and keeps waits in the foreground.

use anyhow::Result;
use serde_json::{Value, json};

use super::{
    Adapter, Conversations, HookCommand, INSTRUCTIONS, PROMPT_TIMEOUT_SECONDS, Part, Prompts,
    QUICK_TIMEOUT_SECONDS, Waking,
};
use crate::clients::{CLAUDE_CODE, claude_settings_path};

pub static ADAPTER: Adapter = Adapter {
    name: CLAUDE_CODE,
    mcp_name: "claude-code",
    conversations: Conversations::InTurn { variable: Some("CLAUDE_CODE_SESSION_ID") },
    prompts: Prompts::Always,
    waking: Waking::ByPlugin,
    has_flat_output: false,
    mail_events: &["UserPromptSubmit", "PostToolUse", "PostToolUseFailure", "Stop"],
    parts,
    plans: Some(|| Ok(claude_settings_path()?.with_file_name("plans"))),
    advice: None,
};

pub fn handlers(command: &HookCommand) -> Result<Vec<(&'static str, Value)>> {
    let quick = command.handler(QUICK_TIMEOUT_SECONDS)?;
    let events = [
        "SessionStart",
        "UserPromptSubmit",
        "PostToolUse",
        "PostToolUseFailure",
        "Stop",
        "StopFailure",
        "SubagentStop",
        "SessionEnd",
    ];
    let prompt = ("PermissionRequest", command.handler(PROMPT_TIMEOUT_SECONDS)?);
    Ok([prompt].into_iter().chain(events.map(|event| (event, quick.clone()))).collect())
}

fn parts(command: &HookCommand) -> Result<Vec<Part>> {
    let settings = claude_settings_path()?;
    // A plugin in this folder is loaded without a marketplace.
    let plugin = settings.with_file_name("skills/loopback-wake");
    let manifest = json!({
        "name": "loopback-wake",
        "description": "Starts a turn when you write to an idle agent in Loopback, and keeps it waiting for your answers",
    });
    let in_plugin = |path, text| Part::Hooks { path: plugin.join(path), text };
    Ok(vec![
        Part::SharedHooks { path: settings.clone(), handlers: handlers(command)? },
        in_plugin("hooks/wake.ts", command.in_plugin(include_str!("../../plugins/claude-code.ts"))),
        in_plugin("hooks/hooks.json", format!("{:#}\n", json!({ "modules": ["./wake.ts"] }))),
        in_plugin(".claude-plugin/plugin.json", format!("{manifest:#}\n")),
        Part::Instructions {
            path: settings.with_file_name("rules/loopback.md"),
            text: INSTRUCTIONS.into(),
        },
    ])
}
