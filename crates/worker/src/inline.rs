//! Short messages between the Worker and a space, carried in headers.
//!
//! A body or a socket frame takes a turn of the event loop to read, which costs more than most
//! operations do. A header is there at once.

use base64::{Engine, engine::general_purpose::STANDARD};
use loopback_protocol::Problem;
use web_sys::Headers;

use crate::{Result, runtime::thrown};

// Cloudflare's logs hide the value of a header with `auth` in its name.
/// A call, or an upgrade's request.
pub const REQUEST: &str = "loopback-auth";
/// A wait socket's first frame: the Worker's on the upgrade, and the space's on the response.
pub const FIRST_FRAME: &str = "loopback-auth-frame";

const BYTES_MAX: usize = 8 * 1024;

pub const fn fits(message: &str) -> bool {
    message.len() <= BYTES_MAX
}

pub fn encode(message: &str) -> String {
    STANDARD.encode(message)
}

pub fn read(headers: &Headers, name: &str) -> Result<Option<String>> {
    let Some(encoded) = headers.get(name).map_err(thrown)? else { return Ok(None) };
    let bytes = STANDARD.decode(encoded).map_err(Problem::defect)?;
    String::from_utf8(bytes).map(Some).map_err(Problem::defect)
}
