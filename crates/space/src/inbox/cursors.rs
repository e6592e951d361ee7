//! Catching up from a cursor: `epoch.counter`, and midway through a fresh start also the number of
//! the last open ask sent.

use std::collections::BTreeSet;

use loopback_domain::AskRecord;
use loopback_protocol::{
    Changes,
    limits::{CHANGES_PAGE_ASKS, OPEN_ASKS_MAX, UNCOLLECTED_ASKS},
};

use super::pages;
use crate::{
    Caller, Result,
    agent::waiters,
    random::new_epoch,
    sockets::{self, RECONNECT},
    transaction::Transaction,
};

/// Further behind than this, a fresh start is the shorter replay.
const RESUME_CHANGES_MAX: i64 = 3 * OPEN_ASKS_MAX;

pub fn cursor(tx: &Transaction, counter: i64) -> String {
    format!("{}.{counter}", tx.state.epoch)
}

/// Voids every cursor, for a change that a replay cannot express.
pub fn begin_epoch(tx: &mut Transaction) -> Result<()> {
    tx.state.epoch = new_epoch(tx.platform)?;
    tx.db.space().set_epoch(&tx.state.epoch, tx.state.tally)?;
    tx.state.unindexed_words.clear();
    sockets::close_subscribers(tx, RECONNECT, "The space changed; reconnect", |subscriber| {
        subscriber.version > 1
    });
    Ok(())
}

pub fn changes(
    tx: &Transaction,
    _: &Caller,
    since: Option<String>,
    uncollected: Option<bool>,
) -> Result<Changes> {
    changes_page(tx, since.as_deref(), uncollected, &waiters::all_waited_on(tx)?)
}

pub(super) fn changes_page(
    tx: &Transaction,
    since: Option<&str>,
    uncollected: Option<bool>,
    waiting: &BTreeSet<String>,
) -> Result<Changes> {
    let latest = tx.state.tally.counter;
    let position = since.and_then(|cursor| position(tx, cursor));
    let (counter, open_after) = position.unwrap_or((latest, Some(0)));
    let mut records = match open_after {
        Some(number) => tx.db.asks().open_after(number, CHANGES_PAGE_ASKS)?,
        None => tx.db.asks().changed_after(counter, CHANGES_PAGE_ASKS)?,
    };
    let cut = records.last().filter(|_| records.len() == CHANGES_PAGE_ASKS);
    let (cursor, more) = match (open_after, cut) {
        (Some(_), Some(last)) => (format!("{}.{}", cursor(tx, counter), last.number), true),
        (Some(_), None) => {
            records.extend(closed_in_sight(tx, uncollected == Some(true))?);
            (cursor(tx, counter), counter < latest)
        }
        (None, Some(last)) => (cursor(tx, last.changed), last.changed < latest),
        (None, None) => (cursor(tx, latest), false),
    };
    let summary = |mut ask: AskRecord| {
        ask.head.waiting = waiting.contains(&ask.head.id);
        ask.summary()
    };
    let (asks, waiting) =
        (records.into_iter().map(summary).collect(), waiting.iter().cloned().collect());
    Ok(Changes { asks, cursor, resumed: position.is_some(), waiting, more })
}

fn closed_in_sight(tx: &Transaction, with_uncollected: bool) -> Result<Vec<AskRecord>> {
    let mut asks = pages::recently_closed(tx)?;
    if with_uncollected {
        let mut older = tx.db.asks().uncollected(UNCOLLECTED_ASKS)?;
        older.retain(|ask| asks.iter().all(|recent| recent.number != ask.number));
        asks.extend(older);
    }
    Ok(asks)
}

/// The counter up to which a client with this cursor has heard everything, if it can resume.
pub(super) fn counter_of(tx: &Transaction, cursor: &str) -> Option<i64> {
    position(tx, cursor).map(|(counter, _)| counter)
}

fn position(tx: &Transaction, cursor: &str) -> Option<(i64, Option<i64>)> {
    let rest = cursor.strip_prefix(&tx.state.epoch)?.strip_prefix('.')?;
    let (counter, open_after) = match rest.split_once('.') {
        Some((counter, number)) => (counter, Some(i64::from(number.parse::<u32>().ok()?))),
        None => (rest, None),
    };
    let counter: i64 = counter.parse().ok()?;
    let behind = tx.state.tally.counter.checked_sub(counter)?;
    (0..=RESUME_CHANGES_MAX).contains(&behind).then_some((counter, open_after))
}
