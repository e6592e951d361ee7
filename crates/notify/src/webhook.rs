//! Deliveries signed as Standard Webhooks.

use base64::{Engine, engine::general_purpose::STANDARD};
use hmac::Mac;
use loopback_protocol::Timestamp;

use crate::{Request, Result, hmac_sha256};

/// The key as a receiver's library takes it.
pub fn secret(key: &[u8]) -> String {
    format!("whsec_{}", STANDARD.encode(key))
}

/// Each attempt is signed afresh, since receivers refuse an old timestamp. The id stays the same.
pub fn request(url: &str, key: &[u8], id: &str, body: &str, now: Timestamp) -> Result<Request> {
    let seconds = now.0 / 1000;
    let signature = hmac_sha256(key, &format!("{id}.{seconds}.{body}"))?.finalize().into_bytes();
    Ok(Request::new("POST", url, body)
        .header("Content-Type", "application/json")
        .header("webhook-id", id)
        .header("webhook-timestamp", seconds.to_string())
        .header("webhook-signature", format!("v1,{}", STANDARD.encode(signature))))
}
