//! What each socket remembers through hibernation, and the events that arrive on one.

use std::rc::Rc;

use loopback_domain::Item;
use loopback_protocol::{PaneReply, Timestamp};
use serde::{Deserialize, Serialize};

use crate::{
    Caller, Result, Socket, Space, from_json, to_json,
    tx::Tx,
    wait::{Event, Following},
};

pub(crate) const WAITS: &str = "wait";
pub(crate) const FEEDS: &str = "feed";

/// Close codes.
pub(crate) const NORMAL: u16 = 1000;
pub(crate) const CREDENTIAL_ENDED: u16 = 1008;
pub(crate) const RECONNECT: u16 = 1012;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) enum Role {
    Wait(Wait),
    Feed(Feed),
    /// We have closed it, though the runtime may list it a while longer.
    Ended,
}

/// A wait socket: one call of an agent.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Wait {
    /// Tells it from other calls that wait for the same.
    pub id: u32,
    pub caller: Caller,
    pub phase: Phase,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) enum Phase {
    /// Holds the asks that the socket is tagged for.
    New(Vec<String>),
    Waiting(Following),
    /// It was handed this result of this ask, and has not confirmed it.
    Holding(String, Item),
}

/// An event socket: an inbox or another watcher.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Feed {
    pub id: String,
    pub caller: Caller,
    pub version: u8,
    pub build: String,
    /// Set for a pane.
    pub session: Option<String>,
    pub connected_at: Timestamp,
    /// When the tab last said that the person is using it.
    pub active_at: Option<Timestamp>,
    /// Whether it has said so since it was last hidden.
    pub active: bool,
    /// The size of its snapshot or replay, which a slow link may still be taking in.
    #[serde(default)]
    pub opening_bytes: usize,
}

/// Leave to accept a socket: accept it with `tags`, then pass it to [`Space::connected`].
#[derive(Debug)]
pub struct Admission {
    pub tags: Vec<String>,
    /// The pane whose place it takes. That socket may be dead, and never report its close.
    pub replaced: Option<Notice>,
    pub(crate) role: Role,
    pub(crate) frames: Vec<String>,
}

/// Something that a pane command which is under way may be waiting for.
#[derive(Debug)]
pub enum Notice {
    PaneReplied { socket_id: String, reply: PaneReply },
    PaneGone { socket_id: String },
}

pub(crate) fn role_of(socket: &dyn Socket) -> Role {
    socket.attachment().and_then(|json| from_json(&json).ok()).unwrap_or(Role::Ended)
}

pub(crate) fn end(socket: &dyn Socket, code: u16, reason: &str) {
    socket.attach("\"Ended\"");
    socket.close(code, reason);
}

impl Space {
    pub fn connected(&self, socket: &dyn Socket, admission: Admission) -> Result<()> {
        socket.attach(&to_json(&admission.role)?);
        admission.frames.iter().for_each(|frame| socket.send(frame));
        Ok(())
    }

    pub fn message(&self, now: Timestamp, socket: &Rc<dyn Socket>, text: &str) -> Option<Notice> {
        match role_of(socket.as_ref()) {
            Role::Wait(wait) => {
                self.wait_message(now, socket, wait, text);
                None
            }
            Role::Feed(feed) => crate::inbox::panes::feed_message(now, socket.as_ref(), feed, text),
            Role::Ended => None,
        }
    }

    /// The other end has closed or gone.
    pub fn disconnected(&self, now: Timestamp, socket: &dyn Socket) -> Option<Notice> {
        let role = role_of(socket);
        end(socket, NORMAL, "");
        match role {
            Role::Feed(feed) => return Some(Notice::PaneGone { socket_id: feed.id }),
            Role::Wait(Wait { phase: Phase::Waiting(following), .. }) => {
                if let Err(problem) = self.operate(now, |tx| tx.detached(&following)) {
                    self.platform.log("wait.detach_failed", &problem.message);
                }
            }
            _ => {}
        }
        None
    }
}

impl Tx<'_> {
    pub fn waits(&self, tag: &str) -> impl Iterator<Item = (Rc<dyn Socket>, Wait)> + use<> {
        self.platform.sockets(tag).into_iter().filter_map(|socket| match role_of(socket.as_ref()) {
            Role::Wait(wait) => Some((socket, wait)),
            _ => None,
        })
    }

    pub fn feeds(&self) -> impl Iterator<Item = (Rc<dyn Socket>, Feed)> + use<> {
        self.platform.sockets(FEEDS).into_iter().filter_map(|socket| {
            match role_of(socket.as_ref()) {
                Role::Feed(feed) => Some((socket, feed)),
                _ => None,
            }
        })
    }

    /// Once committed, tells a waiting call something. Without a state to go on in, it is closed.
    pub fn tell(
        &mut self,
        socket: &Rc<dyn Socket>,
        event: &Event,
        next: Option<Wait>,
    ) -> Result<()> {
        let (socket, frame) = (Rc::clone(socket), to_json(event)?);
        let next = next.map(|wait| to_json(&Role::Wait(wait))).transpose()?;
        self.after_commit(move || {
            socket.send(&frame);
            match next {
                Some(attachment) => socket.attach(&attachment),
                None => end(socket.as_ref(), NORMAL, ""),
            }
        });
        Ok(())
    }

    /// Once committed, closes the event sockets that `which` picks.
    pub fn end_feeds(&mut self, code: u16, reason: &'static str, which: impl Fn(&Feed) -> bool) {
        for (socket, _) in self.feeds().filter(|(_, feed)| which(feed)) {
            self.after_commit(move || end(socket.as_ref(), code, reason));
        }
    }
}
