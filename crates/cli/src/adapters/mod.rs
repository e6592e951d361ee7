//! What is particular to each terminal client: how its conversations are known, what its hooks can do, and which
//! files `loopback connect` gives it.

pub mod claude_code;
pub mod codex;
mod copilot;
pub mod gemini;
mod installation;
mod opencode;
pub mod shared_hooks;

use std::path::PathBuf;

use anyhow::Result;

pub use installation::{HookCommand, Installation, Part};

/// How long a client lets a hook wait for a person, and so how long that hook's asks stay open.
pub const PROMPT_TIMEOUT_SECONDS: u32 = 86_400;
const QUICK_TIMEOUT_SECONDS: u32 = 10;
/// For a client that labels a tool's result as untrusted, or drops a server's own instructions.
const INSTRUCTIONS: &str = include_str!("instructions.md");

static ADAPTERS: [&Adapter; 5] = [
    &claude_code::ADAPTER,
    &codex::ADAPTER,
    &gemini::ADAPTER,
    &opencode::ADAPTER,
    &copilot::ADAPTER,
];

pub struct Adapter {
    /// As `loopback connect` and the roster have it.
    pub name: &'static str,
    /// As it names itself to an MCP server.
    pub mcp_name: &'static str,
    pub conversations: Conversations,
    pub prompts: Prompts,
    pub waking: Waking,
    /// Whether a hook's output is its fields alone, without `hookSpecificOutput` around them.
    pub has_flat_output: bool,
    /// The events at which a hook's output reaches the model.
    pub mail_events: &'static [&'static str],
    pub parts: fn(&HookCommand) -> Result<Vec<Part>>,
    /// Where it has a model write plans, outside the workspace. A `*` stands for any one folder.
    pub plans: Option<fn() -> Result<PathBuf>>,
    /// What the person must still do.
    pub advice: Option<&'static str>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Conversations {
    /// A bridge serves one after another, as the hooks say. This variable may name the first.
    InTurn { variable: Option<&'static str> },
    /// Each has a bridge of its own, and this variable names it.
    NamedAtStart { variable: &'static str },
    /// Each has a bridge of its own, and is named at this place in each call.
    NamedInCall { pointer: &'static str },
    /// A bridge serves all those of a folder, and the plugin adds this argument to each call.
    NamedInArgument { argument: &'static str },
}

/// When a permission prompt goes to the inbox.
#[derive(Clone, Copy, PartialEq)]
pub enum Prompts {
    /// The terminal prompts meanwhile.
    Always,
    /// The terminal shows nothing until the hook has ended.
    WhileAway,
    /// The same, but the hook also runs for calls that are allowed already. An agent that may do anything must not be
    /// held up, so this begins only once its conversation has shown a prompt.
    WhileAwayOncePrompted,
    Never,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Waking {
    ByPlugin,
    ByCodexQueue,
    Impossible,
}

impl Adapter {
    pub fn named(name: &str) -> Option<&'static Self> {
        ADAPTERS.into_iter().find(|adapter| [adapter.name, adapter.mcp_name].contains(&name))
    }
}
