//! The same for agents behind a bridge. Each runs the real courier, over a link that may die without
//! a sign. Agents ask the same few words, die and are succeeded; people answer, correct and write.

mod agent;
mod faults;
mod inbox;
mod ledger;
mod link;
mod person;

use std::ops::Range;

use fastrand::Rng;
use loopback_protocol::EndedRun;

use super::{STEPS_TO_SETTLE_MAX, STEPS_WITH_FAULTS, Tally, pick};
use crate::support::*;
use agent::Agent;
use inbox::Inbox;
use ledger::Ledger;
use link::{AgentSocket, InFlight};

const FOLDERS: [&str; 2] = ["/shop", "/shop-worktree"];

struct World<'t> {
    seed: u64,
    step: u64,
    rng: Rng,
    rig: Rig,
    ledger: Ledger,
    inbox: Inbox,
    tally: &'t mut Tally,
    /// 0 once faults have stopped.
    fault_percent: u8,
    /// Every run of a bridge, the dead ones too.
    agents: Vec<Agent>,
    /// The dead runs that no bridge has yet reported, by folder.
    run_files: [Vec<EndedRun>; FOLDERS.len()],
    sockets: Vec<AgentSocket>,
    in_flight: Vec<InFlight>,
}

impl<'t> World<'t> {
    fn new(seed: u64, tally: &'t mut Tally) -> Self {
        let mut rng = Rng::with_seed(seed);
        let mut world = Self {
            seed,
            step: 0,
            rig: Rig::seeded(rng.u64(..), Settings::default()),
            ledger: Ledger::default(),
            inbox: Inbox::default(),
            tally,
            fault_percent: rng.u8(2..=12),
            agents: vec![],
            run_files: Default::default(),
            sockets: vec![],
            in_flight: vec![],
            rng,
        };
        for _ in 0..world.rng.usize(2..=5) {
            let folder = world.rng.usize(..FOLDERS.len());
            world.start_agent(folder, None, vec![]);
        }
        world
    }

    fn run(&mut self) {
        self.rig.get(Identify {});
        (0..STEPS_WITH_FAULTS).for_each(|_| self.step());
        self.fault_percent = 0;
        self.rig.native.fail_after.set(None);
        while let Some(unsettled) = self.agents.iter().find(|agent| !self.is_settled(agent)) {
            assert!(
                self.step < STEPS_WITH_FAULTS + STEPS_TO_SETTLE_MAX,
                "something never arrived: {unsettled:#?}"
            );
            self.step();
        }
        let longest = self.tally.entry("most steps to settle").or_default();
        *longest = (*longest).max(self.step - STEPS_WITH_FAULTS);
        for (what, count) in [("asks", self.rig.rows("asks")), ("steps", self.step as i64)] {
            *self.tally.entry(what).or_default() += count.unsigned_abs();
        }
    }

    /// It has every outcome and every message, and the space knows so.
    fn is_settled(&self, agent: &Agent) -> bool {
        !agent.is_alive
            || agent.errands.is_empty()
                && agent.courier.unconfirmed().is_empty()
                && self.ledger.has_all_messages(&agent.id)
    }

    fn step(&mut self) {
        self.step += 1;
        while !self.try_something() {}
        self.carry_frames();
        self.audit();
    }

    fn try_something(&mut self) -> bool {
        if self.rng.u8(..100) < self.fault_percent && self.rng.bool() {
            return self.inject_fault();
        }
        match self.rng.u8(..100) {
            0..20 => self.agent_acts(),
            20..40 => self.bridge_speaks(),
            40..60 => self.socket_delivers(),
            60..85 => self.request_arrives(),
            85..95 => self.person_acts(),
            95..97 => self.inbox_acts(),
            _ => self.time_passes(),
        }
    }

    fn time_passes(&mut self) -> bool {
        match self.rig.native.alarm.get().filter(|at| *at <= self.rig.now.get()) {
            Some(at) if self.rig.ring().is_err() => self.rig.native.alarm.set(Some(at)),
            Some(_) => {}
            None => self.rig.jump(self.rng.i64(0..10 * SECOND_MS)),
        }
        self.sockets.iter().for_each(|socket| socket.ping(self.rig.now.get()));
        true
    }

    fn by_mishap(&mut self, once_in: u8) -> bool {
        self.fault_percent > 0 && self.rng.u8(..once_in) == 0
    }

    fn pick_agent(&mut self) -> Option<usize> {
        pick(&mut self.rng, &self.agents, |agent| agent.is_alive)
    }

    fn count(&mut self, what: &'static str) {
        *self.tally.entry(what).or_default() += 1;
    }
}

impl Drop for World<'_> {
    fn drop(&mut self) {
        super::name_failing_seed(self.seed, self.step);
    }
}

pub fn simulate(seeds: Range<u64>) -> Tally {
    let mut tally = Tally::new();
    seeds.for_each(|seed| World::new(seed, &mut tally).run());
    tally
}

#[test]
fn a_bridge_delivers_exactly_through_any_fault() {
    super::assert_all_happened(
        &simulate(0..16),
        &[
            "agent: inherited an ask",
            "agent: resumed",
            "call: on the socket",
            "correction: made",
            "correction: too late",
            "fault: a link died silently",
            "message: by hook",
            "message: by waking",
            "message: in a result",
            "message: taken back",
            "outcome: expired",
            "outcome: replied",
            "result: another agent's",
            "roster: resumed",
        ],
    );
}

#[test]
fn a_seed_decides_the_whole_run() {
    assert_eq!(simulate(100..101), simulate(100..101));
}

#[test]
#[ignore = "takes minutes; `make simulate` runs it"]
fn at_length() {
    super::run_at_length(simulate);
}
