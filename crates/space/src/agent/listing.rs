//! `list_asks`. It reads only, and marks nothing delivered.

use loopback_domain::json_bytes;
use loopback_protocol::{
    ADMIN, ListAsks, ListedAsk, Status,
    limits::{PAGE_ITEMS_DEFAULT, REPLY_BYTES_MAX},
};

use crate::{Caller, Param, Result, store::asks::select_asks, tx::Tx};

impl Tx<'_> {
    pub fn list_asks(&mut self, caller: &Caller, query: &ListAsks) -> Result<Vec<ListedAsk>> {
        let words = self.search_expression(query.query.as_deref())?;
        let raiser = caller.confined_to(ADMIN);
        let filters = [
            ("raiser_id = ?", raiser),
            ("project = ?", query.project.as_deref()),
            ("agent = ?", query.agent.as_deref()),
            ("status = ?", query.status.map(Status::as_str)),
            ("number IN (SELECT rowid FROM search WHERE search MATCH ?)", words.as_deref()),
        ];
        let open_only = query.status.is_some_and(|status| status != Status::Closed);
        let mut sql = String::from(if open_only {
            select_asks!("closed_at IS NULL")
        } else {
            select_asks!("1")
        });
        let mut params = Vec::new();
        for (filter, value) in filters.into_iter().filter(|(_, value)| value.is_some()) {
            sql += &format!(" AND {filter}");
            params.push(Param::from(value));
        }
        // The two orders agree; each has an index for its case.
        sql += if raiser.is_some() {
            " ORDER BY ordinal DESC LIMIT ?"
        } else {
            " ORDER BY number DESC LIMIT ?"
        };
        params.push(query.limit.unwrap_or(PAGE_ITEMS_DEFAULT).into());

        // All the replies together must fit in a model's view, as one reply does.
        let (mut items, mut room) = (Vec::new(), REPLY_BYTES_MAX);
        for mut record in self.records(&sql, &params)? {
            record.head.waiting = self.is_waiting(&record);
            let (thread, _) = self.thread(&record)?;
            let last = thread.iter().rev().find_map(|record| record.entry.human());
            let last_reply = last.and_then(|entry| {
                room = room.checked_sub(json_bytes(&entry.reply))?;
                Some(entry.reply.clone())
            });
            items.push(ListedAsk { summary: record.summary(), last_reply });
        }
        Ok(items)
    }
}
