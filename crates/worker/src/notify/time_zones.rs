//! Time zones, from the runtime's `Intl`.

use loopback_protocol::{Timestamp, limits::MINUTE_MS};
use wasm_bindgen::prelude::*;

use crate::runtime::object;

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(js_namespace = Intl)]
    type DateTimeFormat;
    #[wasm_bindgen(constructor, catch, js_namespace = Intl)]
    fn new(locale: &str, options: &JsValue) -> Result<DateTimeFormat, JsValue>;
    #[wasm_bindgen(method, catch)]
    fn format(this: &DateTimeFormat, epoch_ms: f64) -> Result<String, JsValue>;
}

pub fn zone_offset(zone: &str, at: Timestamp) -> Option<i64> {
    let options = object(&[("timeZone", &zone.into()), ("timeZoneName", &"longOffset".into())]);
    // Such as "1/2/2026, GMT-03:30", or with nothing after "GMT".
    let text = DateTimeFormat::new("en-US", &options).ok()?.format(at.0 as f64).ok()?;
    let (_, offset) = text.split_once("GMT")?;
    let (hours, minutes) = offset.split_once(':').unwrap_or(("0", "0"));
    let size = hours.parse::<i64>().ok()?.abs() * 60 + minutes.parse::<i64>().ok()?;
    Some(if offset.starts_with('-') { -size } else { size } * MINUTE_MS)
}
