//! Whether a permission prompt goes to the inbox, and what the client is then told.

use std::cell::Cell;
use std::time::{Duration, Instant};

use anyhow::Result;
use serde_json::{Map, Value};

use super::Hook;
use super::own_bridge::OwnBridge;
use super::pending::PendingPrompt;
use super::request::{Decision, PromptRequest};
use crate::adapters::Prompts;
use crate::hook_link::{Happening, Standing};

/// How each client's names for Loopback's own tools begin.
const OWN_TOOL_PREFIXES: [&str; 3] = ["mcp__loopback__", "loopback/", "loopback_"];
/// A restart of the server is ridden out. After that, the terminal gets its prompt back.
const OUTAGE_MAX: Duration = Duration::from_secs(15);
const LOOK_INTERVAL: Duration = Duration::from_secs(1);

impl Hook<'_> {
    pub(super) fn decide_permission(&self, bridge: &OwnBridge) -> Result<Option<Value>> {
        let (tool, prompts) = (&self.event.tool_name, self.adapter.prompts);
        if tool.is_empty() || OWN_TOOL_PREFIXES.iter().any(|prefix| tool.starts_with(prefix)) {
            return Ok(None);
        }
        if prompts == Prompts::WhileAwayOncePrompted
            && !bridge
                .tell(Happening::Nothing)
                .is_some_and(|standing| standing.has_prompted && is_away(&standing))
        {
            return Ok(None);
        }
        let standing = bridge.tell(Happening::PromptShown);
        let goes_to_inbox = match prompts {
            Prompts::Always => true,
            Prompts::WhileAway | Prompts::WhileAwayOncePrompted => {
                standing.as_ref().is_some_and(is_away)
            }
            Prompts::Never => false,
        };
        if !goes_to_inbox {
            return Ok(None);
        }
        let request = PromptRequest::of(&self.event, self.client)?;
        let pending = PendingPrompt::begin(self.home, &self.event, self.client.title)?;
        let target = self.target(standing.as_ref())?;
        let is_still_wanted = while_away(bridge);
        let mut socket = None;
        let replies = pending.ask(
            &target,
            request.unsent_asks()?,
            |ask_ids| socket = bridge.entrust(ask_ids),
            || prompts == Prompts::Always || is_still_wanted(),
        )?;
        // A bridge that has gone needs no telling.
        let _ = socket.map(|socket| socket.send(&true));
        let decision = replies.and_then(|replies| request.decision(&replies));
        if decision.is_some() || pending.was_signalled() {
            bridge.tell(Happening::PromptEnded);
        }
        Ok(decision.map(fields_of).map(|fields| match self.adapter.has_flat_output {
            true => fields,
            false => self.specific_output("decision", fields),
        }))
    }
}

/// And the server is there to be asked through.
fn is_away(standing: &Standing) -> bool {
    standing.is_away && !standing.is_cut_off
}

/// A test of whether the person is still away, and could still answer.
fn while_away(bridge: &OwnBridge) -> impl Fn() -> bool {
    let (looked_at, linked_at) = (Cell::new(Instant::now()), Cell::new(Instant::now()));
    move || {
        if looked_at.get().elapsed() < LOOK_INTERVAL {
            return true;
        }
        looked_at.set(Instant::now());
        let Some(Standing { is_away, is_cut_off, .. }) = bridge.tell(Happening::Nothing) else {
            return false;
        };
        if !is_cut_off {
            linked_at.set(Instant::now());
        }
        is_away && linked_at.get().elapsed() < OUTAGE_MAX
    }
}

fn fields_of(decision: Decision) -> Value {
    let fields = match decision {
        Decision::Allow { input, permissions } => vec![
            ("behavior", Some("allow".into())),
            ("updatedInput", input),
            ("updatedPermissions", permissions.map(Value::from)),
        ],
        Decision::Deny(message) => {
            vec![("behavior", Some("deny".into())), ("message", Some(message.into()))]
        }
    };
    Map::from_iter(fields.into_iter().filter_map(|(name, value)| Some((name.to_owned(), value?))))
        .into()
}
