//! A wait socket, with what is in flight each way.

use std::{collections::VecDeque, rc::Rc};

use loopback_protocol::Problem;
use loopback_space::wait::CallInput;

use super::{World, pick, promises::Purpose};
use crate::support::*;

pub struct WaitSocket {
    socket: Rc<FakeSocket>,
    purpose: Rc<Purpose>,
    up: VecDeque<WorkerMessage>,
    down: VecDeque<SpaceMessage>,
    state: State,
}

#[derive(Clone, Copy, PartialEq)]
enum State {
    Open,
    HungUp,
    /// The space may go on for long without noticing.
    Broken,
}

impl WaitSocket {
    pub const fn new(socket: Rc<FakeSocket>, purpose: Rc<Purpose>) -> Self {
        Self { socket, purpose, up: VecDeque::new(), down: VecDeque::new(), state: State::Open }
    }

    pub fn send(&mut self, message: WorkerMessage) {
        if self.state == State::Open {
            self.up.push_back(message);
        }
    }

    pub fn has_input_for_worker(&self) -> bool {
        !self.down.is_empty() || self.state != State::Open
    }

    pub fn take_input_for_worker(&mut self) -> CallInput {
        let closed = || CallInput::Disconnected(Problem::defect("the wait socket closed"));
        self.down.pop_front().map_or_else(closed, CallInput::Message)
    }

    pub fn hang_up(&mut self) {
        if self.state == State::Open {
            self.state = State::HungUp;
        }
    }

    /// Any part of what was in flight may still arrive.
    pub fn sever(&mut self, rng: &mut fastrand::Rng) {
        self.up.truncate(rng.usize(..=self.up.len()));
        self.down.truncate(rng.usize(..=self.down.len()));
        self.state = State::Broken;
    }
}

impl World<'_> {
    /// The space gets a socket's next message, or learns that it has closed.
    pub fn wait_socket_delivers(&mut self) -> bool {
        let has_input = |wire: &WaitSocket| !wire.up.is_empty() || wire.state != State::Open;
        let drawn = pick(&mut self.rng, &self.wait_sockets, |wire| has_input(&wire.borrow()));
        let Some(index) = drawn else { return false };
        let wire = self.wait_sockets[index].clone();
        let mut wire = wire.borrow_mut();
        if wire.state == State::Broken && self.rng.u8(..30) > 0 {
            return false;
        }
        match wire.up.pop_front().filter(|_| !wire.socket.gone.get()) {
            Some(message) => {
                if matches!(&message, WorkerMessage::Start(start) if start.insist) {
                    self.ledger.spend_all_handed(&wire.purpose);
                }
                self.rig.send(&wire.socket, &message);
            }
            None => {
                self.rig.cut(&wire.socket);
                self.wait_sockets.swap_remove(index);
            }
        }
        true
    }

    /// Every frame is checked as the space sends it, even one that will never arrive.
    pub fn check_and_carry_frames(&mut self) {
        for wire in &self.wait_sockets {
            let mut wire = wire.borrow_mut();
            while let Some(message) = wire.socket.next() {
                self.ledger.check_event(&wire.purpose, &message);
                if wire.state == State::Open {
                    wire.down.push_back(message);
                }
            }
            if wire.socket.closed.get().is_some() {
                wire.hang_up();
            }
        }
    }
}
