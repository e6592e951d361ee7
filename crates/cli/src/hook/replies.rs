//! What the person has said to the asks of one prompt.

use std::collections::BTreeMap;

use loopback_protocol::Reply;

/// Each reply is kept by the place of its ask in the prompt.
#[derive(Default)]
pub struct Replies {
    pub decisions: BTreeMap<usize, Reply>,
    pub follow_ups: BTreeMap<usize, Reply>,
}

impl Replies {
    pub fn add(&mut self, place: usize, reply: Reply) {
        match reply {
            Reply::FollowUp { .. } => self.follow_ups.insert(place, reply),
            _ => self.decisions.insert(place, reply),
        };
    }

    /// A hook cannot answer a follow-up, so one ends the whole prompt.
    pub fn has_follow_up(&self) -> bool {
        !self.follow_ups.is_empty()
    }
}
