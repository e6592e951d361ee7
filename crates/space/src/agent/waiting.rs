//! The space's side of a wait socket, from its first message to its confirmation.

use std::rc::Rc;

use loopback_domain::{
    AskRecord, AskResult, Delivery, Error, entry_at, result_for, results, undelivered,
    wording::Report,
};
use loopback_protocol::{ClosedReason, Problem, Status, Timestamp, limits::WAIT_ASKS_MAX};

use super::{answers, delivery, opening, own_ask, waiters};
use crate::{
    Caller, Result, Socket, SocketAdmission, Space, access,
    asks::{self, LoadedAsk, changes},
    from_json,
    random::is_id,
    sockets::{self, ALL_WAITS, Attachment, NORMAL, Wait, WaitPhase},
    to_json,
    transaction::Transaction,
    wait::{Accepted, Action, AwaitedAsks, Mode, SocketTags, SpaceMessage, Start, WorkerMessage},
};

/// Where a call stands once its move is made.
pub(super) enum AfterMove {
    Busy,
    /// It opened this ask, which can have no result yet.
    Opened(Box<AskRecord>),
    /// The asks are those of `AwaitedAsks::asks`, in order.
    Awaiting(AwaitedAsks, Vec<LoadedAsk>),
}

impl AfterMove {
    pub fn awaiting(ask: LoadedAsk, turn: u32, flags: AwaitedAsks) -> Self {
        Self::Awaiting(
            AwaitedAsks { asks: vec![(ask.record.head.id.clone(), turn)], ..flags },
            vec![ask],
        )
    }
}

/// One call's socket and what it asked for.
#[derive(Clone, Copy)]
pub(super) struct StartingCall<'a> {
    socket: &'a Rc<dyn Socket>,
    wait: &'a Wait,
    tagged_asks: &'a [String],
    mode: Mode,
    insist: bool,
}

impl StartingCall<'_> {
    pub fn id(&self) -> &str {
        &self.wait.call_id
    }

    pub const fn caller(&self) -> &Caller {
        &self.wait.caller
    }

    fn is_tagged_for(&self, awaited: &AwaitedAsks) -> bool {
        awaited.asks.iter().all(|(id, _)| self.tagged_asks.contains(id))
    }
}

impl Space {
    /// The socket can do nothing until its first message has shown a credential.
    pub fn admit_wait(&self, SocketTags { ask_ids, cancel_key }: SocketTags) -> SocketAdmission {
        let tagged_asks: Vec<_> =
            ask_ids.into_iter().filter(|id| is_id(id)).take(WAIT_ASKS_MAX).collect();
        let mut tags = vec![ALL_WAITS.to_owned()];
        tags.extend(
            tagged_asks.iter().cloned().chain(cancel_key.as_deref().map(waiters::cancel_tag)),
        );
        let attachment = Attachment::NewWait { tagged_asks };
        SocketAdmission { tags, replaced: None, attachment, frames: Vec::new() }
    }
}

pub fn handle_frame(
    space: &Space,
    now: Timestamp,
    socket: &Rc<dyn Socket>,
    attachment: Attachment,
    text: &str,
) {
    let phase = match attachment {
        Attachment::NewWait { tagged_asks } => WaitPhase::Starting { tagged_asks },
        Attachment::Wait(wait) => wait.phase,
        _ => return,
    };
    let handled = from_json(text).and_then(|message| match (message, phase) {
        (WorkerMessage::Start(start), WaitPhase::Starting { tagged_asks }) => space
            .operate_or_read(now, start.read_only, |tx| begin(tx, socket, &tagged_asks, *start)),
        (WorkerMessage::Confirm, WaitPhase::Holding { ask_id, result }) => {
            space.operate(now, |tx| {
                let socket = Rc::clone(socket);
                tx.after_commit(move || sockets::close(socket.as_ref(), NORMAL, ""));
                let ask = tx.db.asks().by_id(&ask_id)?;
                ask.map_or(Ok(()), |mut ask| delivery::confirm(tx, &mut ask, result))
            })
        }
        (WorkerMessage::Touch, WaitPhase::Waiting(awaited)) => {
            // The call goes on waiting whether or not this can be written.
            let touched = space.operate(now, |tx| waiters::refresh_wait_stamps(tx, &awaited));
            touched.or_else(|problem| {
                space.platform.log("wait.touch_failed", &problem.message);
                Ok(())
            })
        }
        _ => Ok(()),
    });
    if let Err(problem) = handled {
        socket.send(&to_json(&SpaceMessage::Refused(problem)).unwrap_or_default());
        sockets::close(socket.as_ref(), NORMAL, "");
    }
}

fn begin(
    tx: &mut Transaction,
    socket: &Rc<dyn Socket>,
    tagged_asks: &[String],
    start: Start,
) -> Result<()> {
    let Start { call_id, authorization, mode, insist, action, .. } = start;
    let caller = access::admit(tx, authorization)?;
    let wait =
        Wait { call_id, caller, phase: WaitPhase::Starting { tagged_asks: tagged_asks.to_vec() } };
    let call = &StartingCall { socket, wait: &wait, tagged_asks, mode, insist };
    let after_move = match action {
        Action::Open { opening, client } => opening::open(tx, call, *opening, client)?,
        Action::Answer(answering) => answers::answer(tx, call, answering)?,
        Action::Collect(ids) => collect(tx, call, ids)?,
        Action::Withdraw { ask_id, reason } => withdraw(tx, call, &ask_id, reason)?,
        Action::Resume(awaited) => resume(tx, call, awaited)?,
    };
    match after_move {
        AfterMove::Busy => sockets::tell(tx, socket, &SpaceMessage::Busy, Some(wait.clone())),
        AfterMove::Opened(ask) => {
            let awaited =
                AwaitedAsks { asks: vec![(ask.head.id.clone(), 0)], ..AwaitedAsks::default() };
            accept(tx, call, awaited, &ask, ask.head.created_at)
        }
        AfterMove::Awaiting(awaited, asks) => settle_or_accept(tx, call, awaited, asks),
    }
}

/// Loads an ask for a call, or gives `None` while another call holds one of its results.
pub(super) fn load_unless_held(
    tx: &Transaction,
    call: &StartingCall,
    record: AskRecord,
) -> Result<Option<LoadedAsk>> {
    let held: Vec<AskResult> = sockets::waits(tx, &record.head.id)
        .filter_map(|(_, wait)| match wait.phase {
            WaitPhase::Holding { ask_id, result } if ask_id == record.head.id => Some(result),
            _ => None,
        })
        .collect();
    if !held.is_empty() && !call.insist {
        return Ok(None);
    }
    let mut ask = asks::load(tx, record)?;
    // Only in this copy: if the holder's socket goes first, the result is undelivered again.
    for result in held {
        let delivery = match result {
            AskResult::Close => Some(&mut ask.record.close_delivery),
            AskResult::Reply(turn) => {
                ask.thread.get_mut((turn as usize).wrapping_sub(1)).map(|entry| &mut entry.delivery)
            }
        };
        delivery.into_iter().for_each(|delivery| *delivery = Delivery::Delivered);
    }
    Ok(Some(ask))
}

/// Gives the call its result if there is one, and otherwise accepts it.
fn settle_or_accept(
    tx: &mut Transaction,
    call: &StartingCall,
    awaited: AwaitedAsks,
    mut asks: Vec<LoadedAsk>,
) -> Result<()> {
    for ask in &mut asks {
        delivery::refresh_wait_stamp(tx, &mut ask.record)?;
    }
    let with_turns = || asks.iter().zip(awaited.asks.iter().map(|(_, turn)| *turn));
    let pick = |choose: fn(&AskRecord, &[_], u32) -> Option<AskResult>| {
        with_turns().find_map(|(ask, turn)| Some((ask, choose(&ask.record, &ask.thread, turn)?)))
    };
    let found = pick(undelivered).or_else(|| pick(result_for));
    let Some((first, turn)) = with_turns().next() else {
        return Err(Problem::invalid("askIds", "must name an ask"));
    };

    // A task gives only the first result after its turn, and cannot say `unrecorded`.
    let first_result = results(&first.record, &first.thread, turn).next().map(|(result, _)| result);
    let as_task = call.mode == Mode::Task
        && !awaited.unrecorded
        && found.map(|(_, result)| result) == first_result;
    if as_task {
        // An earlier call's cancellation or completion is not this one's own.
        if !tx.db.is_read_only() {
            tx.db.tasks().forget(first.record.number, turn)?;
        }
    } else if let Some((ask, result)) = found.filter(|_| call.is_tagged_for(&awaited)) {
        let redelivered = result.delivery(&ask.record, &ask.thread) != Some(Delivery::Fresh);
        delivery::advance(tx, &ask.record, result, Delivery::Handed)?;
        let report = Report { redelivered, ..waiters::report(tx, ask, result)? };
        return waiters::hand_over(tx, call.socket, call.wait, &awaited, report, result);
    }
    let since =
        entry_at(&first.thread, turn).map_or(first.record.head.created_at, |e| e.entry.at());
    let mode = if call.mode == Mode::Task && !as_task { Mode::Check } else { call.mode };
    for ask in asks.iter().skip(1).filter(|_| mode == Mode::Block) {
        waiters::note_possible_flip(tx, &ask.record, waiters::is_waited_on(tx, &ask.record));
    }
    accept(tx, &StartingCall { mode, ..*call }, awaited.clone(), &first.record, since)
}

fn accept(
    tx: &mut Transaction,
    call: &StartingCall,
    awaited: AwaitedAsks,
    first: &AskRecord,
    since: Timestamp,
) -> Result<()> {
    let needs_new_socket = call.mode != Mode::Task && !call.is_tagged_for(&awaited);
    let attaches = call.mode == Mode::Block && !needs_new_socket;
    if attaches {
        waiters::note_possible_flip(tx, first, waiters::is_waited_on(tx, first));
    }
    let wait = attaches.then(|| call.wait.in_phase(WaitPhase::Waiting(awaited.clone())));
    let pending = Report {
        rejoined: awaited.rejoined,
        remaining: awaited.listed.clone(),
        ..Report::pending(first)
    };
    let accepted =
        Accepted { space: tx.state.name.clone(), awaited, pending, since, needs_new_socket };
    sockets::tell(tx, call.socket, &SpaceMessage::Accepted(Box::new(accepted)), wait)
}

fn collect(tx: &mut Transaction, call: &StartingCall, ids: Vec<String>) -> Result<AfterMove> {
    let (mut listed, mut asks) = (Vec::new(), Vec::new());
    for id in ids {
        if !listed.contains(&id) {
            let record = own_ask(tx, call.caller(), &id)?;
            let Some(ask) = load_unless_held(tx, call, record)? else { return Ok(AfterMove::Busy) };
            asks.push(ask);
            listed.push(id);
        }
    }
    let flags = AwaitedAsks { listed: Some(listed), ..AwaitedAsks::default() };
    let awaits_person = |ask: &LoadedAsk| ask.record.head.status == Status::AwaitingHuman;
    let owed = asks.iter().position(|ask| undelivered(&ask.record, &ask.thread, 0).is_some());
    if owed.is_none() && asks.iter().any(awaits_person) {
        asks.retain(awaits_person);
        let turns = asks.iter().map(|ask| (ask.record.head.id.clone(), ask.record.turn)).collect();
        return Ok(AfterMove::Awaiting(AwaitedAsks { asks: turns, ..flags }, asks));
    }
    let ask = asks.into_iter().nth(owed.unwrap_or(0));
    let ask = ask.ok_or_else(|| Problem::invalid("askIds", "must name an ask"))?;
    Ok(AfterMove::awaiting(ask, 0, flags))
}

fn withdraw(
    tx: &mut Transaction,
    call: &StartingCall,
    id: &str,
    reason: Option<String>,
) -> Result<AfterMove> {
    let record = own_ask(tx, call.caller(), id)?;
    let Some(mut ask) = load_unless_held(tx, call, record)? else { return Ok(AfterMove::Busy) };
    if !ask.record.is_closed() {
        changes::close(tx, &mut ask.record, ClosedReason::Withdrawn, reason)?;
        // Other calls were handed the close just now, but to its author it is no repeat.
        ask.record.close_delivery = Delivery::Fresh;
    }
    Ok(AfterMove::awaiting(ask, 0, AwaitedAsks::default()))
}

fn resume(tx: &mut Transaction, call: &StartingCall, awaited: AwaitedAsks) -> Result<AfterMove> {
    let mut asks = Vec::new();
    for (id, turn) in &awaited.asks {
        let record = own_ask(tx, call.caller(), id)?;
        if *turn > record.turn {
            return Err(Error::AskMoved { seen: *turn, now: record.turn }.into());
        }
        let Some(ask) = load_unless_held(tx, call, record)? else { return Ok(AfterMove::Busy) };
        asks.push(ask);
    }
    Ok(AfterMove::Awaiting(awaited, asks))
}
