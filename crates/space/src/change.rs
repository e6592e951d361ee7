//! The one path by which an open ask changes: its waiting calls are served, it is stored, and the
//! inboxes are told.

use loopback_domain::{Delivery, EntryRecord, Item, entry_uploads, json_bytes, turns};
use loopback_protocol::{ClosedReason, Entry, Status};

use crate::{Result, inbox::broadcast::News, store::threads::Loaded, tx::Tx};

impl Tx<'_> {
    /// Appends one side's entries, which share a time, and returns the ask as JSON.
    pub fn append(
        &mut self,
        ask: &mut Loaded,
        entries: Vec<EntryRecord>,
        status: Status,
    ) -> Result<String> {
        let stored = ask.record.turn;
        for record in entries {
            ask.record.turn += 1;
            ask.record.thread_bytes += json_bytes(&record.entry);
            ask.record.head.updated_at = record.entry.at();
            if let Entry::Human(human) = &record.entry {
                ask.record.outcome = Some(human.reply.outcome());
                ask.record.reply_delivered = false;
            }
            ask.thread.push(record);
        }
        ask.record.head.status = status;
        ask.record.head.closed_at =
            (status == Status::Closed).then_some(ask.record.head.updated_at);

        let replied = ask.thread.last().is_some_and(|last| last.entry.human().is_some());
        if replied
            && self.serve_waiters(ask, Item::Reply(ask.record.turn))?
            && let Some(last) = ask.thread.last_mut()
        {
            last.delivery = Delivery::Handed;
        }
        for (turn, record) in turns(&ask.thread).skip(stored as usize) {
            self.insert_entry(&ask.record, turn, record)?;
            self.show_uploads(&ask.record, entry_uploads(&record.entry))?;
        }
        self.store_change(ask)
    }

    /// Closes an ask without a reply, and returns it as JSON.
    pub fn close(
        &mut self,
        ask: &mut Loaded,
        reason: ClosedReason,
        note: Option<String>,
    ) -> Result<String> {
        let head = &mut ask.record.head;
        head.status = Status::Closed;
        head.closed_at = Some(self.next_closed_at());
        head.closed_reason = Some(reason);
        head.closed_note = note.filter(|note| !loopback_domain::is_blank(note));
        if self.serve_waiters(ask, Item::Close)? {
            ask.record.close_delivery = Delivery::Handed;
        }
        self.store_change(ask)
    }

    fn store_change(&mut self, ask: &mut Loaded) -> Result<String> {
        self.update_record(&mut ask.record)?;
        self.keep_words(ask);
        self.notify_changed(ask)?;
        let json = ask.to_json()?;
        self.news.push(News::Changed { record: ask.record.clone(), json: json.clone() });
        Ok(json)
    }
}
