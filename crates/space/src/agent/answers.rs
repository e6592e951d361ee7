//! An agent's answer to a follow-up, or to briefing points.

use loopback_domain::{
    Answering, Delivery, EntryRecord, Error, Item, Verdict, entry_uploads, json_bytes, results,
    thread_full, turns,
};
use loopback_protocol::{Entry, Status};

use super::waiting::{Attempt, Step};
use crate::{Result, store::threads::Loaded, tx::Tx, wait::Following};

impl Tx<'_> {
    pub(super) fn answer(&mut self, call: &Attempt, answering: Answering) -> Result<Step> {
        let record = self.own_record(call.caller, &answering.ask_id)?;
        let Some(mut ask) = self.load_for(call, record)? else { return Ok(Step::Busy) };
        let own =
            turns(&ask.thread).rfind(|(_, record)| record.call_id.as_deref() == Some(call.call_id));
        let verdict = match own {
            Some((turn, _)) => Verdict::Retry(turn),
            None => answering.judge(&ask.record, &ask.prompt, &ask.thread, self.now)?,
        };
        let unrecorded = matches!(verdict, Verdict::Unseen(_));
        let turn = match verdict {
            Verdict::Retry(turn) | Verdict::Unseen(turn) => turn,
            Verdict::Append(entries) => {
                self.record_answer(
                    call,
                    &mut ask,
                    entries.into_iter().map(Entry::Agent).collect(),
                )?;
                ask.record.turn
            }
        };
        Ok(Step::follow(ask, turn, Following { unrecorded, ..Following::default() }))
    }

    fn record_answer(
        &mut self,
        call: &Attempt,
        ask: &mut Loaded,
        entries: Vec<Entry>,
    ) -> Result<()> {
        if !ask.record.thread_has_room(entries.len(), entries.iter().map(json_bytes).sum()) {
            return Err(Error::ContentInvalid(thread_full(
                "Withdraw this ask and open a new one.",
            ))
            .into());
        }
        self.check_uploads(
            call.caller,
            entries.iter().flat_map(entry_uploads),
            Error::ContentInvalid,
        )?;

        // Answering a reply shows that it arrived. Earlier ones were answered in their turn.
        let answered = results(&ask.record, &ask.thread, 0).next_back();
        if let Some((item @ Item::Reply(_), _)) = answered
            && self.advance_delivery(&ask.record, item, Delivery::Delivered)?
            && let Some(EntryRecord { entry: Entry::Human(human), delivery, .. }) =
                ask.thread.last_mut()
        {
            (human.delivered_at, *delivery) = (Some(self.now), Delivery::Delivered);
        }
        ask.record.reply_delivered = true;
        ask.record.wait_stamp = self.now;

        let call_id = Some(call.call_id.to_owned());
        let record =
            |entry| EntryRecord { entry, delivery: Delivery::Delivered, call_id: call_id.clone() };
        self.append(ask, entries.into_iter().map(record).collect(), Status::AwaitingHuman).map(drop)
    }
}
