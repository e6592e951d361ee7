//! `list_asks`. It reads only, and marks nothing delivered.

use loopback_domain::json_bytes;
use loopback_protocol::{
    ADMIN, ListAsks, ListedAsk,
    limits::{PAGE_ITEMS_DEFAULT, REPLY_BYTES_MAX},
};

use super::waiters;
use crate::{Caller, Result, asks, search, store::asks::AskFilter, transaction::Transaction};

pub fn list_asks(tx: &mut Transaction, caller: &Caller, query: ListAsks) -> Result<Vec<ListedAsk>> {
    let words = search::prepare(tx, query.query.as_deref())?;
    let filter = AskFilter {
        raiser_id: caller.confined_to(ADMIN),
        project: query.project.as_deref(),
        agent: query.agent.as_deref(),
        status: query.status,
        words: words.as_deref(),
    };
    // All the replies together must fit in a model's view, as one reply does.
    let (mut items, mut room) = (Vec::new(), REPLY_BYTES_MAX);
    for mut record in tx.db.asks().newest(&filter, query.limit.unwrap_or(PAGE_ITEMS_DEFAULT))? {
        record.head.waiting = waiters::is_waited_on(tx, &record);
        let (thread, _) = asks::load_thread(tx, &record)?;
        let last = thread.iter().rev().find_map(|record| record.entry.human());
        let last_reply = last.and_then(|entry| {
            room = room.checked_sub(json_bytes(&entry.reply))?;
            Some(entry.reply.clone())
        });
        items.push(ListedAsk { summary: record.summary(), last_reply });
    }
    Ok(items)
}
