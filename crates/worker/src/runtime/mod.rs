//! The JavaScript runtime, as far as Loopback uses it.

pub mod bindings;
pub mod bucket;
pub mod listener;

use std::pin::pin;

use futures_channel::oneshot;
use futures_util::future::{Either, select};
use loopback_protocol::{Problem, Timestamp};
use wasm_bindgen::{JsCast, JsValue, closure::Closure};
use worker::{
    js_sys::{ArrayBuffer, Date, Error, JsString, Object, Promise, Reflect, Uint8Array},
    wasm_bindgen_futures::JsFuture,
};

use crate::Result;

/// The runtime gives these errors no code.
const FULL_DISK_MESSAGES: [&str; 2] = ["SQLITE_FULL", "No space left on device"];

pub fn now() -> Timestamp {
    Timestamp(Date::now() as i64)
}

pub async fn sleep(ms: i64) {
    // A timer's promise cannot reject.
    let _ = JsFuture::from(bindings::wait(ms as f64)).await;
}

/// What `work` gives, unless it takes longer than `ms`.
pub async fn within<T>(ms: i64, work: impl Future<Output = T>) -> Option<T> {
    let (ring, rung) = oneshot::channel();
    let on_timeout = Closure::once(move || {
        let _ = ring.send(());
    });
    let timer = bindings::set_timeout(on_timeout.as_ref(), ms as f64);
    let done = match select(pin!(work), rung).await {
        Either::Left((done, _)) => Some(done),
        Either::Right(_) => None,
    };
    // A timer left running would keep a space from hibernating.
    bindings::clear_timeout(timer);
    done
}

/// An exception from the runtime is our fault or its own, unless the disk is full.
pub fn thrown(exception: JsValue) -> Problem {
    let message = exception.dyn_ref::<Error>().map(|error| String::from(error.message()));
    let message =
        message.or_else(|| exception.as_string()).unwrap_or_else(|| "an exception".into());
    if FULL_DISK_MESSAGES.iter().any(|sign| message.contains(sign)) {
        return Problem::storage_full();
    }
    Problem::defect(message)
}

/// Awaits a call that may throw at once or reject later.
pub async fn resolved(promise: Result<Promise, JsValue>) -> Result<JsValue> {
    JsFuture::from(promise.map_err(thrown)?).await.map_err(thrown)
}

/// A string, or UTF-8 in an `ArrayBuffer`, which is the cheapest way for long text to cross.
pub fn text(value: &JsValue) -> Option<String> {
    let bytes = match value.dyn_ref::<JsString>() {
        // Its glue copies a character at a time, which is the quicker way only for short text.
        Some(string) if string.length() < 2048 => return value.as_string(),
        Some(_) => bindings::TextEncoder::new().encode(value),
        None => Uint8Array::new(value.dyn_ref::<ArrayBuffer>()?).to_vec(),
    };
    String::from_utf8(bytes).ok()
}

/// A property, unless it is absent or null.
pub fn property(object: &JsValue, name: &str) -> Option<JsValue> {
    Reflect::get(object, &name.into())
        .ok()
        .filter(|value| !value.is_undefined() && !value.is_null())
}

pub fn object(properties: &[(&str, &JsValue)]) -> JsValue {
    let object = Object::new();
    for (name, value) in properties {
        // Setting a property of a fresh object cannot fail.
        let _ = Reflect::set(&object, &(*name).into(), value);
    }
    object.into()
}

/// One line of JSON. No field ever holds a credential or an ask's text.
pub fn log(event: &str, fields: &[(&str, &str)]) {
    let fields = [("level", "error"), ("event", event)].into_iter().chain(fields.iter().copied());
    bindings::console_error(&fields.collect::<serde_json::Value>().to_string());
}
