//! This machine's time, in the server's terms.

use std::time::{SystemTime, UNIX_EPOCH};

use loopback_protocol::Timestamp;
use loopback_protocol::limits::{DAY_MS, MINUTE_MS, SECOND_MS};

pub fn now() -> Timestamp {
    let elapsed = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default();
    Timestamp(i64::try_from(elapsed.as_millis()).unwrap_or_default())
}

/// Such as `40s` or `3h`.
pub fn age(since: Timestamp) -> String {
    let ms = now().since(since).max(0);
    let units = [(DAY_MS, 'd'), (60 * MINUTE_MS, 'h'), (MINUTE_MS, 'm')];
    let (unit_ms, letter) =
        units.into_iter().find(|(unit_ms, _)| ms >= *unit_ms).unwrap_or((SECOND_MS, 's'));
    format!("{}{letter}", ms / unit_ms)
}
