//! Copilot CLI: a file of hooks, whose input does not name its event.

use anyhow::Result;
use serde_json::{Map, json};

use super::{
    Adapter, Conversations, HookCommand, INSTRUCTIONS, PROMPT_TIMEOUT_SECONDS, Part, Prompts,
    QUICK_TIMEOUT_SECONDS, Waking,
};
use crate::clients::folder;

pub static ADAPTER: Adapter = Adapter {
    name: "copilot",
    mcp_name: "copilot-cli",
    conversations: Conversations::NamedAtStart { variable: "COPILOT_AGENT_SESSION_ID" },
    prompts: Prompts::WhileAwayOncePrompted,
    waking: Waking::Impossible,
    has_flat_output: true,
    mail_events: &["postToolUse", "agentStop"],
    parts,
    plans: Some(|| Ok(folder("COPILOT_HOME", ".copilot")?.join("session-state/*/plan.md"))),
    advice: Some(
        "Start it as `copilot --allow-tool loopback`, so that asking needs no permission.",
    ),
};

fn parts(command: &HookCommand) -> Result<Vec<Part>> {
    let (home, command) = (folder("COPILOT_HOME", ".copilot")?, command.for_shell()?);
    let events = [
        ("userPromptSubmitted", QUICK_TIMEOUT_SECONDS),
        ("permissionRequest", PROMPT_TIMEOUT_SECONDS),
        ("notification", QUICK_TIMEOUT_SECONDS),
        ("postToolUse", QUICK_TIMEOUT_SECONDS),
        ("agentStop", QUICK_TIMEOUT_SECONDS),
        ("sessionEnd", QUICK_TIMEOUT_SECONDS),
    ];
    let hooks = Map::from_iter(events.map(|(event, timeout)| {
        let bash = format!("{command} --event {event}");
        (event.to_owned(), json!([{ "type": "command", "bash": bash, "timeoutSec": timeout }]))
    }));
    Ok(vec![
        Part::Hooks {
            path: home.join("hooks/loopback.json"),
            text: format!("{:#}\n", json!({ "version": 1, "hooks": hooks })),
        },
        Part::Instructions {
            path: home.join("instructions/loopback.instructions.md"),
            text: format!("---\napplyTo: \"**\"\n---\n\n{INSTRUCTIONS}"),
        },
    ])
}
