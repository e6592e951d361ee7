//! The calls attached to an ask. They are found by socket tag, so none is kept in memory.

use std::{collections::BTreeSet, rc::Rc};

use loopback_domain::{
    AskRecord, Delivery, Error, Item, result_for, secret_hash,
    wording::{Ending, Report},
};
use loopback_protocol::Problem;

use super::waiting::Attempt;
use crate::{
    Caller, Result, Socket,
    inbox::broadcast::News,
    params,
    sockets::{Phase, WAITS, Wait},
    store::threads::Loaded,
    tx::Tx,
    wait::{Event, Following},
};

pub(super) fn cancel_tag(key: &str) -> String {
    secret_hash(key)
}

impl Wait {
    pub(super) fn going_on(&self, phase: Phase) -> Self {
        Self { id: self.id, caller: self.caller.clone(), phase }
    }

    /// The turn after which it waits for this ask, if it does.
    fn waits_after(&self, ask_id: &str) -> Option<u32> {
        let Phase::Waiting(following) = &self.phase else { return None };
        following.asks.iter().find(|(id, _)| id == ask_id).map(|(_, turn)| *turn)
    }
}

impl Tx<'_> {
    pub fn has_call_attached(&self, ask: &AskRecord) -> bool {
        self.waits(&ask.head.id).any(|(_, wait)| wait.waits_after(&ask.head.id).is_some())
    }

    pub fn is_waiting(&self, ask: &AskRecord) -> bool {
        !ask.is_closed() && (ask.followed_until.is_some() || self.has_call_attached(ask))
    }

    /// Every ask that an agent is waiting on.
    pub fn waiting_ids(&self) -> Result<BTreeSet<String>> {
        let followed =
            self.query("SELECT id FROM asks WHERE followed_until IS NOT NULL", params![])?;
        let mut ids: BTreeSet<_> = followed.into_iter().map(|mut row| row.text()).collect();
        for (_, wait) in self.waits(WAITS) {
            if let Phase::Waiting(following) = wait.phase {
                ids.extend(following.asks.into_iter().map(|(id, _)| id));
            }
        }
        Ok(ids)
    }

    /// Call before something that may change whether an agent waits on this ask.
    pub fn note_waiting(&mut self, ask: &AskRecord) {
        self.news.push(News::Waiting {
            was: self.is_waiting(ask),
            id: ask.head.id.clone(),
            record: Some(ask.clone()),
        });
    }

    /// Loads an ask for a call, or gives `None` while another call holds one of its results.
    pub(super) fn load_for(&self, call: &Attempt, record: AskRecord) -> Result<Option<Loaded>> {
        let held: Vec<Item> = (self.waits(&record.head.id))
            .filter_map(|(_, wait)| match wait.phase {
                Phase::Holding(id, item) if id == record.head.id => Some(item),
                _ => None,
            })
            .collect();
        if !held.is_empty() && !call.insist {
            return Ok(None);
        }
        let mut ask = self.load(record)?;
        // Only in this copy: if the holder's socket goes first, the result is undelivered again.
        for item in held {
            let delivery = match item {
                Item::Close => Some(&mut ask.record.close_delivery),
                Item::Reply(turn) => {
                    ask.thread.get_mut((turn as usize).wrapping_sub(1)).map(|e| &mut e.delivery)
                }
            };
            delivery.into_iter().for_each(|delivery| *delivery = Delivery::Delivered);
        }
        Ok(Some(ask))
    }

    /// Hands a new result to every call that waits for it. True if there was one.
    pub fn serve_waiters(&mut self, ask: &mut Loaded, item: Item) -> Result<bool> {
        let mut served = false;
        for (socket, wait) in self.waits(&ask.record.head.id) {
            let turn = wait.waits_after(&ask.record.head.id);
            let due = turn.and_then(|turn| result_for(&ask.record, &ask.thread, turn));
            let (Some(_), Phase::Waiting(following)) = (due, &wait.phase) else { continue };
            // Two of its asks may expire in one transaction, and it takes only one result.
            if following.asks.len() > 1 && !self.served.insert(wait.id) {
                continue;
            }
            ask.record.wait_stamp = self.now;
            if wait.caller.has_expired(self.now) {
                let why =
                    "The credential expired during the wait. Call wait_for_reply with a new one.";
                self.end_wait(
                    &socket,
                    &wait,
                    &Event::Refused(Error::Unauthorized(why.into()).into()),
                )?;
                continue;
            }
            self.note_detached(following, Some(&ask.record.head.id));
            let report = self.report(ask, item)?;
            self.hand(&socket, &wait, following, report, item)?;
            served = true;
        }
        Ok(served)
    }

    pub(super) fn report(&self, ask: &Loaded, item: Item) -> Result<Report> {
        let report = Report::of(item, &ask.record, &ask.prompt, &ask.thread);
        let mut report =
            report.ok_or_else(|| Problem::defect("a result is missing from its thread"))?;
        if let Ending::Replied(replied) = &mut report.ending {
            for id in replied.entry.reply.images() {
                replied.images.extend(self.stored_image(id, None)?);
            }
        }
        Ok(report)
    }

    pub(super) fn hand(
        &mut self,
        socket: &Rc<dyn Socket>,
        wait: &Wait,
        following: &Following,
        report: Report,
        item: Item,
    ) -> Result<()> {
        let others =
            |ids: &Vec<String>| ids.iter().filter(|id| **id != report.ask_id).cloned().collect();
        let remaining = following.listed.as_ref().map(others);
        let wait = wait.going_on(Phase::Holding(report.ask_id.clone(), item));
        let Following { rejoined, unrecorded, .. } = *following;
        let report = Box::new(Report { rejoined, unrecorded, remaining, ..report });
        self.tell(socket, &Event::Settled { space: self.meta.name.clone(), report }, Some(wait))
    }

    /// Ends a wait from our side. Its ask stays as it is, and a result that it held is undelivered.
    pub fn end_wait(
        &mut self,
        socket: &Rc<dyn Socket>,
        wait: &Wait,
        last_word: &Event,
    ) -> Result<()> {
        if let Phase::Waiting(following) = &wait.phase {
            self.detached(following)?;
        }
        self.tell(socket, last_word, None)
    }

    pub fn cancel_wait(&mut self, caller: &Caller, key: &str) -> Result<()> {
        let mut named = self
            .waits(&cancel_tag(key))
            .filter(|(_, wait)| wait.caller.actor.id == caller.actor.id);
        named.try_for_each(|(socket, wait)| self.end_wait(&socket, &wait, &Event::Cancelled))
    }

    /// A call has stopped waiting for these asks.
    pub fn detached(&mut self, following: &Following) -> Result<()> {
        self.note_detached(following, None);
        self.still_wanted(following)
    }

    pub(super) fn still_wanted(&self, following: &Following) -> Result<()> {
        for (id, _) in &following.asks {
            if let Some(mut ask) = self.find_record(id)? {
                self.refresh_stamp(&mut ask)?;
            }
        }
        Ok(())
    }

    fn note_detached(&mut self, following: &Following, except: Option<&String>) {
        let ids = following.asks.iter().map(|(id, _)| id).filter(|id| Some(*id) != except);
        self.news.extend(ids.map(|id| News::Waiting { was: true, id: id.clone(), record: None }));
    }
}
