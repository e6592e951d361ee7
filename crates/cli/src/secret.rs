//! Random values and digests, in hex.

use anyhow::{Result, anyhow};
use ring::{digest, rand};

pub fn random() -> Result<String> {
    let bytes: [u8; 32] = rand::generate(&rand::SystemRandom::new())
        .map_err(|_| anyhow!("the system gave no random bytes"))?
        .expose();
    Ok(hex::encode(bytes))
}

/// A short, stable name for `bytes` that is safe as a file name.
pub fn short_digest(bytes: impl AsRef<[u8]>) -> String {
    let mut name = hex::encode(digest::digest(&digest::SHA256, bytes.as_ref()));
    name.truncate(16);
    name
}
