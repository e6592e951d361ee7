//! Reaching people and programs that have no tab open.
//!
//! A change to an ask writes to the outbox in its own transaction. The alarm takes what is due as
//! ready-made requests, and the runtime sends them and reports back, so nothing here ever waits for
//! an endpoint. A space without channels reads and writes none of these tables.

mod alerts;
mod buttons;
mod channels;
mod enqueue;
mod outbox;
mod preferences;
mod requests;

use loopback_notify::{Request, ZoneOffset, manners::Pace};
use loopback_protocol::{Timestamp, limits::SECOND_MS};
use serde::{Deserialize, Serialize};

pub use buttons::void_button;

/// How long an endpoint has to answer.
pub const SEND_TIMEOUT_MS: i64 = 15 * SECOND_MS;

#[derive(Clone, Debug)]
pub struct NotifySettings {
    /// Goes into button tokens, so that a Worker can find this space.
    pub space_id: String,
    /// The origin for links, if the operator has set one.
    pub public_url: Option<String>,
    /// Whether endpoints may use plain HTTP and private addresses.
    pub allow_private: bool,
    pub pace: Pace,
    pub zone_offset: ZoneOffset,
}

impl Default for NotifySettings {
    fn default() -> Self {
        Self {
            space_id: String::new(),
            public_url: None,
            allow_private: false,
            pace: Pace::default(),
            zone_offset: |zone, _| (zone == "UTC").then_some(0),
        }
    }
}

/// A request to send now. If its receipt does not come back, it is made again later.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Sending {
    pub request: Request,
    pub receipt: Receipt,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Receipt {
    channel_id: String,
    /// Absent for a test, which never was in the outbox.
    claim: Option<Claim>,
}

/// The mark that one attempt leaves on the outbox rows that it covers.
#[derive(Clone, Debug, Serialize, Deserialize)]
struct Claim {
    id: String,
    kind: Kind,
    /// When the attempt counts as lost.
    until: Timestamp,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
enum Kind {
    Alert,
    Clear,
    Event,
}

impl Kind {
    const fn as_str(self) -> &'static str {
        match self {
            Self::Alert => "alert",
            Self::Clear => "clear",
            Self::Event => "event",
        }
    }

    fn named(name: &str) -> Self {
        [Self::Alert, Self::Clear]
            .into_iter()
            .find(|kind| kind.as_str() == name)
            .unwrap_or(Self::Event)
    }
}
