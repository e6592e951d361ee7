//! Loopback's rules. Nothing here does I/O, reads a clock or draws a random number: time and ids
//! are passed in.

mod agent;
pub mod briefing;
mod delivery;
mod error;
mod fingerprint;
mod manifest;
mod moves;
mod opening;
mod record;
mod reply;
mod size;
mod summary;
mod upload;
pub mod wording;

pub use agent::*;
pub use delivery::*;
pub use error::*;
pub use fingerprint::*;
pub use manifest::*;
pub use moves::*;
pub use opening::*;
pub use record::*;
pub use reply::*;
pub use size::*;
pub use upload::*;

/// Whether a text is empty but for Unicode whitespace.
pub fn is_blank(text: &str) -> bool {
    text.trim().is_empty()
}

/// The text, unless it is absent or blank.
pub fn words(text: &Option<String>) -> Option<&str> {
    text.as_deref().filter(|text| !is_blank(text))
}
