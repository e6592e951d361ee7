//! One space: its operations, store, sockets and due times.
//!
//! Everything here is synchronous and reaches the world only through [`Platform`], with the time
//! passed in. The Durable Object is one platform; tests and the fault simulation use another.

mod access;
mod agent;
mod call;
mod change;
mod due;
mod erase;
mod inbox;
mod notify;
mod platform;
mod sockets;
mod space;
mod store;
mod transfer;
mod tx;
mod uploads;
pub mod wait;

pub use call::*;
pub use inbox::panes::{PaneAnswer, PaneWait};
pub use notify::{NotifySettings, Receipt, SEND_TIMEOUT_MS, Sending, void_button};
pub(crate) use platform::params;
pub use platform::{Cell, Param, Platform, Row, Socket};
pub use sockets::{Admission, Notice};
pub use space::{Settings, Space};

/// A refusal for the caller, or a defect for the log.
pub type Result<T, E = loopback_protocol::Problem> = std::result::Result<T, E>;

/// Serialises one of our own types, which cannot fail short of a defect.
pub fn to_json(value: &impl serde::Serialize) -> Result<String> {
    serde_json::to_string(value).map_err(loopback_protocol::Problem::defect)
}

/// Parses JSON that we wrote. The defect gives no excerpt, which could hold a person's text.
pub fn from_json<T: serde::de::DeserializeOwned>(json: &str) -> Result<T> {
    serde_json::from_str(json).map_err(|error| {
        let (name, column) = (std::any::type_name::<T>(), error.column());
        loopback_protocol::Problem::defect(format!("unreadable {name} at column {column}"))
    })
}
