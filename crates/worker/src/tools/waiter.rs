//! A waiting call, from its move to the moment its result is known to have been written.

use std::{cell::Cell, rc::Rc};

use loopback_domain::wording::Report;
use loopback_protocol::{Problem, Timestamp, limits::MINUTE_MS};
use loopback_space::{
    Credential,
    wait::{Accepted, Action, Following, Message, Mode, Start},
};

use super::{
    Output,
    line::{Heard, Line},
};
use crate::{
    Outcome, Result,
    edge::Edge,
    http::{
        Stream,
        guard::{host_of, is_loopback},
    },
    runtime::{bindings::random_uuid, now},
    visit::Visit,
};

/// How long a move may take to be stored, whatever the budget. No byte has been sent by then, and
/// clients allow 60 s for the first.
const ACCEPT_MS_MIN: u32 = 10_000;
const ACCEPT_MS_MAX: u32 = 45_000;
/// A third of the reattach window.
const TOUCH_INTERVAL_MS: i64 = 20 * MINUTE_MS;
/// A timer of no length fires once the runtime has written what it holds and polled its sockets.
const ONE_TURN_MS: i64 = 0;
/// A client that has gone is noticed a round trip after a write, and only if the body is still open.
const LOCAL_GRACE_MS: i64 = 1;
const REMOTE_GRACE_MS: i64 = 250;

pub enum Ending {
    /// `unfinished` is what to follow next, if this is `pending` only because time ran out.
    Result {
        output: Output,
        unfinished: Option<Following>,
    },
    Refused(Problem),
}

pub struct Waiter {
    line: Line,
    mode: Mode,
    deadline: Timestamp,
    /// A result that was there from the start.
    ready: Option<Heard>,
    /// Whether nothing but the client's kind set how long it waits.
    pub on_default_budget: bool,
    _seat: Option<Seat>,
}

impl Waiter {
    /// Returns once the move is stored or refused.
    pub async fn begin(
        visit: &Rc<Visit>,
        action: Action,
        mut mode: Mode,
        wait_ms: u32,
        cancel_key: Option<String>,
    ) -> Result<Self> {
        visit.before().await?;
        let seat =
            (mode == Mode::Block).then(|| Seat::take(visit.edge.settings.waits_max)).flatten();
        if mode == Mode::Block && seat.is_none() {
            mode = Mode::Check;
        }
        let (started, opens) = (now(), matches!(action, Action::Open { .. }));
        let start = Start { call_id: random_uuid(), mode, insist: false, action };
        let mut line = Line::new(Rc::clone(visit), start, cancel_key);
        let heard =
            match line.next(started.plus(wait_ms.clamp(ACCEPT_MS_MIN, ACCEPT_MS_MAX).into())).await
            {
                Heard::Refused(problem) => Err(problem),
                Heard::Silence if line.accepted.is_none() => Err(line
                    .last_failure
                    .take()
                    .unwrap_or_else(|| Problem::defect("the space did not answer"))),
                heard => Ok(heard),
            };
        let opened =
            opens && line.accepted.as_ref().is_some_and(|accepted| !accepted.following.rejoined);
        visit
            .after(heard.as_ref().map(|_| if opened { Outcome::Opened } else { Outcome::Done }))
            .await;
        let ready = Some(heard?).filter(|heard| !matches!(heard, Heard::Accepted | Heard::Silence));

        // Returning `pending` as the credential ends lets the agent come back with a new one.
        let mut deadline = started.plus(if mode == Mode::Block { wait_ms.into() } else { 0 });
        let mut on_default_budget = mode == Mode::Block;
        if let Credential::Verified(identity) = &visit.pass.credential
            && let Some(expiry) = identity.caller.expires_at.filter(|at| *at < deadline)
        {
            (deadline, on_default_budget) = (expiry, false);
        }
        Ok(Self { line, mode, deadline, ready, on_default_budget, _seat: seat })
    }

    /// The move, if the client is to poll a task for its result.
    pub fn task(&self) -> Option<&Accepted> {
        self.line.accepted.as_deref().filter(|accepted| {
            self.mode == Mode::Task && self.ready.is_none() && !accepted.elsewhere
        })
    }

    /// Writes a heartbeat now and on every lap, and then the ending. A result counts as delivered
    /// only if the client is still there a moment after it was written.
    pub async fn deliver(
        self,
        stream: Rc<Stream>,
        heartbeat: impl Fn(u32) -> String,
        encode: impl AsyncFnOnce(Ending) -> String,
    ) {
        let holding = self.write_ending(&stream, heartbeat, encode).await;
        drop(stream);
        // A client discards a body that never ends, so the end must be out before the confirmation.
        if let Some(mut line) = holding
            && line.holds_for(ONE_TURN_MS).await
        {
            line.end_with(&Message::Confirm);
        }
    }

    /// Gives the line back if it holds a result that the client was there to receive.
    async fn write_ending(
        mut self,
        stream: &Stream,
        heartbeat: impl Fn(u32) -> String,
        encode: impl AsyncFnOnce(Ending) -> String,
    ) -> Option<Line> {
        let edge = Rc::clone(&self.line.visit.edge);
        let heard = self.wait(stream, heartbeat).await;
        let settled = matches!(heard, Heard::Settled { .. });
        let ending = match (heard, self.line.accepted.take()) {
            (Heard::Settled { space, report }, _) => result(&edge, &space, *report, None),
            (Heard::Refused(problem), _) => Ending::Refused(problem),
            (Heard::Silence, Some(accepted)) => {
                let unfinished = self.on_default_budget.then_some(accepted.following);
                result(&edge, &accepted.space, accepted.pending, unfinished)
            }
            _ => return None,
        };
        if !settled || matches!(ending, Ending::Refused(_)) {
            // Detach first, so that no reply is handed to a call that has stopped listening.
            drop(self);
            stream.write(&encode(ending).await).await;
            return None;
        }
        if !stream.write(&encode(ending).await).await {
            return None;
        }
        let local = is_loopback(host_of(edge.request.origin()));
        let grace_ms = if local { LOCAL_GRACE_MS } else { REMOTE_GRACE_MS };
        // A hang-up that arrives in the same turn as the timer may be handled after it.
        (self.line.holds_for(grace_ms).await && self.line.holds_for(ONE_TURN_MS).await)
            .then_some(self.line)
    }

    async fn wait(&mut self, stream: &Stream, heartbeat: impl Fn(u32) -> String) -> Heard {
        let lap_ms = i64::from(self.line.visit.edge.budgets().keep_alive_ms);
        let (mut laps, mut lap_at, mut touched_at) = (0, now(), now());
        loop {
            if now() >= lap_at {
                if !stream.write(&heartbeat(laps)).await {
                    return Heard::Gone;
                }
                (laps, lap_at) = (laps + 1, now().plus(lap_ms));
            }
            if let Some(ready) = self.ready.take() {
                return ready;
            }
            if now() >= self.deadline {
                return Heard::Silence;
            }
            if now().since(touched_at) >= TOUCH_INTERVAL_MS {
                self.line.send(&Message::Touch);
                touched_at = now();
            }
            match self.line.next(lap_at.min(self.deadline)).await {
                Heard::Accepted | Heard::Silence => {}
                last => return last,
            }
        }
    }
}

fn result(edge: &Edge, space: &str, report: Report, unfinished: Option<Following>) -> Ending {
    render(edge, space, report)
        .map_or_else(Ending::Refused, |output| Ending::Result { output, unfinished })
}

pub fn render(edge: &Edge, space: &str, report: Report) -> Result<Output> {
    let (url, images) = (edge.inbox_url(space, Some(&report.ask_id)), report.images().to_vec());
    let (reply, text) = report.render(url, &format!("{}/api/v1/files/", edge.origin()));
    Ok(Output { images, ..Output::new(&reply, text)? })
}

/// A place among the blocked calls. workerd exits when it runs out of files, so they are counted.
struct Seat;

thread_local!(static SEATS_TAKEN: Cell<u32> = const { Cell::new(0) });

impl Seat {
    fn take(seats: Option<u32>) -> Option<Self> {
        let taken = SEATS_TAKEN.get();
        seats.is_none_or(|seats| taken < seats).then(|| {
            SEATS_TAKEN.set(taken + 1);
            Self
        })
    }
}

impl Drop for Seat {
    fn drop(&mut self) {
        SEATS_TAKEN.set(SEATS_TAKEN.get().saturating_sub(1));
    }
}
