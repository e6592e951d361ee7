//! Ids and secrets.

use base64::{Engine, engine::general_purpose::URL_SAFE_NO_PAD};

use crate::{Platform, Result};

pub fn new_id(platform: &dyn Platform) -> Result<String> {
    let bytes = platform.random()?.first_chunk().copied().unwrap_or_default();
    Ok(uuid::Builder::from_random_bytes(bytes).into_uuid().to_string())
}

pub fn new_secret(platform: &dyn Platform) -> Result<String> {
    Ok(URL_SAFE_NO_PAD.encode(platform.random()?))
}

pub fn new_epoch(platform: &dyn Platform) -> Result<String> {
    Ok(hex::encode(platform.random()?.first_chunk::<6>().copied().unwrap_or_default()))
}

/// Whether this is an id as we make them.
pub fn is_id(id: &str) -> bool {
    id.len() == 36 && uuid::Uuid::try_parse(id).is_ok() && !id.contains(char::is_uppercase)
}
