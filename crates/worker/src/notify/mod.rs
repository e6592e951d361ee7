//! Channels at the Worker: their routes, and the sending that a space cannot do for itself.

mod routes;
mod time_zones;

use loopback_notify::{Request, Response};
use loopback_space::SEND_TIMEOUT_MS;
use wasm_bindgen::{JsCast, JsValue};
use worker::{js_sys::Uint8Array, wasm_bindgen_futures::JsFuture};

use crate::runtime::{
    bindings::{self, ReadableStream, fetch, timeout_signal},
    object, property,
};
pub use routes::{add_channel, press_button, test_channel};
pub use time_zones::zone_offset;

pub async fn send(request: &Request) -> Response {
    match exchange(request).await {
        Ok(response) => {
            // An unread body would hold its connection open.
            if let Some(body) = property(&response, "body") {
                body.unchecked_ref::<ReadableStream>().cancel();
            }
            let retry_after = response.headers().get("retry-after").ok().flatten();
            Response::Status { status: response.status(), retry_after }
        }
        Err(error) if property(&error, "name").is_some_and(|name| name == "TimeoutError") => {
            Response::TimedOut
        }
        Err(_) => Response::Unreachable,
    }
}

async fn exchange(request: &Request) -> Result<bindings::Response, JsValue> {
    let headers = web_sys::Headers::new()?;
    request.headers.iter().try_for_each(|(name, value)| headers.set(name, value))?;
    let init = object(&[
        ("method", &request.method.as_str().into()),
        ("headers", &headers),
        ("body", &Uint8Array::from(request.body.as_slice())),
        ("redirect", &"manual".into()),
        ("signal", &timeout_signal(SEND_TIMEOUT_MS as f64)),
    ]);
    Ok(JsFuture::from(fetch(&request.url, &init)?).await?.unchecked_into())
}
