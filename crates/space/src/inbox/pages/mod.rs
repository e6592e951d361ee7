//! Whole asks: one, a snapshot, or a page of history.

mod piecewise;

use loopback_domain::AskRecord;
use loopback_protocol::{
    AskPage, HistoryQuery, Snapshot,
    limits::{PAGE_ITEMS_DEFAULT, RECENT_ASKS},
};
pub use piecewise::PiecewiseBody;
use piecewise::{Page, PageFiller};

use crate::{
    Caller, Result,
    agent::waiters,
    asks::{self, LoadedAsk},
    search,
    store::asks::AskFilter,
    transaction::Transaction,
};

const RECORDS_READ_AT_ONCE: usize = 200;

pub fn one_ask(tx: &Transaction, _: &Caller, id: String) -> Result<LoadedAsk> {
    let mut record = asks::find(tx, &id, None)?;
    record.head.waiting = waiters::is_waited_on(tx, &record);
    asks::load(tx, record)
}

/// The oldest open asks have first claim on its room.
pub fn snapshot(tx: &Transaction, _: &Caller) -> Result<Page<Snapshot>> {
    let waiting = waiters::all_waited_on(tx)?;
    let (mut filler, mut open) = (PageFiller::default(), Vec::new());
    for numbers in tx.db.asks().open_numbers()?.chunks(RECORDS_READ_AT_ONCE) {
        let mut records = tx.db.asks().oldest_first(numbers)?;
        records.iter_mut().for_each(|ask| ask.head.waiting = waiting.contains(&ask.head.id));
        open.extend(filler.take(tx, records)?);
        if filler.is_full {
            break;
        }
    }
    open.reverse();
    let recent = filler.take(tx, recently_closed(tx)?)?;
    Page::new([("open", open), ("recent", recent)], filler.is_full.then_some(("truncated", true)))
}

pub fn recently_closed(tx: &Transaction) -> Result<Vec<AskRecord>> {
    tx.db.asks().closed_before(None, &AskFilter::default(), RECENT_ASKS)
}

pub fn history(tx: &mut Transaction, _: &Caller, query: HistoryQuery) -> Result<Page<AskPage>> {
    let words = search::prepare(tx, query.q.as_deref())?;
    let limit = query.limit.unwrap_or(PAGE_ITEMS_DEFAULT) as usize;
    let filter = AskFilter {
        project: query.project.as_deref(),
        words: words.as_deref(),
        ..AskFilter::default()
    };
    let mut records = tx.db.asks().closed_before(query.before, &filter, limit + 1)?;
    let closes: Vec<_> = records.iter().filter_map(|ask| ask.head.closed_at).collect();
    records.truncate(limit);
    let items = PageFiller::default().take(tx, records)?;
    let last = closes.iter().take(items.len()).next_back().filter(|_| closes.len() > items.len());
    Page::new([("items", items)], last.map(|at| ("nextBefore", at)))
}
