//! The Worker's side of a wait, with a step for each place at which it can be cut.

use std::{cell::RefCell, collections::VecDeque, rc::Rc};

use loopback_domain::wording::Report;
use loopback_space::wait::{Accepted, Request, Start};

use super::{World, agent::Heard, agent::pass_of_agent, pick, promises::Purpose};
use crate::support::*;

/// Fewer than the Worker's, so that insisting is common.
const BUSY_TRIES: u8 = 3;

pub struct Call {
    pub agent: usize,
    pub client: Client,
    pub purpose: Rc<Purpose>,
    /// The tool call as the agent made it.
    pub action: Action,
    pub start: Start,
    link: Option<Rc<RefCell<Link>>>,
    accepted: Option<Accepted>,
    busy_count: u8,
    stage: Stage,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Client {
    Listening,
    /// The Worker finds out when it next writes.
    Gone,
    /// It reads nothing more, and the Worker never finds out.
    Deaf,
}

enum Stage {
    Waiting,
    Holding(Report),
    Written(Report),
}

/// A wait socket, with what is in flight each way.
pub struct Link {
    socket: Rc<FakeSocket>,
    purpose: Rc<Purpose>,
    up: VecDeque<Message>,
    down: VecDeque<Event>,
    state: LinkState,
}

#[derive(Clone, Copy, PartialEq)]
enum LinkState {
    Open,
    HungUp,
    /// The space may go on for long without noticing.
    Broken,
}

impl Call {
    fn can_advance(&self) -> bool {
        let has_news = |link: &Link| !link.down.is_empty() || link.state != LinkState::Open;
        !matches!(self.stage, Stage::Waiting)
            || self.link.as_ref().is_none_or(|l| has_news(&l.borrow()))
    }

    fn send(&self, message: Message) {
        let link = self.link.as_ref().map(|link| link.borrow_mut());
        if let Some(mut link) = link.filter(|link| link.state == LinkState::Open) {
            link.up.push_back(message);
        }
    }

    fn send_start(&self) {
        self.send(Message::Start(Box::new(self.start.clone())));
    }

    fn hang_up(&mut self) {
        if let Some(link) = self.link.take().filter(|link| link.borrow().state == LinkState::Open) {
            link.borrow_mut().state = LinkState::HungUp;
        }
    }
}

impl Link {
    /// Any part of what was in flight may still arrive.
    pub fn sever(&mut self, rng: &mut fastrand::Rng) {
        self.up.truncate(rng.usize(..=self.up.len()));
        self.down.truncate(rng.usize(..=self.down.len()));
        self.state = LinkState::Broken;
    }
}

impl World<'_> {
    pub fn begin_call(
        &mut self,
        agent: usize,
        mode: Mode,
        action: Action,
        purpose: Rc<Purpose>,
    ) -> &mut Call {
        let start = self.rig.start(mode, action.clone());
        self.calls.push(Call {
            agent,
            client: Client::Listening,
            purpose,
            action,
            start,
            link: None,
            accepted: None,
            busy_count: 0,
            stage: Stage::Waiting,
        });
        self.calls.last_mut().unwrap()
    }

    pub fn call_advances(&mut self) -> bool {
        let Some(index) = pick(&mut self.rng, &self.calls, Call::can_advance) else { return false };
        let mut call = self.calls.swap_remove(index);
        match self.advance(&mut call) {
            Some(heard) => self.end_call(call, heard),
            None => self.calls.push(call),
        }
        true
    }

    /// A call touches its asks, or its budget runs out. Neither happens once faults have stopped,
    /// so that a missed wake-up cannot hide behind a retry.
    pub fn call_runs_long(&mut self) -> bool {
        let waiting = |call: &Call| matches!(call.stage, Stage::Waiting);
        let drawn = pick(&mut self.rng, &self.calls, waiting).filter(|_| !self.is_calm());
        let Some(index) = drawn else { return false };
        if self.rng.u8(..3) == 0 {
            self.calls[index].send(Message::Touch);
            return true;
        }
        let mut call = self.calls.swap_remove(index);
        let heard = match call.accepted.take() {
            Some(accepted) if call.client == Client::Listening && self.rng.bool() => {
                let resume = Action::Resume(accepted.following);
                self.begin_call(call.agent, Mode::Block, resume, call.purpose.clone());
                self.count("call: continued by requestState");
                Heard::Nothing
            }
            Some(accepted) => Heard::Result(accepted.pending),
            None => Heard::Nothing,
        };
        self.end_call(call, heard);
        true
    }

    pub fn end_call(&mut self, mut call: Call, heard: Heard) {
        call.hang_up();
        if call.client == Client::Listening {
            self.agent_hears(call.agent, &call.purpose, heard);
        }
    }

    /// Gives what the agent hears, if the call is over.
    fn advance(&mut self, call: &mut Call) -> Option<Heard> {
        match std::mem::replace(&mut call.stage, Stage::Waiting) {
            Stage::Waiting => return self.listen(call),
            Stage::Holding(_) | Stage::Written(_) if call.client == Client::Gone => {
                return Some(Heard::Nothing);
            }
            Stage::Holding(report) => {
                // The agent moves on at once, while this call has yet to confirm.
                if std::mem::replace(&mut call.client, Client::Deaf) == Client::Listening {
                    self.agent_hears(call.agent, &call.purpose, Heard::Result(report.clone()));
                } else {
                    self.count("call: result confirmed but never read");
                }
                call.stage = Stage::Written(report);
            }
            Stage::Written(report) => {
                self.ledger.spend(&report);
                call.send(Message::Confirm);
                return Some(Heard::Nothing);
            }
        }
        None
    }

    fn listen(&mut self, call: &mut Call) -> Option<Heard> {
        let Some(link) = &call.link else { return self.connect(call) };
        let event = link.borrow_mut().down.pop_front();
        match event {
            None => call.link = None,
            Some(Event::Busy) => {
                call.busy_count += 1;
                call.start.insist = call.busy_count >= BUSY_TRIES;
                call.send_start();
                self.count(if call.start.insist {
                    "call: insisted"
                } else {
                    "call: held up by another"
                });
            }
            Some(Event::Accepted(accepted)) => {
                call.start.action = Action::Resume(accepted.following.clone());
                call.accepted = Some(*accepted.clone());
                match call.start.mode {
                    _ if accepted.elsewhere => {
                        self.count("call: resumed elsewhere");
                        call.hang_up();
                    }
                    Mode::Block => {}
                    Mode::Check => return Some(Heard::Result(accepted.pending)),
                    Mode::Task => return Some(Heard::Task(accepted.following.asks[0].clone())),
                }
            }
            Some(Event::Settled { report, .. }) => call.stage = Stage::Holding(*report),
            Some(Event::Refused(problem)) if problem.code != Code::Defect => {
                return Some(Heard::Refusal);
            }
            Some(Event::Refused(_) | Event::Cancelled) => return Some(Heard::Nothing),
        }
        None
    }

    fn connect(&mut self, call: &mut Call) -> Option<Heard> {
        let (ask_ids, cancel_key) = (call.start.ask_ids(), Some(call.start.call_id.clone()));
        let request = Request { pass: pass_of_agent(call.agent), ask_ids, cancel_key };
        let socket = match self.rig.connect_wait(request) {
            Ok(socket) => socket,
            Err(problem) => {
                assert_eq!(problem.message, INJECTED);
                return call.accepted.is_none().then_some(Heard::Nothing);
            }
        };
        let (purpose, state) = (call.purpose.clone(), LinkState::Open);
        let link = Link { socket, purpose, up: VecDeque::new(), down: VecDeque::new(), state };
        self.links.push(call.link.insert(Rc::new(RefCell::new(link))).clone());
        call.send_start();
        None
    }

    /// The space gets a socket's next message, or learns that it has closed.
    pub fn link_delivers(&mut self) -> bool {
        let has_news = |link: &Link| !link.up.is_empty() || link.state != LinkState::Open;
        let drawn = pick(&mut self.rng, &self.links, |link| has_news(&link.borrow()));
        let Some(index) = drawn else { return false };
        let link = self.links[index].clone();
        let mut link = link.borrow_mut();
        if link.state == LinkState::Broken && self.rng.u8(..30) > 0 {
            return false;
        }
        match link.up.pop_front().filter(|_| !link.socket.gone.get()) {
            Some(message) => {
                if matches!(&message, Message::Start(start) if start.insist) {
                    self.ledger.spend_all_handed(&link.purpose);
                }
                self.rig.send(&link.socket, &message);
            }
            None => {
                self.rig.cut(&link.socket);
                self.links.swap_remove(index);
            }
        }
        true
    }

    /// Every frame is checked as the space sends it, even one that will never arrive.
    pub fn check_and_carry_frames(&mut self) {
        for link in &self.links {
            let mut link = link.borrow_mut();
            while let Some(event) = link.socket.next() {
                self.ledger.check_event(&link.purpose, &event);
                if link.state == LinkState::Open {
                    link.down.push_back(event);
                }
            }
            if link.socket.closed.get().is_some() && link.state == LinkState::Open {
                link.state = LinkState::HungUp;
            }
        }
    }
}
