//! `notifications/cancelled`.

use std::{cell::RefCell, collections::VecDeque};

use loopback_space::commands::CancelWait;
use serde_json::Value;

use super::SESSION_HEADER;
use crate::{Result, gated_request::GatedRequest};

const RECENT_KEYS_MAX: usize = 256;

// A call that is cancelled while its stream is cut has no socket to be told on, and the TypeScript
// SDK resumes it all the same. This catches that when both requests reach one isolate.
thread_local!(static RECENT_KEYS: RefCell<VecDeque<String>> = RefCell::default());

/// Request ids restart in every client, so only together with a session does one name a call.
pub fn key(gated: &GatedRequest, id: &Value) -> Option<String> {
    let session = gated.context.request.header(SESSION_HEADER)?;
    Some(loopback_domain::secret_hash(&format!("{session} {id}")))
}

pub async fn cancel(gated: &GatedRequest, id: &Value) -> Result<()> {
    let Some(key) = key(gated, id) else { return Ok(()) };
    gated.call(&CancelWait { key: key.clone() }).await?;
    RECENT_KEYS.with_borrow_mut(|keys| {
        keys.truncate(RECENT_KEYS_MAX - 1);
        keys.push_front(key);
    });
    Ok(())
}

pub fn is_recent(key: &str) -> bool {
    RECENT_KEYS.with_borrow(|keys| keys.iter().any(|recent| recent == key))
}
