//! Pane commands that await their tab's reply. Their requests keep the object running, so they can
//! live in memory.

use std::{cell::RefCell, collections::BTreeMap};

use futures_channel::oneshot;
use loopback_protocol::{Code, PaneReply, Problem, limits::PANE_TIMEOUT_MS};
use loopback_space::{PaneNotice, PendingPaneCommand};

use crate::{Result, runtime::within};

/// By socket id and command id.
#[derive(Default)]
pub struct PaneHub(RefCell<BTreeMap<(String, String), oneshot::Sender<PaneReply>>>);

impl PaneHub {
    pub async fn reply_to(&self, command: &PendingPaneCommand) -> Result<PaneReply> {
        let key = (command.socket_id.clone(), command.command_id.clone());
        let (sender, reply) = oneshot::channel();
        self.0.borrow_mut().insert(key.clone(), sender);
        let reply = within(PANE_TIMEOUT_MS, reply).await;
        self.0.borrow_mut().remove(&key);
        let asleep = "The tab did not answer in 5 s. It may be asleep.";
        reply
            .ok_or_else(|| Problem::new(Code::PaneTimeout, asleep))?
            .map_err(|_| Problem::new(Code::PaneDisconnected, "The tab closed before it answered."))
    }

    pub fn notice(&self, notice: Option<PaneNotice>) {
        let mut waiting = self.0.borrow_mut();
        match notice {
            Some(PaneNotice::Replied { socket_id, reply }) => {
                if let Some(sender) = waiting.remove(&(socket_id, reply.id.clone())) {
                    let _ = sender.send(reply);
                }
            }
            Some(PaneNotice::Gone { socket_id }) => {
                waiting.retain(|(socket, _), _| *socket != socket_id)
            }
            None => {}
        }
    }
}
