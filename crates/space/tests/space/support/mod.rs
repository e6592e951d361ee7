mod bridge;
mod disk;
mod native;
mod open_call;
mod rig;
mod samples;

pub use bridge::*;
pub use disk::*;
pub use loopback_protocol::limits::{DAY_MS, MINUTE_MS, SECOND_MS};
pub use loopback_protocol::{Code, Level};
pub use loopback_space::wait::{Action, Mode, SpaceMessage, WorkerMessage};
pub use loopback_space::{Settings, commands::*};
pub use native::*;
pub use open_call::*;
pub use rig::*;
pub use samples::*;
pub use serde_json::{Value, json};

pub const HOUR_MS: i64 = 60 * MINUTE_MS;

/// Asserts a refusal with this code, whose message holds `mention`.
#[track_caller]
pub fn refused<T: std::fmt::Debug>(result: loopback_space::Result<T>, code: Code, mention: &str) {
    let problem = result.unwrap_err();
    assert_eq!(problem.code, code, "{problem}");
    assert!(problem.message.contains(mention), "{problem} does not mention {mention}");
}

/// The `id` of each item in a list.
#[track_caller]
pub fn ids(items: &Value) -> Vec<&str> {
    items.as_array().unwrap().iter().map(|item| text(&item["id"])).collect()
}

#[track_caller]
pub fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}
