use std::rc::Rc;

use serde::Serialize;
use wasm_bindgen::{JsCast, JsValue};

use super::{Incoming, Stream};
use crate::{
    Result,
    runtime::bindings::{Options, Response, WebSocket},
};

pub const JSON: &str = "application/json";

/// A response that is still being put together.
pub struct Outgoing {
    status: u16,
    headers: Vec<(&'static str, String)>,
    body: JsValue,
    socket: Option<WebSocket>,
}

impl Outgoing {
    pub fn empty(status: u16) -> Self {
        Self { status, headers: Vec::new(), body: JsValue::NULL, socket: None }
    }

    /// `body` is text, or a stream that is passed on unread.
    pub fn new(status: u16, content_type: &str, body: impl Into<JsValue>) -> Self {
        Self { body: body.into(), ..Self::empty(status) }.with("content-type", content_type)
    }

    pub fn json(status: u16, value: &impl Serialize) -> Result<Self> {
        Ok(Self::new(status, JSON, loopback_space::to_json(value)?))
    }

    pub fn upgrade(socket: WebSocket) -> Self {
        Self { socket: Some(socket), ..Self::empty(101) }
    }

    /// A 200 whose body is written over time. No proxy may hold it back to compress or buffer it.
    pub fn streamed(request: &Incoming, content_type: &str) -> Result<(Self, Rc<Stream>)> {
        let (stream, body) = Stream::open(request.raw().signal())?;
        let response = Self::new(200, content_type, body)
            .with("cache-control", "no-store, no-transform")
            .with("content-encoding", "identity")
            .with("x-accel-buffering", "no");
        Ok((response, Rc::new(stream)))
    }

    #[must_use]
    pub fn with(mut self, name: &'static str, value: impl Into<String>) -> Self {
        self.headers.push((name, value.into()));
        self
    }

    pub fn has(&self, name: &str) -> bool {
        self.headers.iter().any(|(set, _)| *set == name)
    }

    pub fn build(self) -> Result<web_sys::Response, JsValue> {
        let init = Options::with_headers(&self.headers)?;
        init.set_status(self.status);
        self.socket.iter().for_each(|socket| init.set_web_socket(socket));
        Ok(Response::new(&self.body, &init)?.unchecked_into())
    }
}
