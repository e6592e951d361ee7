//! Panes: a person's open tabs, which their agents may ask to show things.

use std::{cmp::Reverse, rc::Rc};

use loopback_protocol::{
    Code, EDIT, FrameV2, Pane, PaneCommand, PaneCommandType, PaneList, PaneReply, Problem,
    Timestamp,
};
use serde::{Deserialize, Serialize};

use crate::{
    Caller, Notice, Result, Socket, Space,
    sockets::{Feed, Role},
    to_json,
    tx::Tx,
};

const CLIENT_FRAME_BYTES_MAX: usize = 256 * 1024;

/// A command that has been sent to a tab.
#[derive(Debug)]
pub struct PaneWait {
    pub command_id: String,
    /// Only a reply on this socket counts.
    pub socket_id: String,
    session: String,
    caller: Caller,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct PaneAnswer {
    pub session: String,
    pub reply: PaneReply,
}

impl Space {
    /// A tab's reply, less what the caller may not see.
    pub fn pane_replied(
        &self,
        now: Timestamp,
        wait: PaneWait,
        mut reply: PaneReply,
    ) -> Result<PaneAnswer> {
        if let Some(raiser) = wait.caller.confined_to(EDIT) {
            self.operate(now, |tx| {
                let is_own = |id: &String| tx.record(id, Some(raiser)).is_ok();
                reply.ask_id.take_if(|id| !is_own(id));
                // Text that is not known to come from one of its own asks may be another's.
                reply.text.take_if(|_| reply.ask_id.is_none());
                reply.ask_ids.iter_mut().for_each(|ids| ids.retain(is_own));
                Ok(())
            })?;
        }
        Ok(PaneAnswer { session: wait.session, reply })
    }
}

/// A frame from a version 2 client. Anything but presence or a pane's reply is ignored.
pub fn feed_message(now: Timestamp, socket: &dyn Socket, feed: Feed, text: &str) -> Option<Notice> {
    #[derive(Deserialize)]
    struct Presence {
        r#type: String,
        active: bool,
    }
    if feed.version == 1 || text.len() > CLIENT_FRAME_BYTES_MAX || feed.caller.has_expired(now) {
        return None;
    }
    match serde_json::from_str::<Presence>(text) {
        Ok(Presence { r#type, active }) if r#type == "presence" => {
            let active_at = if active { Some(now) } else { feed.active_at };
            socket.attach(&to_json(&Role::Feed(Feed { active, active_at, ..feed })).ok()?);
            None
        }
        _ => Some(Notice::PaneReplied {
            socket_id: feed.id,
            reply: serde_json::from_str(text).ok()?,
        }),
    }
}

impl Tx<'_> {
    pub fn panes(&self, caller: &Caller) -> PaneList {
        let pane = |(_, feed): (_, Feed)| {
            let name = feed.caller.token.map(|token| token.name);
            Some(Pane { session: feed.session?, connected_at: feed.connected_at, name })
        };
        PaneList { items: self.panes_of(caller).into_iter().filter_map(pane).collect() }
    }

    pub fn command_pane(
        &mut self,
        caller: Caller,
        session: Option<&str>,
        command: PaneCommand,
    ) -> Result<PaneWait> {
        let ids = command.ask_ids.as_deref().unwrap_or_default();
        if command.r#type == PaneCommandType::Show && ids.is_empty() {
            return Err(Problem::invalid("askIds", "must name the ask to show"));
        }
        for id in ids {
            self.record(id, caller.confined_to(EDIT))?;
        }
        let mut panes = self.panes_of(&caller).into_iter();
        let Some((socket, feed)) =
            panes.find(|(_, feed)| session.is_none() || feed.session.as_deref() == session)
        else {
            let message = match session {
                Some(_) => {
                    "No inbox tab is open under that `session`. List the open ones, or give the person a link."
                }
                None => "No inbox tab is open. Give the person a link.",
            };
            return Err(Problem::new(Code::PaneNotFound, message));
        };
        let command_id = self.new_id()?;
        let by = caller.token.as_ref().map_or(caller.actor.label(), |token| &token.name).to_owned();
        let frame = to_json(&FrameV2::Command { id: command_id.clone(), command, by })?;
        self.after_commit(move || socket.send(&frame));
        Ok(PaneWait {
            command_id,
            socket_id: feed.id,
            session: feed.session.unwrap_or_default(),
            caller,
        })
    }

    /// The one used last comes first.
    fn panes_of(&self, caller: &Caller) -> Vec<(Rc<dyn Socket>, Feed)> {
        let is_theirs = |feed: &Feed| {
            feed.caller.actor.id == caller.actor.id && !feed.caller.has_expired(self.now)
        };
        let mut panes: Vec<_> =
            self.feeds().filter(|(_, feed)| feed.session.is_some() && is_theirs(feed)).collect();
        panes.sort_by_key(|(_, feed)| {
            Reverse((feed.active, feed.active_at.unwrap_or(feed.connected_at)))
        });
        panes
    }
}
