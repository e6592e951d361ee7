//! OpenCode: a plugin that runs the hook with events in Claude Code's shape.

use anyhow::Result;

use super::{Adapter, Conversations, HookCommand, Part, Prompts, Waking};
use crate::clients::folder;

pub static ADAPTER: Adapter = Adapter {
    name: "opencode",
    mcp_name: "opencode",
    conversations: Conversations::NamedInArgument { argument: "loopbackSession" },
    prompts: Prompts::Always,
    waking: Waking::ByPlugin,
    has_flat_output: true,
    // A plugin hears of a turn's end too late to prolong it, and starts another instead.
    mail_events: &["UserPromptSubmit", "PostToolUse"],
    parts,
    plans: Some(|| Ok(folder("XDG_DATA_HOME", ".local/share")?.join("opencode/plans"))),
    advice: None,
};

fn parts(command: &HookCommand) -> Result<Vec<Part>> {
    Ok(vec![Part::Hooks {
        path: folder("XDG_CONFIG_HOME", ".config")?.join("opencode/plugins/loopback.ts"),
        text: command.in_plugin(include_str!("../../plugins/opencode.ts")),
    }])
}
