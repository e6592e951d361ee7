//! The Worker's end of a socket, read as a queue.

use futures_channel::mpsc::{UnboundedReceiver, unbounded};
use futures_util::StreamExt;
use loopback_protocol::Timestamp;
use wasm_bindgen::{JsCast, JsValue, closure::Closure};
use worker::js_sys::Uint8Array;

use super::{
    bindings::{Event, EventTarget, WebSocket, clear_timeout, set_timeout},
    now, thrown,
};
use crate::Result;

const SOCKET_EVENTS: [&str; 3] = ["message", "close", "error"];

pub enum Mail {
    Frame(String),
    /// The socket closed, or the client went away.
    Ended,
    Timeout,
}

pub struct Mailbox {
    socket: WebSocket,
    client_signal: EventTarget,
    queue: UnboundedReceiver<Mail>,
    listener: Closure<dyn FnMut(JsValue)>,
}

impl Mailbox {
    pub fn open(socket: WebSocket, client_signal: EventTarget) -> Result<Self> {
        let (sender, queue) = unbounded();
        // One closure serves all three sources: only a timer passes no event, only a frame has data.
        let listener = Closure::<dyn FnMut(JsValue)>::new(move |event: JsValue| {
            let mail = if event.is_undefined() {
                Mail::Timeout
            } else {
                event.unchecked_ref::<Event>().data().as_string().map_or(Mail::Ended, Mail::Frame)
            };
            let _ = sender.unbounded_send(mail);
        });
        for event in SOCKET_EVENTS {
            socket.unchecked_ref::<EventTarget>().listen(event, listener.as_ref());
        }
        client_signal.listen("abort", listener.as_ref());
        let mailbox = Self { socket, client_signal, queue, listener };
        mailbox.socket.accept().map_err(thrown)?;
        Ok(mailbox)
    }

    /// As bytes, which neither end need decode. A failure shows up as [`Mail::Ended`].
    pub fn send(&self, frame: &str) {
        let _ = self.socket.send_bytes(&Uint8Array::from(frame.as_bytes()));
    }

    pub fn close(self, code: u16, reason: &str) {
        let _ = self.socket.close(code, reason);
    }

    pub async fn next(&mut self, until: Timestamp) -> Mail {
        let timer = set_timeout(self.listener.as_ref(), until.since(now()).max(0) as f64);
        let mail = self.queue.next().await.unwrap_or(Mail::Ended);
        clear_timeout(timer);
        mail
    }
}

impl Drop for Mailbox {
    fn drop(&mut self) {
        for event in SOCKET_EVENTS {
            self.socket.unchecked_ref::<EventTarget>().unlisten(event, self.listener.as_ref());
        }
        self.client_signal.unlisten("abort", self.listener.as_ref());
        let _ = self.socket.close(1000, "");
    }
}
