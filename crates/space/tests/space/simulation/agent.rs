//! An agent that follows the advice in its results, and repeats a call that gave it nothing.

use std::rc::Rc;

use loopback_domain::wording::{Ending, Report};
use loopback_protocol::{ClosedReason, Kind, Reply, Status};
use loopback_space::{Authorization, TaskPhase, TaskState};

use super::{
    World,
    call::Client,
    ledger::{Answer, Job},
    promises::Purpose,
};
use crate::support::*;

const ERRANDS_MAX: usize = 3;

#[derive(Debug, Default)]
pub struct Agent {
    errands: Vec<Errand>,
}

/// A job under way.
#[derive(Debug)]
struct Errand {
    job: usize,
    next: Next,
}

#[derive(Clone, Debug)]
enum Next {
    Open,
    Wait(String),
    Answer { ask: String, turn: u32, owed: Vec<String>, words: String },
    Withdraw(String),
    Poll { ask: String, turn: u32, purpose: Rc<Purpose> },
}

pub enum Heard {
    Result(Box<Report>),
    Task((String, u32)),
    Refusal,
}

pub fn agent_authorization(agent: usize) -> Authorization {
    signed_in(["ada", "bea"][agent % 2], Level::Agent)
}

impl Agent {
    pub fn has_work(&self) -> bool {
        !self.errands.is_empty()
    }

    /// It remembers what it wanted to ask, and no id.
    pub fn restart(&mut self) {
        self.errands.iter_mut().for_each(|errand| errand.next = Next::Open);
    }

    fn errand(&mut self, job: usize) -> &mut Errand {
        self.errands.iter_mut().find(|errand| errand.job == job).unwrap()
    }
}

impl World<'_> {
    pub fn agent_acts(&mut self) -> bool {
        let agent = self.rng.usize(..self.agents.len());
        if self.calls.iter().any(|call| call.agent == agent && call.client == Client::Listening) {
            return false;
        }
        let errands = self.agents[agent].errands.len();
        if errands < ERRANDS_MAX && self.by_mishap(if errands == 0 { 1 } else { 4 }) {
            self.take_job(agent, None);
        }
        let Some(errand) = self.rng.choice(&self.agents[agent].errands) else { return false };
        let (job, next) = (errand.job, errand.next.clone());
        match next {
            Next::Open => {
                let opening = self.ledger.jobs[job].opening.clone();
                self.make_move(agent, opening, self.ledger.purpose(vec![job], None));
            }
            Next::Wait(ask) => self.wait_or_give_up(agent, job, ask),
            Next::Answer { ask, turn, owed, words } => {
                self.answer(agent, job, ask, turn, &owed, words)
            }
            Next::Withdraw(ask) => {
                let purpose = self.ledger.purpose(vec![job], None);
                self.begin_call(agent, Mode::Check, withdraw(&ask), purpose);
            }
            Next::Poll { ask, turn, purpose } => self.poll(agent, ask, turn, &purpose),
        }
        true
    }

    fn take_job(&mut self, agent: usize, revises: Option<String>) {
        let job = self.ledger.jobs.len();
        let (keyed, names_turn, title) = (self.rng.bool(), self.rng.bool(), job.to_string());
        let arguments = json!({
            "question": title, "title": title, "revises": revises,
            "key": keyed.then_some(&title),
            "expiresInSeconds": (self.rng.u8(..4) == 0).then(|| self.rng.u32(1..120)),
        });
        let (kind, opening) = match self.rng.u8(..3) {
            0 if revises.is_none() => (Kind::Question, question(arguments)),
            1 if revises.is_none() => (Kind::Briefing, briefing(arguments)),
            _ => (Kind::Review, review(arguments)),
        };
        self.ledger.jobs.push(Job { kind, opening, keyed, names_turn, asks: vec![] });
        self.agents[agent].errands.push(Errand { job, next: Next::Open });
    }

    fn make_move(&mut self, agent: usize, action: Action, purpose: Rc<Purpose>) {
        let mode = self.rng.choice([Mode::Block, Mode::Block, Mode::Check, Mode::Task]).unwrap();
        self.begin_call(agent, mode, action, purpose);
    }

    fn wait_or_give_up(&mut self, agent: usize, job: usize, ask: String) {
        if self.by_mishap(10) {
            self.agents[agent].errand(job).next = Next::Withdraw(ask);
            return;
        }
        if self.ledger.jobs[job].kind == Kind::Review && self.by_mishap(5) {
            self.take_job(agent, Some(ask));
            return;
        }
        let mut waits = Vec::new();
        for errand in &self.agents[agent].errands {
            if let (Next::Wait(ask), true) = (&errand.next, errand.job == job || self.rng.bool()) {
                waits.push((errand.job, ask.clone()));
            }
        }
        self.rng.shuffle(&mut waits);
        let (jobs, asks) = waits.into_iter().unzip();
        let mode = if self.by_mishap(5) { Mode::Check } else { Mode::Block };
        self.begin_call(agent, mode, Action::Collect(asks), self.ledger.purpose(jobs, None));
    }

    fn answer(
        &mut self,
        agent: usize,
        job: usize,
        ask: String,
        turn: u32,
        owed: &[String],
        mut words: String,
    ) {
        // A model that tries again may well put it another way.
        if owed.is_empty() && self.rng.u8(..4) == 0 {
            words += &format!(", reworded at step {}", self.ledger.step);
        }
        let named = self.ledger.jobs[job].names_turn.then_some(turn);
        let answers = owed.iter().map(|point| json!({ "point": point, "answer": words })).collect();
        let action = match owed {
            [] => follow_up_answer(&ask, named, &words),
            _ => point_answers(&ask, named, answers),
        };
        let answer = Answer { ask, turn, words };
        self.ledger.answers_sent.push(answer.clone());
        self.make_move(agent, action, self.ledger.purpose(vec![job], Some(answer)));
    }

    fn poll(&mut self, agent: usize, ask_id: String, turn: u32, purpose: &Rc<Purpose>) {
        if self.by_mishap(20) {
            self.send_and_forget(agent_authorization(agent), CancelTask { ask_id, turn });
            return;
        }
        let poll = PollTask { ask_id: ask_id.clone(), turn, poll_ms: [2000; 3] };
        let state = self.rig.call(agent_authorization(agent), poll).map(typed::<TaskState>);
        self.ledger.audit(&self.rig);
        match state.map(|state| state.phase) {
            Ok(TaskPhase::Completed(report)) => {
                self.ledger.check_result(purpose, &report, purpose.began);
                self.ledger.spend(&report);
                if self.by_mishap(8) {
                    self.count("fault: a write landed and its caller saw a failure");
                } else {
                    self.count("result: from a task");
                    self.agent_hears(agent, purpose, Heard::Result(report));
                }
            }
            Ok(TaskPhase::Cancelled) => {
                self.agents[agent].errand(purpose.jobs[0]).next = Next::Wait(ask_id)
            }
            Ok(TaskPhase::Working) => {}
            Err(problem) => assert_eq!(problem.message, INJECTED),
        }
    }

    pub fn agent_hears(&mut self, agent: usize, purpose: &Rc<Purpose>, heard: Heard) {
        let (job, next) = match (heard, &purpose.answer) {
            (Heard::Result(report), _) => return self.read_result(agent, *report),
            (Heard::Task((ask, turn)), _) => {
                (purpose.jobs[0], Next::Poll { ask, turn, purpose: purpose.clone() })
            }
            (Heard::Refusal, Some(answer)) => (purpose.jobs[0], Next::Wait(answer.ask.clone())),
            _ => return,
        };
        self.agents[agent].errand(job).next = next;
    }

    fn read_result(&mut self, agent: usize, report: Report) {
        let (ask, turn) = (report.ask_id.clone(), report.turn);
        let job = self.ledger.asks[&ask].job;
        self.ledger.receive(&report);
        for (flag, what) in [
            (report.redelivered, "result: redelivered"),
            (report.unrecorded, "result: answer not recorded"),
        ] {
            if flag {
                self.count(what);
            }
        }
        let outcome = match &report.ending {
            // Some clients rejoin by repeating their call.
            Ending::Pending if self.rng.u8(..4) == 0 => return,
            Ending::Pending => Err(Next::Wait(ask)),
            Ending::Replied(replied) => {
                let owed: Vec<_> = replied.owed.iter().map(|point| point.id.clone()).collect();
                match replied.entry.reply {
                    Reply::FollowUp { .. } | Reply::Responded { .. }
                        if report.status == Status::AwaitingAgent =>
                    {
                        Err(Next::Answer { words: format!("Answer to {turn}"), ask, turn, owed })
                    }
                    Reply::FollowUp { .. } => Err(Next::Wait(ask)),
                    _ if !owed.is_empty() => Err(Next::Wait(ask)),
                    _ => Ok("outcome: replied"),
                }
            }
            Ending::Closed { reason, .. } => Ok(match reason {
                ClosedReason::Withdrawn => "outcome: withdrawn",
                ClosedReason::Expired => "outcome: expired",
                ClosedReason::Superseded => "outcome: superseded",
                ClosedReason::Abandoned => "outcome: abandoned",
            }),
        };
        match outcome {
            Err(next) => self.agents[agent].errand(job).next = next,
            Ok(what) => {
                self.ledger.check_outcome(&report);
                self.agents[agent].errands.retain(|errand| errand.job != job);
                self.count(what);
            }
        }
    }
}
