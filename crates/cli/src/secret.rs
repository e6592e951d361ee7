//! Random values and digests, in hex.

use anyhow::{Result, anyhow};
use ring::{digest, hmac, rand};

pub fn random() -> Result<String> {
    random_bytes::<32>().map(hex::encode)
}

/// A UUID.
pub fn random_id() -> Result<String> {
    Ok(uuid::Builder::from_random_bytes(random_bytes()?).into_uuid().to_string())
}

fn random_bytes<const N: usize>() -> Result<[u8; N]> {
    let made = rand::generate(&rand::SystemRandom::new());
    Ok(made.map_err(|_| anyhow!("the system gave no random bytes"))?.expose())
}

/// A secret for `purpose` that only the holder of `secret` can make.
pub fn derived(secret: &str, purpose: &str) -> String {
    hex::encode(hmac::sign(
        &hmac::Key::new(hmac::HMAC_SHA256, secret.as_bytes()),
        purpose.as_bytes(),
    ))
}

/// A short, stable name for `bytes` that is safe as a file name.
pub fn short_digest(bytes: impl AsRef<[u8]>) -> String {
    let mut name = hex::encode(digest::digest(&digest::SHA256, bytes.as_ref()));
    name.truncate(16);
    name
}
