//! The agents that `loopback connect` knows: where each keeps its settings, and what it needs to be told.

mod config_file;
mod jsonc;
mod toml;

use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::ValueEnum;
use serde_json::{Value, json};

use crate::home::path_setting;
pub use config_file::{ConfigFile, list_at, object_at, remove_from_list};

pub const SERVER_NAME: &str = "loopback";
/// The rule with which Claude Code calls Loopback's tools without asking first.
pub const CLAUDE_TOOLS_RULE: &str = "mcp__loopback";
const TIMEOUT_SECONDS: u32 = 86_400;
/// A raised timeout is invisible to the server, so it is told to return `pending` a little before.
const WAIT_SECONDS: u32 = TIMEOUT_SECONDS - 400;
/// Keys that say how to reach a server. Those of the other transport must not stay behind.
pub const TRANSPORT_KEYS: [&str; 9] = [
    "type",
    "url",
    "httpUrl",
    "headers",
    "http_headers",
    "bearer_token_env_var",
    "command",
    "args",
    "cwd",
];

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Client {
    #[value(aliases = ["claude", "claudecode", "claude code"])]
    ClaudeCode,
    Codex,
    Cursor,
    #[value(aliases = ["vs-code", "vs code", "code"])]
    Vscode,
    #[value(aliases = ["gemini-cli", "gemini cli"])]
    Gemini,
    #[value(alias = "open-code")]
    Opencode,
}

pub enum Transport {
    Http {
        url: String,
        token: String,
    },
    /// Through `loopback mcp`, so that the file holds no token.
    Stdio {
        program: String,
        arguments: Vec<String>,
    },
}

impl Client {
    pub fn name(self) -> String {
        self.to_possible_value().map(|value| value.get_name().to_owned()).unwrap_or_default()
    }

    /// The user-level file that lists MCP servers.
    pub fn config_path(self) -> Result<PathBuf> {
        let home = user_home()?;
        let moved = |variable: &str, default: PathBuf| path_setting(variable).unwrap_or(default);
        Ok(match self {
            Self::ClaudeCode => moved("CLAUDE_CONFIG_DIR", home).join(".claude.json"),
            Self::Codex => moved("CODEX_HOME", home.join(".codex")).join("config.toml"),
            Self::Cursor => home.join(".cursor/mcp.json"),
            Self::Vscode => dirs::config_dir().unwrap_or(home).join("Code/User/mcp.json"),
            Self::Gemini => moved("GEMINI_CLI_HOME", home).join(".gemini/settings.json"),
            Self::Opencode => {
                let commented =
                    moved("XDG_CONFIG_HOME", home.join(".config")).join("opencode/opencode.jsonc");
                if commented.exists() { commented } else { commented.with_extension("json") }
            }
        })
    }

    /// The key under which that file lists servers.
    pub fn section(self) -> &'static str {
        match self {
            Self::ClaudeCode | Self::Cursor | Self::Gemini => "mcpServers",
            Self::Codex => "mcp_servers",
            Self::Vscode => "servers",
            Self::Opencode => "mcp",
        }
    }

    pub fn entry(self, transport: &Transport) -> Value {
        // Cursor's limit cannot be raised, so it keeps the server's short default.
        let wait = (self != Self::Cursor).then(|| WAIT_SECONDS.to_string());
        let mut entry = match transport {
            Transport::Http { url, token } => {
                let mut headers = json!({ "Authorization": format!("Bearer {token}") });
                if let Some(wait) = wait {
                    merge(&mut headers, json!({ "Loopback-Wait": wait }));
                }
                match self {
                    Self::Codex => json!({ "url": url, "http_headers": headers }),
                    Self::Cursor => json!({ "url": url, "headers": headers }),
                    Self::Opencode => json!({ "type": "remote", "url": url, "headers": headers }),
                    Self::ClaudeCode | Self::Vscode | Self::Gemini => {
                        json!({ "type": "http", "url": url, "headers": headers })
                    }
                }
            }
            Transport::Stdio { program, arguments } => {
                let arguments: Vec<_> = arguments
                    .iter()
                    .cloned()
                    .chain(wait.map(|wait| format!("--wait={wait}")))
                    .collect();
                match self {
                    Self::Opencode => {
                        json!({ "type": "local", "command": ([vec![program.clone()], arguments].concat()) })
                    }
                    Self::ClaudeCode | Self::Vscode => {
                        json!({ "type": "stdio", "command": program, "args": arguments })
                    }
                    Self::Codex | Self::Cursor | Self::Gemini => {
                        json!({ "command": program, "args": arguments })
                    }
                }
            }
        };
        // Asking a person for leave to ask a person would defeat the purpose, so the tools are trusted.
        let timeout_ms = TIMEOUT_SECONDS * 1000;
        let extras = match self {
            // Left behind its tool search, the tools would be out of sight whenever the model has a question.
            Self::ClaudeCode => json!({ "timeout": timeout_ms, "alwaysLoad": true }),
            Self::Opencode => json!({ "timeout": timeout_ms }),
            Self::Gemini => json!({ "timeout": timeout_ms, "trust": true }),
            Self::Codex => {
                json!({ "tool_timeout_sec": TIMEOUT_SECONDS, "default_tools_approval_mode": "approve" })
            }
            Self::Cursor | Self::Vscode => json!({}),
        };
        merge(&mut entry, extras);
        entry
    }
}

/// Claude Code's file of permissions and hooks.
pub fn claude_settings_path() -> Result<PathBuf> {
    Ok(path_setting("CLAUDE_CONFIG_DIR")
        .unwrap_or(user_home()?.join(".claude"))
        .join("settings.json"))
}

/// Lays `changes` over `base`, keeping the keys that it does not name, at every depth.
pub fn merge(base: &mut Value, changes: Value) {
    match (base, changes) {
        (Value::Object(base), Value::Object(changes)) => {
            for (key, value) in changes {
                merge(base.entry(key).or_insert(Value::Null), value);
            }
        }
        (base, changes) => *base = changes,
    }
}

fn user_home() -> Result<PathBuf> {
    dirs::home_dir().context("there is no home folder; set HOME")
}
