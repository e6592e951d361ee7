//! A client's hook. It tells the bridge what the agent is doing, brings the person's messages back, and puts
//! permission prompts in the inbox.
//!
//! Only what a person said produces output. Everything else, every failure included, is silence, which clients take
//! as no opinion.

mod edits;
mod event;
#[cfg(test)]
mod fuzzed;
mod happening;
mod markdown;
mod own_bridge;
mod pane_context;
mod pending;
mod permission;
mod replies;
mod request;
mod rules;
mod tool_use;

use std::io::{self, Write};

use anyhow::Result;
use serde_json::{Value, json};

use crate::adapters::Adapter;
use crate::clients::{CLAUDE_CODE, Client};
use crate::credentials;
use crate::home::Home;
use crate::hook_link::{Happening, Standing};
use crate::target::Target;
pub use event::Event;
use own_bridge::OwnBridge;

/// The token of `loopback hook --install`.
pub const TOKEN_NAME: &str = "claude-code-hook";

pub struct Hook<'a> {
    pub home: &'a Home,
    pub client: &'static Client,
    pub adapter: &'static Adapter,
    pub token_name: &'static str,
    pub event: Event,
}

impl Hook<'_> {
    pub fn run(&self) -> Result<()> {
        let (event, bridge) = (&self.event, OwnBridge::of(self.home, self.adapter, &self.event));
        if event.is_named("PermissionRequest") {
            return self.decide_permission(&bridge)?.map_or(Ok(()), |output| print(&output));
        }
        let happening = event.happening();
        match happening {
            Happening::Nothing => return Ok(()),
            Happening::AwaitsWake { was_delivered } => {
                return print(&json!(bridge.await_wake(was_delivered)));
            }
            Happening::ToolFinished => pending::end_prompts_of_tool(self.home, event),
            Happening::Ended => pending::end_prompts_of_session(self.home, event),
            Happening::TurnBegan | Happening::TurnEnded { .. } | Happening::Interrupted => {
                pending::end_prompts_of_turn(self.home, event);
            }
            _ => {}
        }
        let (standing, socket) = bridge.tell_and_collect(happening.clone()).unzip();
        let mail = standing.as_ref().and_then(|standing| standing.mail.clone());
        // Together they could pass the length at which a hook's output is moved into a file.
        let shows_pane = happening == Happening::TurnBegan
            && self.adapter.name == CLAUDE_CODE
            && !standing.as_ref().is_some_and(|standing| standing.is_cut_off);
        let text = match &mail {
            None if shows_pane => pane_context::describe(self.target(standing.as_ref())?)?,
            mail => mail.clone(),
        };
        let Some(text) = text else { return Ok(()) };
        print(&match happening {
            Happening::TurnEnded { .. } => json!({ "decision": "block", "reason": text }),
            _ if self.adapter.has_flat_output => json!({ "additionalContext": text }),
            _ => self.specific_output("additionalContext", text.into()),
        })?;
        socket.filter(|_| mail.is_some()).map_or(Ok(()), |socket| socket.send(&true))
    }

    fn specific_output(&self, field: &str, value: Value) -> Value {
        json!({ "hookSpecificOutput": { "hookEventName": self.event.hook_event_name, field: value } })
    }

    /// The bridge's server if there is one, since only there does its agent's key mean anything.
    fn target(&self, standing: Option<&Standing>) -> Result<Target> {
        let target = match standing {
            Some(Standing { remote, token: Some(token), .. }) => {
                Target::new(self.home, remote.clone(), token.clone())
            }
            _ => credentials::target(self.home, self.token_name)?
                .map_or_else(|| Target::from_environment(self.home), Ok)?,
        };
        Ok(Target { agent_key: standing.map(|standing| standing.key.clone()), ..target })
    }
}

/// Unlike other output, it matters whether this arrived.
fn print(output: &Value) -> Result<()> {
    let mut stdout = io::stdout().lock();
    Ok(stdout.write_all(format!("{output}\n").as_bytes()).and_then(|()| stdout.flush())?)
}
