//! A person's reply, and closing an ask whose agent has gone.

use loopback_domain::{
    Delivery, EntryRecord, Error, check_reply, entry_at, json_bytes, status_after, thread_full,
};
use loopback_protocol::{ClosedReason, Entry, HumanEntry, Outcome, Reply, Status};

use crate::{Caller, Result, store::threads::Loaded, tx::Tx};

impl Tx<'_> {
    pub fn reply(
        &mut self,
        caller: &Caller,
        id: &str,
        seen: Option<u32>,
        reply: Reply,
    ) -> Result<String> {
        let mut ask = self.load(self.record(id, None)?)?;
        let next = seen.and_then(|seen| entry_at(&ask.thread, seen.checked_add(1)?)?.entry.human());
        let is_theirs =
            |entry: &HumanEntry| entry.by.as_ref().is_some_and(|by| by.id == caller.actor.id);
        if next.is_some_and(|entry| is_theirs(entry) && entry.reply == reply) {
            ask.record.head.waiting = self.is_waiting(&ask.record);
            return ask.to_json();
        }
        check_turn(&ask, seen)?;
        if ask.damaged && reply.outcome() != Outcome::Dismissed {
            return Err(Error::ReplyInvalid(
                "This ask is damaged, so `outcome` can only be dismissed.".into(),
            )
            .into());
        }
        check_reply(ask.record.head.status, &ask.prompt, &ask.thread, &reply)?;
        self.check_uploads(caller, reply.images().iter().map(String::as_str), Error::ReplyInvalid)?;

        let status = status_after(&ask.prompt, &ask.thread, &reply);
        let closes = status == Status::Closed;
        let entry = Entry::Human(HumanEntry {
            reply,
            by: Some(caller.actor.clone()),
            via: caller.token.as_ref().map(|token| token.name.clone()),
            at: if closes { self.next_closed_at() } else { self.now },
            delivered_at: None,
        });
        if !closes && !ask.record.thread_has_room(1, json_bytes(&entry)) {
            return Err(Error::ReplyInvalid(thread_full(
                "Only a reply that closes it still fits.",
            ))
            .into());
        }
        self.drop_draft(caller, &ask.record)?;
        self.append(
            &mut ask,
            vec![EntryRecord { entry, delivery: Delivery::Fresh, call_id: None }],
            status,
        )
    }

    pub fn abandon(&mut self, id: &str, seen: Option<u32>, note: Option<String>) -> Result<String> {
        let mut ask = self.load(self.record(id, None)?)?;
        check_turn(&ask, seen)?;
        if ask.record.head.status == Status::AwaitingHuman {
            return Err(Error::NotYourTurn(Status::AwaitingHuman).into());
        }
        self.close(&mut ask, ClosedReason::Abandoned, note)
    }
}

/// The ask must be open, and as long as the person saw it.
fn check_turn(ask: &Loaded, seen: Option<u32>) -> Result<(), Error> {
    match seen {
        _ if ask.record.is_closed() => Err(Error::AskClosed),
        Some(seen) if seen != ask.record.turn => {
            Err(Error::AskMoved { seen, now: ask.record.turn })
        }
        _ => Ok(()),
    }
}
