//! The few facts that a space keeps in memory while it is awake.

use std::{cell::RefCell, collections::BTreeSet, rc::Rc};

use loopback_protocol::{Timestamp, limits::MINUTE_MS};

use crate::{
    Result,
    notify::SendUnderWay,
    roster::changes::RosterStamps,
    store::{Database, asks::Tally, jobs::JobKind},
};

/// Pings do not wake the space, so it looks at them this often while any agent is connected. Setting the alarm for
/// each look counts as a row written.
const PING_WATCH_MS: i64 = 4 * MINUTE_MS;

#[derive(Clone, Debug)]
pub struct SpaceState {
    /// Empty until a gate has sent the first caller.
    pub name: String,
    /// Changes whenever asks vanish or arrive out of order, which voids every cursor.
    pub epoch: String,
    pub tally: Tally,
    last_closed_at: Timestamp,
    /// The counter up to which the search index is complete.
    pub indexed: i64,
    /// By ask id, the words of changes that the index has yet to take in, so that it need not read
    /// those asks again.
    pub unindexed_words: Vec<Rc<(String, String)>>,
    /// Without any, a change to an ask skips the outbox.
    pub has_channels: bool,
    pub sends_under_way: Vec<SendUnderWay>,
    /// The gate's callers who have been looked up among the people since anyone was last removed.
    pub admitted_people: Rc<BTreeSet<String>>,
    /// When each channel's latest poll began, by the channel's number.
    pub latest_polls: Vec<(i64, Timestamp)>,
    /// Absent until an inbox has resumed.
    pub roster_stamps: Rc<RefCell<Option<RosterStamps>>>,
    /// Every agent whose socket has a wait, and perhaps others. Absent until it has been needed.
    pub waiting_agents: Rc<RefCell<Option<BTreeSet<String>>>>,
    /// When [`JobKind::WatchPings`] is next due, if there is such a job.
    pub next_ping_watch: Timestamp,
    /// When each kind of job is next due, as stored.
    pub due_times: Vec<(JobKind, Timestamp)>,
}

impl SpaceState {
    pub fn read(db: &Database, now: Timestamp) -> Result<Self> {
        let space = db.space().read()?;
        Ok(Self {
            name: space.name.unwrap_or_default(),
            epoch: space.epoch,
            tally: space.tally.max(db.asks().latest_tally()?),
            last_closed_at: db.asks().latest_close()?.unwrap_or_default(),
            indexed: space.indexed,
            unindexed_words: Vec::new(),
            has_channels: db.channels().exist()?,
            sends_under_way: Vec::new(),
            admitted_people: Rc::default(),
            latest_polls: Vec::new(),
            roster_stamps: Rc::default(),
            waiting_agents: Rc::default(),
            next_ping_watch: ping_watch_after(now),
            due_times: db.jobs().due_times()?,
        })
    }

    /// Counts a change to an ask, by which the open ones become this many more.
    pub const fn count_change(&mut self, opened: i64) -> Tally {
        self.tally.counter += 1;
        self.tally.open_count += opened;
        self.tally
    }

    /// Later than every close before it, so that history can page by this alone.
    pub fn next_closed_at(&mut self, now: Timestamp) -> Timestamp {
        self.note_close(now.max(self.last_closed_at.plus(1)));
        self.last_closed_at
    }

    pub fn note_close(&mut self, at: Timestamp) {
        self.last_closed_at = self.last_closed_at.max(at);
    }

    pub fn due_at(&self, kind: JobKind) -> Option<Timestamp> {
        let (_, stored) = self.due_times.iter().find(|(due, _)| *due == kind)?;
        Some(if kind == JobKind::WatchPings { self.next_ping_watch } else { *stored })
    }
}

/// At fixed times, so that a space that has slept knows which its alarm is set for.
pub const fn ping_watch_after(now: Timestamp) -> Timestamp {
    Timestamp((now.0.div_euclid(PING_WATCH_MS) + 1) * PING_WATCH_MS)
}
