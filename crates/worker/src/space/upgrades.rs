//! Accepting sockets.

use std::{cell::RefCell, collections::BTreeMap};

use loopback_protocol::{Problem, Timestamp, limits::MINUTE_MS};
use loopback_space::SocketAdmission;
use wasm_bindgen::JsValue;
use worker::js_sys::Array;

use super::RunningSpace;
use crate::{
    Result,
    http::Outgoing,
    runtime::{
        bindings::{WebSocketPair, WebSocketRequestResponsePair, random_uuid},
        now, thrown,
    },
    space_wire::{SocketRequest, socket_tags},
};

/// The requests whose upgrade is about to come, by handle. A Worker that dies in between leaves one.
#[derive(Default)]
pub struct RequestedSockets(RefCell<BTreeMap<String, (Timestamp, SocketRequest)>>);

impl RequestedSockets {
    /// Gives its handle.
    pub fn add(&self, request: SocketRequest) -> String {
        let (mut requests, handle) = (self.0.borrow_mut(), random_uuid());
        requests.retain(|_, (added_at, _)| now().since(*added_at) < MINUTE_MS);
        requests.insert(handle.clone(), (now(), request));
        handle
    }

    fn take(&self, handle: &str) -> Result<SocketRequest> {
        let found = self.0.borrow_mut().remove(handle);
        Ok(found.ok_or_else(|| Problem::defect("the socket was not requested"))?.1)
    }
}

impl RunningSpace {
    pub(super) fn accept_wait_socket(&self, query: &str) -> Result<Outgoing> {
        self.accept(self.space.admit_wait(socket_tags(query)))
    }

    pub(super) fn accept_requested_socket(&self, handle: &str) -> Result<Outgoing> {
        let mut admission = match self.requested_sockets.take(handle)? {
            SocketRequest::Events(request) => self.space.admit_event_socket(now(), request)?,
            SocketRequest::Bridge(request) => self.space.admit_bridge_socket(now(), request)?,
        };
        self.panes.notice(admission.replaced.take());
        // Answered by the runtime, so a ping does not wake the object.
        self.state
            .auto_respond(&WebSocketRequestResponsePair::new("ping", "pong"))
            .map_err(thrown)?;
        self.accept(admission)
    }

    fn accept(&self, admission: SocketAdmission) -> Result<Outgoing> {
        let pair = WebSocketPair::new();
        let (theirs, ours) = (pair.end(0), pair.end(1));
        self.state
            .accept_socket(&ours, &admission.tags.iter().map(JsValue::from).collect::<Array>())
            .map_err(thrown)?;
        self.space.connected(&ours, admission)?;
        Ok(Outgoing::upgrade(theirs))
    }
}
