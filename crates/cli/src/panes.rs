//! Commands for an open inbox tab.

use anyhow::{Context, Result, ensure};
use loopback_protocol::{PaneCommand, PaneCommandType, PaneList, PaneReply};

use crate::api::{Api, encoded};

/// Sends a command to the pane named `session`, or else to the one that connected last.
pub fn command(
    api: &Api,
    session: Option<&str>,
    action: PaneCommandType,
    ask_ids: Option<Vec<String>>,
) -> Result<PaneReply> {
    let session = match session {
        Some(session) => session.trim().to_lowercase(),
        None => {
            let panes: PaneList = api.get("/panes")?;
            let latest = panes.items.into_iter().max_by_key(|pane| pane.connected_at);
            latest.context("no inbox is open; `loopback open` opens one")?.session
        }
    };
    let command = serde_json::to_value(PaneCommand { r#type: action, ask_ids })?;
    let reply: PaneReply = api.post(&format!("/panes/{}/commands", encoded(&session)), &command)?;
    ensure!(
        reply.ok,
        "the inbox declined: {}",
        reply.error.as_deref().unwrap_or("it gave no reason")
    );
    Ok(reply)
}
