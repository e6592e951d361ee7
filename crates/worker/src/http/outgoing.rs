use std::rc::Rc;

use serde::Serialize;
use wasm_bindgen::{JsCast, JsValue};
use worker::js_sys::Uint8Array;

use crate::{
    Result,
    runtime::{
        bindings::{IdentityTransformStream, Response, WebSocket, Writer},
        object, resolved,
    },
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
    pub fn streamed(content_type: &str) -> (Self, Rc<Stream>) {
        let pipe = IdentityTransformStream::new();
        let response = Self::new(200, content_type, pipe.readable())
            .with("cache-control", "no-store, no-transform")
            .with("content-encoding", "identity")
            .with("x-accel-buffering", "no");
        (response, Rc::new(Stream(pipe.writable().writer())))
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
        let headers = web_sys::Headers::new()?;
        self.headers.iter().try_for_each(|(name, value)| headers.append(name, value))?;
        let status = self.status.into();
        let init = match &self.socket {
            Some(socket) => {
                object(&[("status", &status), ("headers", &headers), ("webSocket", socket)])
            }
            None => object(&[("status", &status), ("headers", &headers)]),
        };
        Ok(Response::new(&self.body, &init)?.unchecked_into())
    }
}

/// The writing end of a streamed body.
pub struct Stream(Writer);

impl Stream {
    /// False if the reader is known to have gone.
    pub async fn write(&self, text: &str) -> bool {
        resolved(self.0.write(&Uint8Array::from(text.as_bytes()))).await.is_ok()
    }

    /// The last writer to let go ends the body.
    pub async fn release(self: Rc<Self>) {
        if let Some(Self(writer)) = Rc::into_inner(self) {
            // It fails only if the reader has gone.
            let _ = resolved(writer.close()).await;
        }
    }
}
