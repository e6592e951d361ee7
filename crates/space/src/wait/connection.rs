//! A call's wait socket, kept up through anything that happens to the space.

use std::collections::VecDeque;

use loopback_protocol::{Code, Problem, Timestamp};

use super::{Action, CallOutput, SocketTags, SpaceMessage, Start, WorkerMessage};

const BACKOFF_MS_FIRST: i64 = 100;
const BACKOFF_MS_MAX: i64 = 5000;
/// A reconnect can hang, as in a failover, where the next one would go through.
const RECONNECT_TIMEOUT_MS: i64 = 5000;
/// The pauses before asking again while another call holds the result. They outlast its grace.
const BUSY_PAUSES_MS: [i64; 7] = [2, 4, 8, 20, 50, 100, 200];

#[derive(Debug)]
pub(super) struct Connection {
    /// What a new socket sends first. Once the move is accepted, it only resumes.
    start: Box<Start>,
    cancel_key: Option<String>,
    state: State,
    was_accepted: bool,
    failures: u32,
    busy_count: usize,
    /// Spreads out the thousands of waits that one restart cuts at once.
    jitter: u8,
    pub last_failure: Option<Problem>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum State {
    Connecting {
        give_up_at: Option<Timestamp>,
    },
    /// `Start` has been sent on this socket.
    AwaitingAnswer,
    PausedWhileBusy {
        until: Timestamp,
    },
    Answered,
    BackingOff {
        until: Timestamp,
    },
    Closed,
}

type Outputs = VecDeque<CallOutput>;

impl Connection {
    pub fn open(
        start: Start,
        cancel_key: Option<String>,
        jitter: u8,
        outputs: &mut Outputs,
    ) -> Self {
        let mut connection = Self {
            start: Box::new(start),
            cancel_key,
            state: State::Closed,
            was_accepted: false,
            failures: 0,
            busy_count: 0,
            jitter,
            last_failure: None,
        };
        connection.connect(None, outputs);
        connection
    }

    /// Whether the space has accepted the call on the socket that is open now.
    pub fn is_attached(&self) -> bool {
        self.state == State::Answered
    }

    pub fn awaits_answer(&self) -> bool {
        self.state == State::AwaitingAnswer
    }

    pub const fn timeout(&self) -> Option<Timestamp> {
        match self.state {
            State::Connecting { give_up_at } => give_up_at,
            State::PausedWhileBusy { until } | State::BackingOff { until } => Some(until),
            _ => None,
        }
    }

    pub fn handle_timeout(&mut self, now: Timestamp, outputs: &mut Outputs) {
        match self.state {
            State::Connecting { .. } => {
                self.handle_failure(
                    now,
                    Problem::defect("the space did not answer in time"),
                    outputs,
                );
            }
            State::PausedWhileBusy { .. } => self.send_start(outputs),
            State::BackingOff { .. } => self.connect(Some(now.plus(RECONNECT_TIMEOUT_MS)), outputs),
            _ => {}
        }
    }

    pub fn handle_connected(&mut self, outputs: &mut Outputs) {
        if matches!(self.state, State::Connecting { .. }) {
            self.send_start(outputs);
        }
    }

    /// The socket could not be opened, or has closed.
    pub fn handle_failure(&mut self, now: Timestamp, problem: Problem, outputs: &mut Outputs) {
        if matches!(self.state, State::BackingOff { .. } | State::Closed) {
            return;
        }
        outputs.push_back(CallOutput::Disconnect);
        if problem.code == Code::StorageFull && !self.start.read_only {
            self.start.read_only = true;
            self.connect(Some(now.plus(RECONNECT_TIMEOUT_MS)), outputs);
        } else {
            let backoff_ms = (BACKOFF_MS_FIRST << self.failures.min(8)).min(BACKOFF_MS_MAX);
            let pause_ms = backoff_ms / 2 + backoff_ms * i64::from(self.jitter) / 512;
            self.state = State::BackingOff { until: now.plus(pause_ms) };
            self.failures = self.failures.saturating_add(1);
        }
        self.last_failure = Some(problem);
    }

    /// Gives back a message that is the call's to act on.
    pub fn handle_message(
        &mut self,
        now: Timestamp,
        message: SpaceMessage,
        outputs: &mut Outputs,
    ) -> Option<SpaceMessage> {
        if matches!(self.state, State::Connecting { .. } | State::BackingOff { .. } | State::Closed)
        {
            return None;
        }
        match message {
            SpaceMessage::Busy => {
                let pause_ms = BUSY_PAUSES_MS.get(self.busy_count).copied().unwrap_or_default();
                self.state = State::PausedWhileBusy { until: now.plus(pause_ms) };
                self.busy_count += 1;
                self.start.insist = self.busy_count >= BUSY_PAUSES_MS.len();
                return None;
            }
            SpaceMessage::Refused(problem) if self.is_worth_retrying(&problem) => {
                self.handle_failure(now, problem, outputs);
                return None;
            }
            SpaceMessage::Accepted(ref accepted) => {
                (self.was_accepted, self.start.read_only) = (true, false);
                self.start.action = Action::Resume(accepted.awaited.clone());
                self.state = State::Answered;
                if accepted.needs_new_socket {
                    outputs.push_back(CallOutput::Disconnect);
                    self.connect(Some(now.plus(RECONNECT_TIMEOUT_MS)), outputs);
                }
            }
            _ => self.state = State::Answered,
        }
        self.failures = 0;
        Some(message)
    }

    pub fn close(&mut self, outputs: &mut Outputs) {
        if std::mem::replace(&mut self.state, State::Closed) != State::Closed {
            outputs.push_back(CallOutput::Disconnect);
        }
    }

    fn is_worth_retrying(&self, problem: &Problem) -> bool {
        self.awaits_answer()
            && match problem.code {
                // Mid-wait, a space that fails to wake may well wake the next time.
                Code::Defect => self.was_accepted,
                Code::StorageFull => !self.start.read_only,
                _ => false,
            }
    }

    fn connect(&mut self, give_up_at: Option<Timestamp>, outputs: &mut Outputs) {
        self.state = State::Connecting { give_up_at };
        let (ask_ids, cancel_key) = (self.start.ask_ids(), self.cancel_key.clone());
        outputs.push_back(CallOutput::Connect(SocketTags { ask_ids, cancel_key }));
    }

    fn send_start(&mut self, outputs: &mut Outputs) {
        self.state = State::AwaitingAnswer;
        outputs.push_back(CallOutput::Send(WorkerMessage::Start(self.start.clone())));
    }
}
