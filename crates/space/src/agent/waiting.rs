//! A waiting call, from its socket's first message to its confirmation.

use std::rc::Rc;

use loopback_domain::{
    AskRecord, Delivery, Error, Item, entry_at, result_for, results, undelivered, wording::Report,
};
use loopback_protocol::{ClosedReason, Problem, Status, Timestamp, limits::WAIT_ASKS_MAX};

use super::waiters::cancel_tag;
use crate::{
    Admission, Caller, Result, Socket, Space, from_json,
    inbox::broadcast::News,
    sockets::{NORMAL, Phase, Role, WAITS, Wait, end},
    store::threads::Loaded,
    to_json,
    tx::{Tx, is_id},
    wait::{Accepted, Action, Event, Following, Message, Mode, Request, Start},
};

/// Where a call stands once its move is made.
pub(super) enum Step {
    Busy,
    /// It opened this ask, which can have no result yet.
    Opened(Box<AskRecord>),
    /// `asks` are those of `Following::asks`, in order.
    Follow(Following, Vec<Loaded>),
}

impl Step {
    pub fn follow(ask: Loaded, turn: u32, flags: Following) -> Self {
        Self::Follow(
            Following { asks: vec![(ask.record.head.id.clone(), turn)], ..flags },
            vec![ask],
        )
    }
}

/// One call's socket and what it asked for.
pub(super) struct Attempt<'a> {
    pub socket: &'a Rc<dyn Socket>,
    pub wait: &'a Wait,
    pub caller: &'a Caller,
    pub tagged: &'a [String],
    pub call_id: &'a str,
    pub mode: Mode,
    pub insist: bool,
}

impl Space {
    pub fn admit_wait(&self, now: Timestamp, request: Request) -> Result<Admission> {
        let caller = self.operate(now, |tx| tx.admit(request.pass))?;
        let mut ask_ids: Vec<_> = request.ask_ids.into_iter().filter(|id| is_id(id)).collect();
        ask_ids.truncate(WAIT_ASKS_MAX);
        let mut tags = vec![WAITS.to_owned()];
        tags.extend(ask_ids.iter().cloned().chain(request.cancel_key.as_deref().map(cancel_tag)));
        let id =
            u32::from_le_bytes(self.platform.random()?.first_chunk().copied().unwrap_or_default());
        Ok(Admission {
            replaced: None,
            tags,
            role: Role::Wait(Wait { id, caller, phase: Phase::New(ask_ids) }),
            frames: vec![],
        })
    }

    pub(crate) fn wait_message(
        &self,
        now: Timestamp,
        socket: &Rc<dyn Socket>,
        wait: Wait,
        text: &str,
    ) {
        let done = from_json(text).and_then(|message| {
            self.operate(now, |tx| match (message, &wait.phase) {
                (Message::Start(start), Phase::New(tagged)) => {
                    let Start { call_id, mode, insist, action } = *start;
                    let caller = &wait.caller;
                    tx.start(
                        &Attempt {
                            socket,
                            wait: &wait,
                            caller,
                            tagged,
                            call_id: &call_id,
                            mode,
                            insist,
                        },
                        action,
                    )
                }
                (Message::Confirm, Phase::Holding(id, item)) => {
                    let socket = Rc::clone(socket);
                    tx.after_commit(move || end(socket.as_ref(), NORMAL, ""));
                    tx.find_record(id)?.map_or(Ok(()), |mut ask| tx.confirm(&mut ask, *item))
                }
                (Message::Touch, Phase::Waiting(following)) => tx.still_wanted(following),
                _ => Ok(()),
            })
        });
        if let Err(problem) = done {
            socket.send(&to_json(&Event::Refused(problem)).unwrap_or_default());
            end(socket.as_ref(), NORMAL, "");
        }
    }
}

impl Tx<'_> {
    fn start(&mut self, call: &Attempt, action: Action) -> Result<()> {
        let step = match action {
            Action::Open { opening, client } => self.open(call, *opening, client)?,
            Action::Answer(answering) => self.answer(call, answering)?,
            Action::Collect(ids) => self.collect(call, ids)?,
            Action::Withdraw { ask_id, reason } => self.withdraw(call, &ask_id, reason)?,
            Action::Resume(following) => self.resume(call, following)?,
        };
        match step {
            Step::Busy => self.tell(call.socket, &Event::Busy, Some(call.wait.clone())),
            Step::Opened(ask) => {
                let following =
                    Following { asks: vec![(ask.head.id.clone(), 0)], ..Following::default() };
                self.accept(call, following, &ask, ask.head.created_at)
            }
            Step::Follow(following, asks) => self.follow(call, following, asks),
        }
    }

    /// Gives the call its result if there is one, and otherwise accepts it.
    fn follow(
        &mut self,
        call: &Attempt,
        following: Following,
        mut asks: Vec<Loaded>,
    ) -> Result<()> {
        for ask in &mut asks {
            self.refresh_stamp(&mut ask.record)?;
        }
        let followed = || asks.iter().zip(following.asks.iter().map(|(_, turn)| *turn));
        let pick = |choose: fn(&AskRecord, &[_], u32) -> Option<Item>| {
            followed().find_map(|(ask, turn)| Some((ask, choose(&ask.record, &ask.thread, turn)?)))
        };
        let result = pick(undelivered).or_else(|| pick(result_for));
        let Some((first, turn)) = followed().next() else {
            return Err(Problem::invalid("askIds", "must name an ask"));
        };

        // A task gives only the first result after its turn, and cannot say `unrecorded`.
        let first_result = results(&first.record, &first.thread, turn).next().map(|(item, _)| item);
        let as_task = call.mode == Mode::Task
            && !following.unrecorded
            && result.map(|(_, item)| item) == first_result;
        if as_task {
            self.restart_task(&first.record, turn)?;
        } else if let Some((ask, item)) = result.filter(|_| call.covers(&following)) {
            let redelivered = item.delivery(&ask.record, &ask.thread) != Some(Delivery::Fresh);
            self.advance_delivery(&ask.record, item, Delivery::Handed)?;
            let report = Report { redelivered, ..self.report(ask, item)? };
            return self.hand(call.socket, call.wait, &following, report, item);
        }
        let since =
            entry_at(&first.thread, turn).map_or(first.record.head.created_at, |e| e.entry.at());
        let mode = if call.mode == Mode::Task && !as_task { Mode::Check } else { call.mode };
        for ask in asks.iter().skip(1).filter(|_| mode == Mode::Block) {
            self.note_waiting(&ask.record);
        }
        self.accept(&Attempt { mode, ..*call }, following.clone(), &first.record, since)
    }

    fn accept(
        &mut self,
        call: &Attempt,
        following: Following,
        first: &AskRecord,
        since: Timestamp,
    ) -> Result<()> {
        let elsewhere = call.mode != Mode::Task && !call.covers(&following);
        let attach = call.mode == Mode::Block && !elsewhere;
        if attach {
            self.note_waiting(first);
        }
        let wait = attach.then(|| call.wait.going_on(Phase::Waiting(following.clone())));
        let pending = Report {
            rejoined: following.rejoined,
            remaining: following.listed.clone(),
            ..Report::pending(first)
        };
        let accepted =
            Accepted { space: self.meta.name.clone(), following, pending, since, elsewhere };
        self.tell(call.socket, &Event::Accepted(Box::new(accepted)), wait)
    }

    fn collect(&mut self, call: &Attempt, ids: Vec<String>) -> Result<Step> {
        let (mut listed, mut asks) = (Vec::new(), Vec::new());
        for id in ids {
            if !listed.contains(&id) {
                let Some(ask) = self.load_for(call, self.own_record(call.caller, &id)?)? else {
                    return Ok(Step::Busy);
                };
                asks.push(ask);
                listed.push(id);
            }
        }
        let flags = Following { listed: Some(listed), ..Following::default() };
        let is_theirs = |ask: &Loaded| ask.record.head.status == Status::AwaitingHuman;
        let owed = asks.iter().position(|ask| undelivered(&ask.record, &ask.thread, 0).is_some());
        if owed.is_none() && asks.iter().any(is_theirs) {
            asks.retain(is_theirs);
            let turns =
                asks.iter().map(|ask| (ask.record.head.id.clone(), ask.record.turn)).collect();
            return Ok(Step::Follow(Following { asks: turns, ..flags }, asks));
        }
        let ask = asks.into_iter().nth(owed.unwrap_or(0));
        Ok(Step::follow(
            ask.ok_or_else(|| Problem::invalid("askIds", "must name an ask"))?,
            0,
            flags,
        ))
    }

    fn withdraw(&mut self, call: &Attempt, id: &str, reason: Option<String>) -> Result<Step> {
        let Some(mut ask) = self.load_for(call, self.own_record(call.caller, id)?)? else {
            return Ok(Step::Busy);
        };
        if !ask.record.is_closed() {
            self.close(&mut ask, ClosedReason::Withdrawn, reason)?;
            // Other calls were handed the close just now, but to its author it is no repeat.
            ask.record.close_delivery = Delivery::Fresh;
        }
        Ok(Step::follow(ask, 0, Following::default()))
    }

    fn resume(&mut self, call: &Attempt, following: Following) -> Result<Step> {
        let mut asks = Vec::new();
        for (id, turn) in &following.asks {
            let record = self.own_record(call.caller, id)?;
            if *turn > record.turn {
                return Err(Error::AskMoved { seen: *turn, now: record.turn }.into());
            }
            let Some(ask) = self.load_for(call, record)? else { return Ok(Step::Busy) };
            asks.push(ask);
        }
        Ok(Step::Follow(following, asks))
    }

    /// A result has reached an agent for good.
    pub(super) fn confirm(&mut self, ask: &mut AskRecord, item: Item) -> Result<()> {
        if self.advance_delivery(ask, item, Delivery::Delivered)?
            && let Item::Reply(turn) = item
        {
            // A reply that is not the last entry was either answered, or followed by a later one.
            ask.reply_delivered |= turn == ask.turn;
            self.update_reply_delivered(ask)?;
            ask.head.waiting = self.is_waiting(ask);
            self.news.push(News::Delivered(ask.clone()));
        }
        Ok(())
    }
}

impl Attempt<'_> {
    fn covers(&self, following: &Following) -> bool {
        following.asks.iter().all(|(id, _)| self.tagged.contains(id))
    }
}
