//! Whole asks: one, a snapshot, or a page of history.

use loopback_domain::AskRecord;
use loopback_protocol::{
    HistoryQuery, Timestamp,
    limits::{PAGE_BYTES_MAX, PAGE_ITEMS_DEFAULT, RECENT_ASKS},
};

use crate::{Param, Result, params, store::asks::select_asks, tx::Tx};

/// What is left of a page once its own keys, and a frame round it, are counted.
const ASKS_BYTES_MAX: usize = PAGE_BYTES_MAX - 256;

impl Tx<'_> {
    pub fn read_ask(&self, id: &str) -> Result<String> {
        let mut record = self.record(id, None)?;
        record.head.waiting = self.is_waiting(&record);
        self.load(record)?.to_json()
    }

    /// The JSON of a `Snapshot`. The oldest open asks have first claim on its room.
    pub fn snapshot(&self) -> Result<String> {
        let waiting = self.waiting_ids()?;
        let mut open =
            self.records(select_asks!("closed_at IS NULL ORDER BY created_at, number"), params![])?;
        open.iter_mut().for_each(|ask| ask.head.waiting = waiting.contains(&ask.head.id));
        let recent = self.recently_closed()?;
        let (open_count, total) = (open.len(), open.len() + recent.len());

        let mut open = self.fill_page(open.into_iter().chain(recent))?;
        let truncated = if open.len() < total { ",\"truncated\":true" } else { "" };
        let recent = open.split_off(open_count.min(open.len()));
        open.reverse();
        Ok(format!(
            "{{\"open\":[{}],\"recent\":[{}]{truncated}}}",
            open.join(","),
            recent.join(",")
        ))
    }

    pub fn recently_closed(&self) -> Result<Vec<AskRecord>> {
        self.records(
            select_asks!("closed_at IS NOT NULL ORDER BY closed_at DESC LIMIT ?"),
            params![RECENT_ASKS],
        )
    }

    /// The JSON of an `AskPage`.
    pub fn history(&mut self, query: &HistoryQuery) -> Result<String> {
        let words = self.search_expression(query.q.as_deref())?;
        let limit = query.limit.unwrap_or(PAGE_ITEMS_DEFAULT) as usize;
        let mut sql = String::from(select_asks!("closed_at IS NOT NULL AND closed_at < ?"));
        let mut params = vec![Param::from(query.before.unwrap_or(Timestamp(1 << 52)))];
        if let Some(project) = &query.project {
            sql += " AND project = ?";
            params.push(project.into());
        }
        if let Some(words) = &words {
            sql += " AND number IN (SELECT rowid FROM search WHERE search MATCH ?)";
            params.push(words.into());
        }
        sql += " ORDER BY closed_at DESC LIMIT ?";
        params.push((limit + 1).into());

        let records = self.records(&sql, &params)?;
        let closes: Vec<_> = records.iter().filter_map(|ask| ask.head.closed_at).collect();
        let items = self.fill_page(records.into_iter().take(limit))?;
        let last =
            closes.iter().take(items.len()).next_back().filter(|_| closes.len() > items.len());
        let next = last.map(|at| format!(",\"nextBefore\":\"{at}\"")).unwrap_or_default();
        Ok(format!("{{\"items\":[{}]{next}}}", items.join(",")))
    }

    /// The JSON of each ask, for as many as fit in a page.
    fn fill_page(&self, records: impl Iterator<Item = AskRecord>) -> Result<Vec<String>> {
        let (mut page, mut bytes) = (Vec::new(), 0);
        for record in records {
            let json = self.load(record)?.to_json()?;
            bytes += json.len() + 1;
            if bytes > ASKS_BYTES_MAX {
                break;
            }
            page.push(json);
        }
        Ok(page)
    }
}
