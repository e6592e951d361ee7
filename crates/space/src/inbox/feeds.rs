//! Opening an event socket, and catching up from a cursor.

use std::collections::BTreeSet;

use loopback_domain::AskRecord;
use loopback_protocol::{
    Activity, Changes, FrameV2, Timestamp,
    limits::{CHANGES_PAGE_ASKS, OPEN_ASKS_MAX, REPLAY_FRAME_ASKS},
};

use crate::{
    Admission, EventsRequest, Notice, Result, Space, params,
    sockets::{CREDENTIAL_ENDED, FEEDS, Feed, NORMAL, RECONNECT, Role, WAITS},
    store::asks::select_asks,
    to_json,
    tx::Tx,
};

/// Further behind than this, a fresh start is the shorter replay.
const RESUME_CHANGES_MAX: i64 = 3 * OPEN_ASKS_MAX;

impl Space {
    pub fn admit_feed(&self, now: Timestamp, request: EventsRequest) -> Result<Admission> {
        self.operate(now, |tx| {
            let EventsRequest { pass, version, since, session } = request;
            let caller = tx.admit(pass)?;
            let frames = match version {
                1 => vec![format!("{{\"type\":\"snapshot\",\"snapshot\":{}}}", tx.snapshot()?)],
                _ => tx.replay(since)?,
            };
            let session = session.filter(|_| version > 1);
            let mut replaced = None;
            if session.is_some() {
                let is_older = |feed: &Feed| {
                    feed.session == session && feed.caller.actor.id == caller.actor.id
                };
                let older = tx.feeds().find(|(_, feed)| is_older(feed));
                replaced = older.map(|(_, feed)| Notice::PaneGone { socket_id: feed.id });
                tx.end_feeds(NORMAL, "Replaced by a newer connection", is_older);
            }
            if let Some(at) = caller.expires_at {
                tx.execute(
                    "UPDATE space SET socket_due = ?1 WHERE socket_due IS NULL OR socket_due > ?1",
                    params![at],
                )?;
                tx.dues_changed = true;
            }
            let (id, build) = (tx.new_id()?, tx.settings.build.clone());
            let feed = Feed {
                id,
                caller,
                version,
                build,
                session,
                connected_at: now,
                active_at: None,
                active: false,
                opening_bytes: frames.iter().map(String::len).sum(),
            };
            Ok(Admission { tags: vec![FEEDS.into()], role: Role::Feed(feed), frames, replaced })
        })
    }
}

impl Tx<'_> {
    pub fn changes(&self, since: Option<&str>) -> Result<Changes> {
        self.changes_page(since, &self.waiting_ids()?)
    }

    pub fn activity(&self) -> Result<Activity> {
        let followed =
            self.first("SELECT count(*) FROM asks WHERE followed_until IS NOT NULL", params![])?;
        let followed = followed.map_or(0, |mut row| row.integer() as usize);
        Ok(Activity { pages: self.feeds().count(), waits: self.waits(WAITS).count() + followed })
    }

    pub fn cursor(&self, counter: i64) -> String {
        format!("{}.{counter}", self.meta.epoch)
    }

    /// Sends version 2 sockets away to reconnect, since their cursors are void.
    pub fn restart_feeds(&mut self) {
        self.end_feeds(RECONNECT, "The space changed; reconnect", |feed| feed.version > 1);
    }

    /// Closes the sockets whose credentials have ended, and notes when the next will.
    pub fn expire_feeds(&mut self) -> Result<()> {
        let now = self.now;
        self.end_feeds(CREDENTIAL_ENDED, "The credential expired", |feed| {
            feed.caller.has_expired(now)
        });
        let next = self
            .feeds()
            .filter_map(|(_, feed)| feed.caller.expires_at)
            .filter(|at| *at > now)
            .min();
        self.execute("UPDATE space SET socket_due = ?1 WHERE socket_due IS NOT ?1", params![next])
    }

    fn replay(&self, mut since: Option<String>) -> Result<Vec<String>> {
        let waiting = self.waiting_ids()?;
        let (mut frames, mut resumed) = (Vec::new(), true);
        loop {
            let page = self.changes_page(since.as_deref(), &waiting)?;
            resumed &= page.resumed;
            for asks in page.asks.chunks(REPLAY_FRAME_ASKS) {
                frames.push(to_json(&FrameV2::Replay { asks: asks.to_vec() })?);
            }
            if !page.more {
                if frames.is_empty() && !resumed {
                    frames.push(to_json(&FrameV2::Replay { asks: Vec::new() })?);
                }
                frames.push(to_json(&FrameV2::Ready {
                    cursor: page.cursor,
                    resumed,
                    waiting: page.waiting,
                })?);
                return Ok(frames);
            }
            since = Some(page.cursor);
        }
    }

    /// A cursor is `epoch.counter`. Midway through a fresh start it also has the last open ask sent.
    fn changes_page(&self, since: Option<&str>, waiting: &BTreeSet<String>) -> Result<Changes> {
        let position = since.and_then(|cursor| self.position(cursor));
        let (counter, open_after) = position.unwrap_or((self.meta.counter, Some(0)));
        let sql = match open_after {
            Some(_) => select_asks!("closed_at IS NULL AND number > ? ORDER BY number LIMIT ?"),
            None => select_asks!("changed > ? ORDER BY changed LIMIT ?"),
        };
        let mut records =
            self.records(sql, params![open_after.unwrap_or(counter), CHANGES_PAGE_ASKS])?;
        let cut = records.last().filter(|_| records.len() == CHANGES_PAGE_ASKS);
        let (cursor, more) = match (open_after, cut) {
            (Some(_), Some(last)) => (format!("{}.{}", self.cursor(counter), last.number), true),
            (Some(_), None) => {
                records.extend(self.recently_closed()?);
                (self.cursor(counter), counter < self.meta.counter)
            }
            (None, Some(last)) => (self.cursor(last.changed), last.changed < self.meta.counter),
            (None, None) => (self.cursor(self.meta.counter), false),
        };
        let summary = |mut ask: AskRecord| {
            ask.head.waiting = waiting.contains(&ask.head.id);
            ask.summary()
        };
        let (asks, waiting) =
            (records.into_iter().map(summary).collect(), waiting.iter().cloned().collect());
        Ok(Changes { asks, cursor, resumed: position.is_some(), waiting, more })
    }

    fn position(&self, cursor: &str) -> Option<(i64, Option<i64>)> {
        let rest = cursor.strip_prefix(&self.meta.epoch)?.strip_prefix('.')?;
        let (counter, open_after) = match rest.split_once('.') {
            Some((counter, number)) => (counter, Some(i64::from(number.parse::<u32>().ok()?))),
            None => (rest, None),
        };
        let counter: i64 = counter.parse().ok()?;
        (0..=RESUME_CHANGES_MAX)
            .contains(&self.meta.counter.checked_sub(counter)?)
            .then_some((counter, open_after))
    }
}
