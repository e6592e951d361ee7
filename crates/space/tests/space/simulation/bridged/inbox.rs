//! An inbox that follows the roster, loses its socket at any frame, and resumes.

use std::{collections::BTreeMap, rc::Rc};

use loopback_space::EventSocketRequest;

use super::World;
use crate::support::*;

#[derive(Default)]
pub struct Inbox {
    feed: Option<Rc<FakeSocket>>,
    cursor: Option<String>,
    roster_cursor: Option<String>,
    agents: BTreeMap<String, Value>,
    /// Those that the present socket has yet to name.
    unconfirmed: Vec<String>,
    failed_closes: usize,
}

impl Inbox {
    fn read_frame(&mut self) -> Option<Value> {
        let frame: Value = self.feed.as_ref()?.next()?;
        self.cursor = frame["cursor"].as_str().map(String::from).or(self.cursor.take());
        match text(&frame["type"]) {
            "ready" => self.unconfirmed = self.agents.keys().cloned().collect(),
            "agents" => frame["items"].as_array().unwrap().iter().for_each(|one| self.put(one)),
            "agent.changed" => self.put(&frame["agent"]),
            "agent.removed" => drop(self.agents.remove(text(&frame["id"]))),
            "ask.changed" => self.roster_cursor = self.cursor.clone(),
            "roster.ready" => {
                let removed: Vec<String> = typed(frame["removed"].clone());
                let removed = if frame["resumed"] == true { &removed } else { &self.unconfirmed };
                self.agents.retain(|id, _| !removed.contains(id));
                self.roster_cursor = self.cursor.clone();
            }
            _ => {}
        }
        Some(frame)
    }

    fn put(&mut self, agent: &Value) {
        let (id, agent) = as_announced(agent);
        self.unconfirmed.retain(|other| *other != id);
        self.agents.insert(id, agent);
    }
}

/// Pings are not announced.
fn as_announced(agent: &Value) -> (String, Value) {
    (text(&agent["id"]).into(), with(agent.clone(), json!({ "lastSeenAt": null })))
}

impl World<'_> {
    pub fn inbox_acts(&mut self) -> bool {
        // If storage fails as a socket closes, its agent shows as it was until it is heard from or given up on.
        let is_failed_close = |(event, _): &&(String, String)| event == "bridge.detach_failed";
        let failed_closes = self.rig.native.logs.borrow().iter().filter(is_failed_close).count();
        if failed_closes > self.inbox.failed_closes {
            self.inbox.feed.iter().for_each(|feed| drop(self.rig.cut(feed)));
            self.inbox = Inbox { failed_closes, ..Inbox::default() };
        }
        let Some(feed) = self.inbox.feed.clone().filter(|feed| !feed.gone.get()) else {
            let request = EventSocketRequest {
                since: self.inbox.cursor.clone(),
                roster: self.inbox.roster_cursor.clone().or(Some("new".into())),
                ..events(person(), 2)
            };
            self.inbox.feed = self.rig.connect_events(request).ok();
            return true;
        };
        if self.rng.u8(..3) > 0 {
            return self.check_roster();
        }
        (0..self.rng.u8(..4)).for_each(|_| drop(self.inbox.read_frame()));
        self.rig.cut(&feed);
        true
    }

    /// An inbox that has read all its frames holds what a fresh one would.
    fn check_roster(&mut self) -> bool {
        let Ok(roster) = self.rig.call(person(), ListAgents {}) else { return true };
        while let Some(frame) = self.inbox.read_frame() {
            if frame["type"] == "roster.ready" && frame["resumed"] == true {
                self.count("roster: resumed");
            }
        }
        if self.inbox.feed.as_ref().is_some_and(|feed| !feed.gone.get()) {
            let fresh = roster["items"].as_array().unwrap().iter().map(as_announced).collect();
            assert_eq!(self.inbox.agents, fresh, "an inbox's roster is out of date");
        }
        true
    }
}
