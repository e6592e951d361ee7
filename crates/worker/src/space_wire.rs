//! Where the Worker sends what. Every message is a body or a frame; an address holds only ids.
//!
//! A space refuses an address that it does not know. So when a message changes in a way that an
//! earlier release would misread, give it a new address.

use loopback_space::{BridgeSocketRequest, EventSocketRequest, wait::SocketTags};
use serde::{Deserialize, Serialize};

/// Takes a [`loopback_space::commands::Call`].
pub const COMMAND_URL: &str = "http://space/v2/command";
/// Upgrades to a wait socket.
pub const WAIT_SOCKET_URL: &str = "http://space/v2/wait-socket";
/// Takes a [`SocketRequest`], which an upgrade has no body for, and gives a handle.
pub const SOCKET_REQUEST_URL: &str = "http://space/v2/socket-request";
/// Upgrades to the socket whose handle is its query.
pub const REQUESTED_SOCKET_URL: &str = "http://space/v2/requested-socket";
/// Does nothing.
pub const PING_URL: &str = "http://space/v2/ping";

#[derive(Serialize, Deserialize)]
pub enum SocketRequest {
    Events(EventSocketRequest),
    Bridge(BridgeSocketRequest),
}

impl SocketRequest {
    pub const fn read_only(&mut self) -> &mut bool {
        match self {
            Self::Events(request) => &mut request.read_only,
            Self::Bridge(request) => &mut request.read_only,
        }
    }
}

pub fn wait_socket_url(tags: &SocketTags) -> String {
    let asks = tags.ask_ids.iter().map(|id| ("ask", id));
    let pairs = asks.chain(tags.cancel_key.iter().map(|key| ("cancel", key)));
    let query = form_urlencoded::Serializer::new(String::new()).extend_pairs(pairs).finish();
    format!("{WAIT_SOCKET_URL}?{query}")
}

pub fn socket_tags(query: &str) -> SocketTags {
    let values = |wanted: &'static str| {
        let pairs = form_urlencoded::parse(query.as_bytes());
        pairs.filter(move |(name, _)| name == wanted).map(|(_, value)| value.into_owned())
    };
    SocketTags { ask_ids: values("ask").collect(), cancel_key: values("cancel").next() }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_id_cannot_add_a_tag_of_its_own() {
        let ask_ids = vec!["one&cancel=other".to_owned(), "two #?é".to_owned()];
        let url = wait_socket_url(&SocketTags { ask_ids: ask_ids.clone(), cancel_key: None });
        let tags = socket_tags(url.split_once('?').unwrap().1);
        assert_eq!((tags.ask_ids, tags.cancel_key), (ask_ids, None));
    }
}
