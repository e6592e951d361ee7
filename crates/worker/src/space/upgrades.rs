//! Accepting sockets.

use std::{cell::OnceCell, rc::Rc};

use loopback_space::{Admission, Socket, from_json};
use serde::de::DeserializeOwned;
use wasm_bindgen::JsValue;
use web_sys::Headers;
use worker::js_sys::Array;

use super::Awake;
use crate::{
    Result,
    http::Outgoing,
    inline,
    runtime::{
        bindings::{WebSocket, WebSocketPair, WebSocketRequestResponsePair},
        now, thrown,
    },
};

impl Awake {
    pub(super) fn accept_wait(&self, headers: &Headers) -> Result<Outgoing> {
        let start = inline::read(headers, inline::FIRST_FRAME)?;
        let (socket, response) = self.accept(self.space.admit_wait(now(), request(headers)?)?)?;
        let Some(start) = start else { return Ok(response) };
        let upgrading = Rc::new(Upgrading { socket, first_frame: OnceCell::new() });
        self.space.message(now(), &(Rc::clone(&upgrading) as Rc<dyn Socket>), &start);
        Ok(match upgrading.first_frame.get() {
            Some(Some(frame)) => response.with(inline::FIRST_FRAME, frame),
            _ => response,
        })
    }

    pub(super) fn accept_feed(&self, headers: &Headers) -> Result<Outgoing> {
        let mut admission = self.space.admit_feed(now(), request(headers)?)?;
        self.panes.notice(admission.replaced.take());
        // Answered by the runtime, so a ping does not wake the object.
        self.state
            .auto_respond(&WebSocketRequestResponsePair::new("ping", "pong"))
            .map_err(thrown)?;
        Ok(self.accept(admission)?.1)
    }

    /// Our end of a new socket, and the response that carries the other.
    fn accept(&self, admission: Admission) -> Result<(WebSocket, Outgoing)> {
        let pair = WebSocketPair::new();
        let (theirs, ours) = (pair.end(0), pair.end(1));
        self.state
            .accept_socket(&ours, &admission.tags.iter().map(JsValue::from).collect::<Array>())
            .map_err(thrown)?;
        self.space.connected(&ours, admission)?;
        Ok((ours, Outgoing::upgrade(theirs)))
    }
}

fn request<T: DeserializeOwned>(headers: &Headers) -> Result<T> {
    from_json(&inline::read(headers, inline::REQUEST)?.unwrap_or_default())
}

/// A socket whose upgrade has yet to be answered, so that its first frame can go in that answer.
struct Upgrading {
    socket: WebSocket,
    /// As a header's value, or `None` if it was too long and was sent.
    first_frame: OnceCell<Option<String>>,
}

impl Socket for Upgrading {
    fn attachment(&self) -> Option<String> {
        Socket::attachment(&self.socket)
    }

    fn attach(&self, attachment: &str) {
        Socket::attach(&self.socket, attachment);
    }

    fn send(&self, frame: &str) {
        let header = inline::fits(frame).then(|| inline::encode(frame));
        let kept = header.is_some();
        if self.first_frame.set(header).is_err() || !kept {
            Socket::send(&self.socket, frame);
        }
    }

    fn close(&self, code: u16, reason: &str) {
        Socket::close(&self.socket, code, reason);
    }
}
