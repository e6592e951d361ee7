//! Which program is calling. It names itself, so the name picks a wait budget and a label, and
//! never grants anything.

use base64::{Engine, engine::general_purpose::URL_SAFE_NO_PAD};
use serde::{Deserialize, Serialize};
use serde_json::Value;

const GEMINI_CLI: &str = "gemini-cli-mcp-client";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, schemars::JsonSchema)]
pub struct Client {
    pub name: String,
    pub version: Option<String>,
}

impl Client {
    fn new(name: &str, version: Option<&str>) -> Option<Self> {
        let short = |text: &str| {
            Some(format!("{:.80}", text.trim()).trim_end().to_owned())
                .filter(|text| !text.is_empty())
        };
        Some(Self { name: short(name)?, version: version.and_then(short) })
    }

    /// One that a bridge has passed on.
    pub fn tidied(self) -> Option<Self> {
        Self::new(&self.name, self.version.as_deref())
    }

    /// From a `clientInfo`.
    pub fn from_info(info: &Value) -> Option<Self> {
        Self::new(info.get("name")?.as_str()?, info.get("version").and_then(Value::as_str))
    }

    /// From the first product in a `User-Agent`.
    pub fn from_user_agent(header: &str) -> Option<Self> {
        let mut product = header.split_whitespace().next()?.splitn(2, '/');
        Self::new(product.next()?, product.next())
    }

    /// Whether it sends a progress token, yet waits just as long with no progress.
    pub fn ignores_progress(&self) -> bool {
        self.name.eq_ignore_ascii_case(GEMINI_CLI)
    }

    /// How many seconds it lets a call run, less a margin, if it is a client that we know.
    pub fn budget_seconds(&self, sent_progress_token: bool) -> Option<u32> {
        let name = self.name.to_ascii_lowercase();
        let progress_extends = ["claude-code", "opencode"].contains(&name.as_str())
            || ["visual studio code", "code - oss", "vscodium"]
                .iter()
                .any(|editor| name.starts_with(editor));
        match name.as_str() {
            "codex-mcp-client" => Some(280),
            GEMINI_CLI => Some(570),
            _ => (progress_extends && sent_progress_token).then_some(3600),
        }
    }
}

/// A legacy session. Its id holds all there is to it, so the server keeps nothing.
pub struct Session;

impl Session {
    /// `random` tells apart clients of one name, whose request ids would collide.
    pub fn id(client: Option<&Client>, random: &str) -> String {
        format!(
            "{random}.{}",
            URL_SAFE_NO_PAD.encode(serde_json::to_vec(&client).unwrap_or_default())
        )
    }

    pub fn client(id: &str) -> Option<Client> {
        let json = URL_SAFE_NO_PAD.decode(id.split_once('.')?.1).ok()?;
        Client::from_info(&serde_json::from_slice(&json).ok()?)
    }
}
