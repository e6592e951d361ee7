//! `list_asks`. It reads only, and marks nothing delivered.

use loopback_domain::json_bytes;
use loopback_protocol::{
    ADMIN, ListAsks, ListedAsk, Status,
    limits::{PAGE_BYTES_MAX, PAGE_ITEMS_DEFAULT},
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

        let (mut items, mut bytes) = (Vec::new(), 0);
        for mut record in self.records(&sql, &params)? {
            record.head.waiting = self.is_waiting(&record);
            let (thread, _) = self.thread(&record)?;
            let last_reply = thread.iter().rev().find_map(|record| record.entry.human());
            let item = ListedAsk {
                summary: record.summary(),
                last_reply: last_reply.map(|entry| entry.reply.clone()),
            };
            bytes += json_bytes(&item);
            if bytes > PAGE_BYTES_MAX {
                break;
            }
            items.push(item);
        }
        Ok(items)
    }
}
