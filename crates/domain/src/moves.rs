//! An agent's answers: telling a new one from a retry, and from one that comes too late.

use loopback_protocol::{
    AgentEntry, AnswerBriefing, AnswerFollowUp, Block, Kind, PointAnswer, Prompt, Status, Timestamp,
};
use serde::{Deserialize, Serialize};

use crate::{
    AskRecord, Delivery, EntryRecord, Error, briefing::Briefing, check_size, ends_out_of_turn,
    last_agent_turn, turns, undelivered,
};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Answering {
    pub ask_id: String,
    /// The length of the thread that the agent saw.
    pub turn: Option<u32>,
    pub answer: Answer,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Answer {
    FollowUp { answer: String, content: Option<Vec<Block>> },
    Briefing(Vec<PointAnswer>),
}

impl From<AnswerFollowUp> for Answering {
    fn from(AnswerFollowUp { answer, content, answering }: AnswerFollowUp) -> Self {
        let answer = Answer::FollowUp { answer, content };
        Self { ask_id: answering.ask_id, turn: answering.turn, answer }
    }
}

impl From<AnswerBriefing> for Answering {
    fn from(AnswerBriefing { answers, answering }: AnswerBriefing) -> Self {
        Self { ask_id: answering.ask_id, turn: answering.turn, answer: Answer::Briefing(answers) }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Verdict {
    Append(Vec<AgentEntry>),
    /// It is already there, ending at this turn.
    Retry(u32),
    /// A result that the agent has not seen follows this turn. It must read that first.
    Unseen(u32),
}

impl Answering {
    /// Decides what this call means for the ask.
    pub fn judge(
        self,
        ask: &AskRecord,
        prompt: &Prompt,
        thread: &[EntryRecord],
        now: Timestamp,
    ) -> Result<Verdict, Error> {
        let is_follow_up = matches!(self.answer, Answer::FollowUp { .. });
        if is_follow_up == (ask.kind == Kind::Briefing) {
            let tool = if is_follow_up { "answer_briefing" } else { "answer_follow_up" };
            let message = format!("`askId` names a {}, which takes {tool}.", ask.kind);
            return Err(Error::ContentInvalid(message));
        }
        let (status, last) = (ask.head.status, last_agent_turn(thread));
        let unseen = undelivered(ask, thread, last).is_some();
        // No agent sees a reply that was taken back.
        let is_taken_back =
            |record: &&EntryRecord| record.entry.human().is_some_and(|e| e.taken_back_at.is_some());
        let past_taken_back = |seen: u32| {
            seen.saturating_add(
                thread.iter().skip(seen as usize).take_while(is_taken_back).count() as u32
            )
        };
        match self.turn.map(past_taken_back) {
            Some(seen) if seen != ask.turn => {
                let end = seen.saturating_add(self.answer.len());
                let moved = Error::AskMoved { seen, now: ask.turn };
                return self
                    .answer
                    .ends_at(thread, end)
                    .then_some(Verdict::Retry(end))
                    .ok_or(moved);
            }
            // The agent has named the very reply that it answers.
            Some(_) if status == Status::AwaitingAgent => {}
            // Before any answer there is nothing that this could be a retry of.
            None if status == Status::AwaitingAgent && last == 0 => {}
            _ if is_follow_up && unseen => return Ok(Verdict::Unseen(last)),
            Some(_) => {}
            None => {
                let moved_on = if is_follow_up {
                    status != Status::AwaitingHuman
                } else {
                    turns(thread).any(|(turn, e)| turn > last && e.delivery == Delivery::Delivered)
                };
                if !moved_on && self.answer.ends_at(thread, last) {
                    return Ok(Verdict::Retry(last));
                }
            }
        }
        match status {
            Status::Closed if ask.head.closed_reason.is_some() && unseen => {
                Ok(Verdict::Unseen(last))
            }
            Status::Closed if ends_out_of_turn(thread) => Err(Error::BriefingEnded),
            Status::Closed => Err(Error::AskClosed),
            Status::AwaitingHuman => Err(Error::NotYourTurn(status)),
            Status::AwaitingAgent => self.answer.entries(prompt, thread, now).map(Verdict::Append),
        }
    }
}

impl Answer {
    fn len(&self) -> u32 {
        match self {
            Self::FollowUp { .. } => 1,
            Self::Briefing(answers) => answers.len() as u32,
        }
    }

    /// Whether the thread holds exactly this answer, with its last entry at `end`.
    fn ends_at(&self, thread: &[EntryRecord], end: u32) -> bool {
        let range = end.checked_sub(self.len()).map(|start| start as usize..end as usize);
        let Some(stored) = range.and_then(|range| thread.get(range)) else { return false };
        let more_follow = thread.get(end as usize).is_some_and(|next| next.entry.agent().is_some());
        let mut stored = stored.iter().map(|record| record.entry.agent());
        let mut next_is =
            |same: &dyn Fn(&AgentEntry) -> bool| stored.next().flatten().is_some_and(same);
        !more_follow
            && match self {
                Self::FollowUp { answer, content } => next_is(&|entry| {
                    entry.answer == *answer && list(&entry.content) == list(content)
                }),
                Self::Briefing(answers) => {
                    answers.iter().all(|answer| next_is(&|entry| same_answer(entry, answer)))
                }
            }
    }

    fn entries(
        self,
        prompt: &Prompt,
        thread: &[EntryRecord],
        at: Timestamp,
    ) -> Result<Vec<AgentEntry>, Error> {
        match (self, prompt) {
            (Self::Briefing(answers), Prompt::Briefing(prompt)) => {
                check_size("`answers`", &answers)?;
                Briefing::fold(prompt, thread).answer(answers, at)
            }
            (Self::FollowUp { answer, content }, _) => {
                #[derive(Serialize)]
                struct Measured<'a> {
                    answer: &'a str,
                    #[serde(skip_serializing_if = "Option::is_none")]
                    content: &'a Option<Vec<Block>>,
                }
                let measured = Measured { answer: &answer, content: &content };
                check_size("This `answer`, with its `content`,", &measured)?;
                Ok(vec![AgentEntry { answer, content, point: None, points: None, at }])
            }
            (Self::Briefing(_), _) => {
                Err(Error::ContentInvalid("`askId` is not a briefing.".into()))
            }
        }
    }
}

fn same_answer(entry: &AgentEntry, answer: &PointAnswer) -> bool {
    let stored = list(&entry.points).iter().map(|p| (&p.title, &p.detail, list(&p.content)));
    let sent = list(&answer.points).iter().map(|p| (&p.title, &p.detail, list(&p.content)));
    entry.point.as_ref() == Some(&answer.point)
        && entry.answer == answer.answer
        && list(&entry.content) == list(&answer.content)
        && stored.eq(sent)
}

/// An absent list equals an empty one.
fn list<T>(items: &Option<Vec<T>>) -> &[T] {
    items.as_deref().unwrap_or_default()
}
