//! Drives the Worker's own `WaitingCall`, one input or output a step, so it can be cut anywhere.

use std::{cell::RefCell, rc::Rc};

use loopback_domain::wording::Report;
use loopback_protocol::{Problem, Timestamp};
use loopback_space::wait::{
    CallEnding, CallInput, CallOutput, CallStart, CallTiming, SocketTags, Start, WaitingCall,
};

use super::{
    World,
    agent::{Heard, agent_authorization},
    pick,
    promises::Purpose,
    wait_socket::WaitSocket,
};
use crate::support::*;

/// Every pause is shorter, and every limit on waiting is at least as long.
const PAUSE_MS_MAX: i64 = 5 * SECOND_MS;
/// The first keep-alive is also a touch, and the second timer ends the wait.
const KEEP_ALIVE_MS: u32 = 21 * 60_000;
const WAIT_MS: u32 = 30 * 60_000;

pub struct ToolCall {
    pub agent: usize,
    pub client: Client,
    pub purpose: Rc<Purpose>,
    /// As the agent made it.
    pub start: Start,
    machine: WaitingCall,
    /// The Worker's clock, which only its timers move.
    now: Timestamp,
    next_output: Option<CallOutput>,
    connecting: Option<SocketTags>,
    socket: Option<Rc<RefCell<WaitSocket>>>,
    /// The result that was written, and whether the agent read it.
    written: Option<(Box<Report>, bool)>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Client {
    Listening,
    /// The Worker finds out at its next keep-alive or timer.
    Gone,
    /// It reads nothing more, and the Worker never finds out.
    Deaf,
}

impl ToolCall {
    fn has_socket_input(&self) -> bool {
        self.socket.as_ref().is_some_and(|socket| socket.borrow().has_input_for_worker())
    }

    fn is_pausing(&self) -> bool {
        self.machine.poll_timeout().is_some_and(|at| at.since(self.now) < PAUSE_MS_MAX)
    }

    fn can_advance(&self) -> bool {
        self.next_output.is_some()
            || self.machine.is_finished()
            || self.connecting.is_some()
            || self.has_socket_input()
            || self.is_pausing()
    }

    fn input(&mut self, input: CallInput) {
        self.machine.handle_input(self.now, input);
    }

    fn fire_timer(&mut self) {
        self.now = self.now.max(self.machine.poll_timeout().unwrap());
        match self.client {
            Client::Gone => self.input(CallInput::ClientGone),
            _ => self.machine.handle_timeout(self.now),
        }
    }

    pub fn disconnect(&mut self) {
        self.connecting = None;
        self.socket.take().iter().for_each(|socket| socket.borrow_mut().hang_up());
    }
}

impl World<'_> {
    pub fn begin_call(
        &mut self,
        agent: usize,
        mode: Mode,
        action: Action,
        purpose: Rc<Purpose>,
    ) -> &mut ToolCall {
        let start = self.rig.start(agent_authorization(agent), mode, action);
        let timing = CallTiming {
            wait_ms: WAIT_MS,
            keep_alive_ms: KEEP_ALIVE_MS,
            hang_up_notice_ms: 1,
            jitter: self.rng.u8(..),
        };
        let mut machine =
            WaitingCall::new(START, start.clone(), Some(start.call_id.clone()), timing);
        self.calls.push(ToolCall {
            agent,
            client: Client::Listening,
            purpose,
            start,
            next_output: machine.poll_output(),
            machine,
            now: START,
            connecting: None,
            socket: None,
            written: None,
        });
        self.calls.last_mut().unwrap()
    }

    pub fn call_advances(&mut self) -> bool {
        let drawn = pick(&mut self.rng, &self.calls, ToolCall::can_advance);
        let Some(index) = drawn else { return false };
        let mut call = self.calls.swap_remove(index);
        if let Some(output) = call.next_output.take() {
            self.carry_out(&mut call, output);
        } else if call.machine.is_finished() {
            assert!(call.socket.is_none(), "a finished call left its socket open");
            return true;
        } else if let Some(tags) = call.connecting.take() {
            self.connect(&mut call, tags);
        } else if call.has_socket_input() && !(call.is_pausing() && self.rng.bool()) {
            let input = call.socket.as_ref().unwrap().borrow_mut().take_input_for_worker();
            self.count_input(&input);
            call.input(input);
        } else {
            call.fire_timer();
        }
        call.next_output = call.machine.poll_output();
        self.calls.push(call);
        true
    }

    /// A keep-alive falls due, or a call's time runs out. Neither happens once faults have stopped,
    /// so that a missed wake-up cannot hide behind a retry.
    pub fn call_runs_long(&mut self) -> bool {
        let waits =
            |call: &ToolCall| call.next_output.is_none() && call.machine.poll_timeout().is_some();
        let drawn = pick(&mut self.rng, &self.calls, waits).filter(|_| !self.is_calm());
        let Some(index) = drawn else { return false };
        let call = &mut self.calls[index];
        call.fire_timer();
        call.next_output = call.machine.poll_output();
        true
    }

    fn connect(&mut self, call: &mut ToolCall, tags: SocketTags) {
        if self.by_mishap(20) {
            return call
                .input(CallInput::Disconnected(Problem::defect("the space is unreachable")));
        }
        let socket = WaitSocket::new(self.rig.connect_wait(tags), call.purpose.clone());
        self.wait_sockets.push(call.socket.insert(Rc::new(RefCell::new(socket))).clone());
        call.input(CallInput::Connected);
    }

    fn carry_out(&mut self, call: &mut ToolCall, output: CallOutput) {
        match output {
            CallOutput::Connect(tags) => call.connecting = Some(tags),
            CallOutput::Disconnect => call.disconnect(),
            CallOutput::Send(message) => {
                self.note_sent(call, &message);
                call.socket.as_ref().expect("a message had no socket").borrow_mut().send(message);
            }
            CallOutput::Started(Ok(CallStart { task: Some(accepted), .. })) => {
                self.tell_agent(call, Heard::Task(accepted.awaited.asks[0].clone()));
            }
            CallOutput::Started(Ok(_)) => call.input(CallInput::ResponseOpened),
            CallOutput::Started(Err(problem)) => self.refuse(call, &problem),
            CallOutput::WriteKeepAlive(_) if call.client == Client::Gone && self.rng.bool() => {
                call.input(CallInput::ClientGone);
            }
            CallOutput::WriteEnding(ending) => {
                self.write_ending(call, ending);
                call.input(CallInput::EndingWritten);
            }
            CallOutput::WriteKeepAlive(_) | CallOutput::EndResponse => {}
        }
    }

    fn write_ending(&mut self, call: &mut ToolCall, ending: CallEnding) {
        let is_listening = call.client == Client::Listening;
        match ending {
            CallEnding::Result { report, .. } => {
                call.written = Some((report.clone(), is_listening));
                self.tell_agent(call, Heard::Result(report));
            }
            CallEnding::Pending { unfinished: Some(awaited), .. }
                if is_listening && self.rng.bool() =>
            {
                call.client = Client::Deaf;
                let resume = Action::Resume(awaited);
                self.begin_call(call.agent, Mode::Block, resume, call.purpose.clone());
                self.count("call: continued by requestState");
            }
            CallEnding::Pending { report, .. } => self.tell_agent(call, Heard::Result(report)),
            CallEnding::Refused(problem) => self.refuse(call, &problem),
        }
    }

    fn refuse(&mut self, call: &mut ToolCall, problem: &Problem) {
        if problem.code != Code::Defect {
            self.tell_agent(call, Heard::Refusal);
        }
    }

    /// The agent moves on at once, while this call may have yet to confirm.
    fn tell_agent(&mut self, call: &mut ToolCall, heard: Heard) {
        if call.client == Client::Listening {
            call.client = Client::Deaf;
            self.agent_hears(call.agent, &call.purpose, heard);
        }
    }

    fn note_sent(&mut self, call: &ToolCall, message: &WorkerMessage) {
        match message {
            WorkerMessage::Confirm => {
                let (report, was_read) = call.written.as_ref().expect("nothing to confirm");
                assert!(
                    call.client != Client::Gone,
                    "a result was confirmed for a client that had gone"
                );
                self.ledger.spend(report);
                if !was_read {
                    self.count("call: result confirmed but never read");
                }
            }
            WorkerMessage::Start(start) if start.insist => self.count("call: insisted"),
            WorkerMessage::Start(_) => {}
            WorkerMessage::Touch => self.count("call: touched"),
        }
    }

    fn count_input(&mut self, input: &CallInput) {
        match input {
            CallInput::Message(SpaceMessage::Busy) => self.count("call: held up by another"),
            CallInput::Message(SpaceMessage::Accepted(accepted)) if accepted.needs_new_socket => {
                self.count("call: resumed on a new socket");
            }
            _ => {}
        }
    }
}
