//! The checks on what the space tells agents and people.

use std::{collections::BTreeMap, rc::Rc};

use loopback_domain::wording::{Ending, Report};
use loopback_protocol::{Entry, Kind};
use loopback_space::Result;

use super::ledger::{Answer, CLOSE, Ledger, ResultId, Said, StoredAsk};
use crate::support::*;

/// What a tool call is for, and what was settled before it began.
#[derive(Debug)]
pub struct Purpose {
    pub jobs: Vec<usize>,
    pub answer: Option<Answer>,
    pub began: u64,
    answered: BTreeMap<String, u32>,
}

fn result_id(report: &Report) -> ResultId {
    let is_close = matches!(report.ending, Ending::Closed { .. });
    (report.ask_id.clone(), if is_close { CLOSE } else { report.turn })
}

impl Ledger {
    pub fn purpose(&self, jobs: Vec<usize>, answer: Option<Answer>) -> Rc<Purpose> {
        let asks = jobs.iter().flat_map(|job| &self.jobs[*job].asks);
        let answered = asks.filter_map(|id| Some((id.clone(), *self.answered.get(id)?))).collect();
        Rc::new(Purpose { jobs, answer, began: self.step, answered })
    }

    pub fn receive(&mut self, report: &Report) {
        if report.ending != Ending::Pending {
            self.received.insert(result_id(report));
        }
    }

    pub fn spend(&mut self, report: &Report) {
        self.spent.insert(result_id(report));
    }

    /// A call that insists takes whatever another call holds as delivered.
    pub fn spend_all_handed(&mut self, purpose: &Purpose) {
        let handed = self.handed.keys().filter(|(id, _)| purpose.jobs.contains(&self.asks[id].job));
        self.spent.extend(handed.cloned());
    }

    pub fn check_event(&mut self, purpose: &Purpose, event: &SpaceMessage) {
        match event {
            SpaceMessage::Accepted(accepted) => {
                for (id, _) in &accepted.awaited.asks {
                    self.own_ask(purpose, id);
                }
                assert_eq!(accepted.pending.ending, Ending::Pending);
                self.check_answer_is_stored(purpose, accepted.awaited.unrecorded);
            }
            SpaceMessage::Settled { report, .. } => {
                self.check_result(purpose, report, self.step);
                self.check_answer_is_stored(purpose, report.unrecorded);
            }
            SpaceMessage::Refused(problem) => {
                let job = &self.jobs[purpose.jobs[0]];
                let too_late = match problem.code {
                    Code::AskClosed | Code::AskMoved | Code::HumanTurn => true,
                    Code::ContentInvalid => job.kind == Kind::Briefing && !job.names_turn,
                    _ => false,
                };
                let expected = problem.message == INJECTED || purpose.answer.is_some() && too_late;
                assert!(expected, "a sound call was refused: {problem}");
            }
            SpaceMessage::Busy | SpaceMessage::Cancelled => {}
        }
    }

    /// A result that any call was handed before the step `since` must say so.
    pub fn check_result(&mut self, purpose: &Purpose, report: &Report, since: u64) {
        let ask = self.own_ask(purpose, &report.ask_id);
        match &report.ending {
            Ending::Pending => panic!("a result is pending"),
            Ending::Closed { reason, .. } => assert_eq!(Some(*reason), ask.row.closed_reason),
            Ending::Replied(replied) => {
                let stored = ask.reply_at(report.turn).map(|entry| (&entry.reply, &entry.by));
                let given = Some((&replied.entry.reply, &replied.entry.by));
                assert_eq!(given, stored, "an agent was given a reply that no person made");
                // An answer that was not recorded may be shown the reply that it answers.
                let answering =
                    purpose.answer.as_ref().map(|a| a.turn - u32::from(report.unrecorded));
                let behind = answering.max(purpose.answered.get(&report.ask_id).copied());
                assert!(Some(report.turn) > behind, "an agent was given an earlier round's reply");
            }
        }
        let first = *self.handed.entry(result_id(report)).or_insert(self.step);
        assert!(first >= since || report.redelivered, "a decision was used again unmarked");
    }

    /// The agent takes this result as the end of its ask.
    pub fn check_outcome(&self, report: &Report) {
        let ask = &self.asks[&report.ask_id];
        let (job, results) = (&self.jobs[ask.job], ask.results());
        assert_eq!(results.last(), Some(&result_id(report).1), "an outcome is not the ask's last");
        for turn in results {
            // The one way past an unread reply: see `check_answer`.
            let answered_blind = job.kind == Kind::Briefing
                && !job.names_turn
                && ask.thread.get(turn as usize).is_some_and(|next| next.agent().is_some());
            let id = (report.ask_id.clone(), turn);
            let accounted = self.received.contains(&id) || self.spent.contains(&id);
            assert!(
                accounted || answered_blind,
                "the reply at turn {turn} never reached its agent"
            );
        }
    }

    /// A reply is stored if it was acknowledged, and absent if it was refused.
    pub fn check_response(&self, said: Option<&Said>, response: &Result<Value>) {
        match response {
            Err(problem) if problem.message == INJECTED => return,
            Err(problem) => {
                let too_late = matches!(problem.code, Code::AskClosed | Code::AskMoved);
                assert!(too_late, "a sound request was refused: {problem}");
            }
            Ok(_) => {}
        }
        if let Some(said) = said {
            let stored =
                self.asks[&said.ask].reply_at(said.turn).is_some_and(|entry| said.is(entry));
            assert_eq!(response.is_ok(), stored, "a person was misinformed about their reply");
        }
    }

    fn own_ask(&self, purpose: &Purpose, id: &str) -> &StoredAsk {
        let ask = self.asks.get(id).expect("an acknowledged ask is not stored");
        assert!(purpose.jobs.contains(&ask.job), "a call was given another's ask");
        ask
    }

    fn check_answer_is_stored(&mut self, purpose: &Purpose, unrecorded: bool) {
        let Some(answer) = purpose.answer.as_ref().filter(|_| !unrecorded) else { return };
        let mut stored = self.asks[&answer.ask].thread.iter().filter_map(Entry::agent);
        assert!(
            stored.any(|entry| entry.answer == answer.words),
            "an acknowledged answer is not stored"
        );
        let latest = self.answered.entry(answer.ask.clone()).or_default();
        *latest = answer.turn.max(*latest);
    }
}
