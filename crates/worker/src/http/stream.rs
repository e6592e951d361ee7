//! A response body that is written over time.
//!
//! It is a plain `ReadableStream`. An `IdentityTransformStream` would pace its writer by itself, but
//! costs some 60 KiB for each waiting agent and a turn of the event loop for each write.

use std::cell::Cell;

use wasm_bindgen::{JsValue, closure::ScopedClosure};
use web_sys::AbortSignal;
use worker::js_sys::Uint8Array;

use crate::{
    Result,
    runtime::{
        bindings::{Controller, Options, ReadableStream},
        sleep, thrown,
    },
};

/// The runtime takes about three writes ahead of its client, however large they are. So a long text
/// goes in pieces, or it could count as delivered to a client that has read none of it.
const PIECE_BYTES: usize = 64 * 1024;
/// Short enough that a dropped call lets go of its result before the next call stops waiting for it.
const PAUSE_MS_MAX: i64 = 50;

/// The writing end. Dropping it ends the body.
pub struct Stream {
    controller: Controller,
    /// Some versions of the runtime do not cancel a stream whose client has gone.
    client: AbortSignal,
    /// The calls of a batch share a stream, and must not write between another's pieces.
    in_use: Cell<bool>,
}

impl Stream {
    /// With the body that it feeds.
    pub fn open(client: AbortSignal) -> Result<(Self, ReadableStream)> {
        let mut controller = JsValue::UNDEFINED;
        let body = {
            let mut keep = |given| controller = given;
            let start = ScopedClosure::<dyn FnMut(JsValue)>::borrow_mut(&mut keep);
            let (source, strategy) = (Options::new(), Options::new());
            source.set_start(start.as_ref());
            strategy.set_high_water_mark(0);
            ReadableStream::new(&source, &strategy).map_err(thrown)?
        };
        Ok((Self { controller: controller.into(), client, in_use: Cell::new(false) }, body))
    }

    /// False if the reader is known to have gone.
    pub async fn write(&self, text: &str) -> bool {
        pause_while(|| self.in_use.replace(true)).await;
        let mut taken = true;
        for (index, piece) in text.as_bytes().chunks(PIECE_BYTES).enumerate() {
            pause_while(|| index > 0 && self.is_backed_up()).await;
            taken &= self.controller.enqueue(&Uint8Array::from(piece)).is_ok();
        }
        self.in_use.set(false);
        taken
    }

    fn is_backed_up(&self) -> bool {
        !self.client.aborted() && self.controller.desired_size().is_some_and(|room| room < 0.0)
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        // It fails only if the reader has gone.
        let _ = self.controller.close();
    }
}

/// Polls, since a `pull` callback would run for every keep-alive of every call.
async fn pause_while(blocked: impl Fn() -> bool) {
    let mut pause_ms = 1;
    while blocked() {
        sleep(pause_ms).await;
        pause_ms = PAUSE_MS_MAX.min(2 * pause_ms);
    }
}
