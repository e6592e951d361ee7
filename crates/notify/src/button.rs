//! A button's token. Whoever sees a notification can read it, so it is good for one thing only.
//!
//! It is signed with its channel's key and stored nowhere: the ask's turn is what spends it, and
//! removing the channel voids it.

use base64::{Engine, engine::general_purpose::URL_SAFE_NO_PAD};
use hmac::Mac;
use loopback_protocol::Timestamp;

use crate::{Result, hmac_sha256};

#[derive(Clone, Debug, PartialEq)]
pub struct Button {
    /// Lets the Worker find the space.
    pub space_id: String,
    pub channel: i64,
    pub ask_id: String,
    pub turn: u32,
    /// Its place among the question's options.
    pub choice: usize,
    pub expires_at: Timestamp,
}

impl Button {
    pub fn token(&self, key: &[u8]) -> Result<String> {
        let Self { space_id, channel, ask_id, turn, choice, expires_at } = self;
        let claims = format!("{space_id}.{channel}.{ask_id}.{turn}.{choice}.{}", expires_at.0);
        let signature = hmac_sha256(key, &claims)?.finalize().into_bytes();
        Ok(format!("{claims}.{}", URL_SAFE_NO_PAD.encode(signature)))
    }

    /// What a token claims, which says where its key is. It proves nothing until [`Self::is_signed`].
    pub fn claimed_by(token: &str) -> Option<Self> {
        let mut parts = token.split('.');
        Some(Self {
            space_id: parts.next()?.into(),
            channel: parts.next()?.parse().ok()?,
            ask_id: parts.next()?.into(),
            turn: parts.next()?.parse().ok()?,
            choice: parts.next()?.parse().ok()?,
            expires_at: Timestamp(parts.next()?.parse().ok()?),
        })
    }

    pub fn is_signed(token: &str, key: &[u8]) -> bool {
        token.rsplit_once('.').is_some_and(|(claims, signature)| {
            let signature = URL_SAFE_NO_PAD.decode(signature).unwrap_or_default();
            hmac_sha256(key, claims).is_ok_and(|mac| mac.verify_slice(&signature).is_ok())
        })
    }
}
