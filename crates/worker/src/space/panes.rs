//! Pane commands that await their tab's reply. Their requests keep the object awake, so they can
//! live in memory.

use std::{cell::RefCell, collections::BTreeMap};

use futures_channel::oneshot;
use futures_util::future::{Either, select};
use loopback_protocol::{Code, PaneReply, Problem, limits::PANE_TIMEOUT_MS};
use loopback_space::{Notice, PaneWait};
use wasm_bindgen::closure::Closure;

use crate::{
    Result,
    runtime::bindings::{clear_timeout, set_timeout},
};

/// By socket id and command id.
#[derive(Default)]
pub struct PaneHub(RefCell<BTreeMap<(String, String), oneshot::Sender<PaneReply>>>);

impl PaneHub {
    pub async fn reply_to(&self, wait: &PaneWait) -> Result<PaneReply> {
        let key = (wait.socket_id.clone(), wait.command_id.clone());
        let ((sender, reply), (ring, rung)) = (oneshot::channel(), oneshot::channel());
        self.0.borrow_mut().insert(key.clone(), sender);
        let on_timeout = Closure::once(move || {
            let _ = ring.send(());
        });
        let timer = set_timeout(on_timeout.as_ref(), PANE_TIMEOUT_MS as f64);
        let first = match select(reply, rung).await {
            Either::Left((Ok(reply), _)) => Ok(reply),
            Either::Left(_) => {
                Err(Problem::new(Code::PaneDisconnected, "The tab closed before it answered."))
            }
            Either::Right(_) => Err(Problem::new(
                Code::PaneTimeout,
                "The tab did not answer in 5 s. It may be asleep.",
            )),
        };
        // A timer left running would keep the object from hibernating.
        clear_timeout(timer);
        self.0.borrow_mut().remove(&key);
        first
    }

    pub fn notice(&self, notice: Option<Notice>) {
        let mut waiting = self.0.borrow_mut();
        match notice {
            Some(Notice::PaneReplied { socket_id, reply }) => {
                if let Some(sender) = waiting.remove(&(socket_id, reply.id.clone())) {
                    let _ = sender.send(reply);
                }
            }
            Some(Notice::PaneGone { socket_id }) => {
                waiting.retain(|(socket, _), _| *socket != socket_id)
            }
            None => {}
        }
    }
}
