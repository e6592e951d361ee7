//! Codex. One daemon is the parent of every conversation's bridge, and tells none of them which is its own. So the
//! hook that begins a turn is a call to the bridge, which only that conversation's bridge can get.

use std::fs;
use std::os::unix::process::parent_id;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::Result;
use serde_json::json;

use super::{
    Adapter, Conversations, HookCommand, PROMPT_TIMEOUT_SECONDS, Part, Prompts,
    QUICK_TIMEOUT_SECONDS, Waking,
};
use crate::clients::{SERVER_NAME, folder};

/// The bridge answers it, and lists it to no model.
pub const HOOK_TOOL: &str = "loopback_turn_began";
/// The most that Codex gives a hook that holds up an exit or an interruption.
const PARTING_TIMEOUT_SECONDS: u32 = 3;
/// In tokens. Beyond it Codex moves a hook's output into a file.
const CONTEXT_LIMIT: u32 = 10_000;
/// Arguments are public, so the message itself comes by the hook of the turn that this starts.
const WAKING_PROMPT: &str = "I have written to you through Loopback. Read what its hook has added to this turn, \
     and act on it. If it has added nothing, you have had it already.";

pub static ADAPTER: Adapter = Adapter {
    name: "codex",
    mcp_name: "codex-mcp-client",
    conversations: Conversations::NamedInCall { pointer: "/params/_meta/threadId" },
    prompts: Prompts::WhileAway,
    waking: Waking::ByCodexQueue,
    has_flat_output: false,
    mail_events: &["PostToolUse", "Stop"],
    parts,
    plans: None,
    advice: Some("Codex will ask you to review the new hooks. They run only once you trust them."),
};

fn parts(command: &HookCommand) -> Result<Vec<Part>> {
    let turn_began = json!({
        "type": "mcp_tool",
        "server": SERVER_NAME,
        "tool": HOOK_TOOL,
        "input": { "sessionId": "${session_id}" },
        "timeout": QUICK_TIMEOUT_SECONDS,
        "additionalContextLimit": CONTEXT_LIMIT,
    });
    let mut tool_finished = command.handler(QUICK_TIMEOUT_SECONDS)?;
    crate::clients::merge(&mut tool_finished, json!({ "additionalContextLimit": CONTEXT_LIMIT }));
    let handlers = vec![
        ("UserPromptSubmit", turn_began),
        ("PermissionRequest", command.handler(PROMPT_TIMEOUT_SECONDS)?),
        ("PostToolUse", tool_finished),
        ("Stop", command.handler(QUICK_TIMEOUT_SECONDS)?),
        ("SubagentStop", command.handler(QUICK_TIMEOUT_SECONDS)?),
        ("Interrupt", command.handler(PARTING_TIMEOUT_SECONDS)?),
        ("SessionEnd", command.handler(PARTING_TIMEOUT_SECONDS)?),
    ];
    Ok(vec![Part::SharedHooks {
        path: folder("CODEX_HOME", ".codex")?.join("hooks.json"),
        handlers,
    }])
}

/// Whether the Codex that runs this bridge takes queued prompts. `codex exec` ends with its one turn.
pub fn has_queue() -> bool {
    let arguments = fs::read(format!("/proc/{}/cmdline", parent_id())).unwrap_or_default();
    let is_one_turn = arguments.split(|byte| *byte == 0).any(|word| matches!(word, b"exec" | b"e"));
    !is_one_turn && succeeds(queue().arg("--help"))
}

/// Says whether Codex took the prompt.
pub fn start_turn(thread: &str, codex_home: Option<&Path>) -> bool {
    succeeds(
        queue()
            .args([&format!("--thread={thread}"), "--message", WAKING_PROMPT])
            .envs(codex_home.map(|home| ("CODEX_HOME", home))),
    )
}

/// The daemon's own program where it can be told, since its `PATH` may have another version or none.
fn queue() -> Command {
    let parent = fs::read_link(format!("/proc/{}/exe", parent_id())).ok();
    let program = parent.filter(|path| path.ends_with("codex"));
    let mut command = Command::new(program.unwrap_or_else(|| PathBuf::from("codex")));
    command.arg("queue").stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    command
}

fn succeeds(command: &mut Command) -> bool {
    command.status().is_ok_and(|status| status.success())
}
