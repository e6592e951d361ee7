//! Opening an event socket, and closing it when its credential ends.

use loopback_protocol::{
    Activity, FrameV2, Problem, Timestamp,
    limits::{ALL_SOCKETS_BACKLOG_BYTES_MAX, REPLAY_FRAME_ASKS, RESPONSE_PIECE_BYTES},
};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::{cursors, pages, snoozes};
use crate::{
    Authorization, Caller, PaneNotice, Result, SocketAdmission, Space, access,
    agent::waiters,
    bridge::link,
    from_json,
    random::new_id,
    roster::{self, changes::RosterChanges},
    sockets::{self, ALL_SUBSCRIBERS, ALL_WAITS, Attachment, CREDENTIAL_ENDED, NORMAL, Subscriber},
    store::jobs::{JobKind, WHOLE_SPACE},
    to_json,
    transaction::Transaction,
};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct EventSocketRequest {
    pub authorization: Authorization,
    pub version: u8,
    pub since: Option<String>,
    pub uncollected: Option<bool>,
    pub roster: Option<String>,
    pub session: Option<String>,
    /// An attempt has met a full disk.
    pub read_only: bool,
}

impl Space {
    pub fn admit_event_socket(
        &self,
        now: Timestamp,
        request: EventSocketRequest,
    ) -> Result<SocketAdmission> {
        self.operate_or_read(now, request.read_only, |tx| admit(tx, request))
    }
}

fn admit(tx: &mut Transaction, request: EventSocketRequest) -> Result<SocketAdmission> {
    let EventSocketRequest { authorization, version, since, uncollected, roster, session, .. } =
        request;
    let caller = access::admit(tx, authorization)?;
    let frames = if version == 1 {
        vec![snapshot_frame(tx, &caller)?]
    } else {
        let roster = roster_frames(tx, &caller, roster)?;
        [replay(tx, since, uncollected)?, roster].concat()
    };
    let opening_bytes = frames.iter().map(String::len).sum();
    check_backlog(tx, opening_bytes)?;

    let session = session.filter(|_| version > 1);
    let mut replaced = None;
    if session.is_some() {
        let is_older = |other: &Subscriber| {
            other.session == session && other.caller.actor.id == caller.actor.id
        };
        let older = sockets::subscribers(tx).find(|(_, other)| is_older(other));
        replaced = older.map(|(_, older)| PaneNotice::Gone { socket_id: older.id });
        sockets::close_subscribers(tx, NORMAL, "Replaced by a newer connection", is_older);
    }
    // Without the job it is still closed, in place of its next frame.
    if let Some(at) = caller.expires_at.filter(|_| !tx.db.is_read_only()) {
        tx.db.jobs().schedule_by(JobKind::ExpireEventSockets, WHOLE_SPACE, at)?;
    }
    let subscriber = Subscriber {
        id: new_id(tx.platform)?,
        caller,
        version,
        build: tx.settings.build.clone(),
        session,
        connected_at: tx.now,
        active_at: None,
        active: false,
        viewing: None,
        opening_bytes,
    };
    let (tags, attachment) = (vec![ALL_SUBSCRIBERS.into()], Attachment::Subscriber(subscriber));
    Ok(SocketAdmission { tags, attachment, frames, replaced })
}

/// Frames cannot be paced as a body can: each stays in memory until its client has read it.
fn check_backlog(tx: &Transaction, opening_bytes: usize) -> Result<()> {
    let unsent =
        || tx.platform.sockets(ALL_SUBSCRIBERS).iter().map(|s| s.unsent_bytes()).sum::<usize>();
    if opening_bytes > 2 * RESPONSE_PIECE_BYTES && unsent() > ALL_SOCKETS_BACKLOG_BYTES_MAX {
        return Err(Problem::rate_limited(1));
    }
    Ok(())
}

pub fn activity(tx: &Transaction, _: &Caller) -> Result<Activity> {
    let polled = tx.db.jobs().subjects(JobKind::EndTaskPolling)?.len();
    let waits = sockets::waits(tx, ALL_WAITS).count()
        + polled
        + link::all(tx).map(|(_, bridge)| bridge.waits.len()).sum::<usize>();
    Ok(Activity { pages: sockets::subscribers(tx).count(), waits })
}

/// The job.
pub fn close_expired(tx: &mut Transaction, _: &str) -> Result<()> {
    let now = tx.now;
    sockets::close_subscribers(tx, CREDENTIAL_ENDED, "The credential expired", |subscriber| {
        subscriber.caller.has_expired(now)
    });
    let expiries =
        sockets::subscribers(tx).filter_map(|(_, subscriber)| subscriber.caller.expires_at);
    let next = expiries.filter(|at| *at > now).min();
    tx.db.jobs().schedule_or_cancel(JobKind::ExpireEventSockets, WHOLE_SPACE, next)
}

fn snapshot_frame(tx: &Transaction, caller: &Caller) -> Result<String> {
    #[derive(Serialize)]
    struct SnapshotFrame<'a> {
        r#type: &'static str,
        snapshot: &'a RawValue,
    }
    let snapshot = pages::snapshot(tx, caller)?.into_json(tx)?;
    to_json(&SnapshotFrame { r#type: "snapshot", snapshot: from_json(&snapshot)? })
}

/// With `since`, only what has changed if that can be told, and a frame that ends them.
fn roster_frames(
    tx: &mut Transaction,
    caller: &Caller,
    since: Option<String>,
) -> Result<Vec<String>> {
    let counter = since.as_deref().and_then(|cursor| cursors::counter_of(tx, cursor));
    let changes = counter.map(|counter| roster::changes::since(tx, counter)).transpose()?.flatten();
    let (agents, resumed, removed) = match changes {
        Some(RosterChanges { changed, removed }) => (changed, true, removed),
        None => (roster::list(tx, caller)?.items, false, Vec::new()),
    };
    let parts =
        agents.chunks(REPLAY_FRAME_ASKS).map(|items| FrameV2::Agents { items: items.to_vec() });
    let snoozes = Some(snoozes::list(tx, caller)?.items).filter(|items| !items.is_empty());
    let away = roster::away::read(tx, caller)?.away;
    parts
        .chain(snoozes.map(|items| FrameV2::SnoozesChanged { items }))
        .chain(away.map(|away| FrameV2::AwayChanged { away: Some(away) }))
        .chain(since.map(|_| FrameV2::RosterReady { resumed, removed }))
        .map(|frame| to_json(&frame))
        .collect()
}

fn replay(
    tx: &Transaction,
    mut since: Option<String>,
    uncollected: Option<bool>,
) -> Result<Vec<String>> {
    let waiting = waiters::all_waited_on(tx)?;
    let (mut frames, mut resumed) = (Vec::new(), true);
    loop {
        let page = cursors::changes_page(tx, since.as_deref(), uncollected, &waiting)?;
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
