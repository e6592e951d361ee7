//! A wait's result in words. Clients show a model either the text or the structured content, so
//! each says all that the model needs.

mod details;

use loopback_protocol::{
    AgentReply, AskList, ClosedReason, HumanEntry, ImageType, ListedAsk, Prompt, Reply, Status,
    WaitState,
};
use serde::{Deserialize, Serialize};

use crate::{
    AskRecord, AskResult, EntryRecord, briefing::Briefing, ends_out_of_turn, entry_at, thread_full,
};

/// An entry with a word or two in it, as JSON.
const SHORTEST_ANSWER_BYTES: usize = 100;

/// Where an ask stands for one call.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Report {
    pub ask_id: String,
    pub status: Status,
    pub turn: u32,
    pub ending: Ending,
    pub rejoined: bool,
    pub redelivered: bool,
    /// The call's answer was not recorded, because this result came first.
    pub unrecorded: bool,
    pub remaining: Option<Vec<String>>,
    /// The disk is full, so the space could not note that it gave this result.
    pub delivery_unrecorded: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Ending {
    Pending,
    Replied(Box<Replied>),
    Closed { reason: ClosedReason, note: Option<String>, superseded_by: Option<String> },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Replied {
    pub entry: HumanEntry,
    /// For a briefing, the points that the reply names, depth first.
    pub named: Vec<PointNote>,
    pub owed: Vec<PointNote>,
    pub images: Vec<StoredImage>,
    /// The person ended a briefing while the agent owed an answer.
    pub out_of_turn: bool,
    /// The thread has no room for an answer to this reply.
    pub thread_is_full: bool,
}

/// A briefing point as it stood just after a reply.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PointNote {
    pub id: String,
    pub title: String,
    pub resolved: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct StoredImage {
    pub id: String,
    pub content_type: ImageType,
    pub size: u64,
}

impl Report {
    pub fn pending(ask: &AskRecord) -> Self {
        Self {
            ask_id: ask.head.id.clone(),
            status: ask.head.status,
            turn: ask.turn,
            ending: Ending::Pending,
            rejoined: false,
            redelivered: false,
            unrecorded: false,
            remaining: None,
            delivery_unrecorded: false,
        }
    }

    /// `None` unless the ask closed without a reply.
    pub fn of_close(ask: &AskRecord) -> Option<Self> {
        let head = &ask.head;
        let (note, superseded_by) = (head.closed_note.clone(), head.superseded_by.clone());
        let ending = Ending::Closed { reason: head.closed_reason?, note, superseded_by };
        Some(Self { ending, ..Self::pending(ask) })
    }

    /// The report of one result. A briefing is folded only up to that reply, so it never changes.
    pub fn of(
        result: AskResult,
        ask: &AskRecord,
        prompt: &Prompt,
        thread: &[EntryRecord],
    ) -> Option<Self> {
        let AskResult::Reply(turn) = result else { return Self::of_close(ask) };
        let entry = entry_at(thread, turn)?.entry.human()?.clone();
        let (mut named, mut owed) = (Vec::new(), Vec::new());
        if let (Prompt::Briefing(prompt), Reply::Responded { points, .. }) = (prompt, &entry.reply)
        {
            let briefing = Briefing::fold(prompt, thread.get(..turn as usize)?);
            let is_named = |id: &str| points.iter().any(|item| item.point == id);
            named = briefing.points().filter(|point| is_named(point.id)).map(Into::into).collect();
            owed = briefing.owed().map(Into::into).collect();
        }
        let ending = Ending::Replied(Box::new(Replied {
            out_of_turn: ends_out_of_turn(thread.get(..turn as usize)?),
            thread_is_full: !ask.thread_has_room(owed.len().max(1), SHORTEST_ANSWER_BYTES),
            entry,
            named,
            owed,
            images: Vec::new(),
        }));
        Some(Self { turn, ending, ..Self::pending(ask) })
    }

    pub fn images(&self) -> &[StoredImage] {
        match &self.ending {
            Ending::Replied(replied) => &replied.images,
            _ => &[],
        }
    }

    /// The structured result and its text. `url` is the ask's, and an image's id completes
    /// `files_url`.
    pub fn render(self, url: String, files_url: &str) -> (AgentReply, String) {
        let (lead, next) = (self.lead(), self.next_step(files_url));
        let message = format!("{lead} {next}");
        let (state, reply, superseded_by, details) = match self.ending {
            Ending::Pending => (WaitState::Pending, None, None, String::new()),
            Ending::Closed { reason, superseded_by, .. } => {
                (reason.into(), None, superseded_by, String::new())
            }
            Ending::Replied(replied) => {
                let details = details::of(&replied);
                (WaitState::Replied, Some(replied.entry.reply), None, details)
            }
        };
        let Self { ask_id, status, turn, rejoined, redelivered, remaining, .. } = self;
        let flag = |set: bool, name: &'static str| if set { name } else { "" };
        let text = format!(
            "{lead}\n\n{details}{next}\n\naskId: {ask_id}, state: {state}, status: {status}, turn: {turn}{}{}\n{url}",
            flag(rejoined, ", rejoined"),
            flag(redelivered, ", redelivered"),
        );
        let (rejoined, redelivered) = (rejoined.then_some(true), redelivered.then_some(true));
        let result = AgentReply {
            ask_id,
            state,
            status,
            reply,
            turn,
            url,
            message,
            rejoined,
            redelivered,
            superseded_by,
            remaining,
        };
        (result, text)
    }

    /// What happened, who did it and when.
    fn lead(&self) -> String {
        let mut lead = String::new();
        if self.redelivered {
            lead += "This is the earlier decision on this one ask, already handed to a call before; \
                     it approves nothing new. ";
        }
        if self.unrecorded {
            lead +=
                "Your answer was not recorded, because this came first and you had not seen it. ";
        }
        lead + &match &self.ending {
            Ending::Pending => "No reply yet: the ask is still open.".into(),
            Ending::Replied(replied) => {
                let HumanEntry { reply, by, at, .. } = &replied.entry;
                let did = match reply {
                    Reply::Answered { .. } => "answered",
                    Reply::Approved { .. } => "approved this",
                    Reply::ChangesRequested { .. } => "requested changes",
                    Reply::FollowUp { .. } => "asked a question back",
                    Reply::Dismissed {} => "dismissed this ask",
                    Reply::Responded { .. } => "responded",
                };
                let who =
                    by.as_ref().map(|actor| format!(" ({})", actor.label())).unwrap_or_default();
                format!("The person{who} {did} at {at}.")
            }
            Ending::Closed { reason, note, .. } => {
                let what = match reason {
                    ClosedReason::Withdrawn => "This ask was withdrawn.",
                    ClosedReason::Expired => "This ask expired before it was settled.",
                    ClosedReason::Superseded => "This ask was superseded by a newer one.",
                    ClosedReason::Abandoned => {
                        "The person closed this ask as abandoned while it was your turn."
                    }
                };
                note.as_ref().map_or(what.into(), |note| format!("{what} Note: {note}"))
            }
        }
    }

    fn next_step(&self, files_url: &str) -> String {
        let id = &self.ask_id;
        let mut next = match &self.ending {
            Ending::Pending => {
                let ids = self.remaining.as_deref().unwrap_or(std::slice::from_ref(id));
                return format!(
                    "This is not a decision. To keep waiting, call wait_for_reply with askIds: {ids:?}."
                );
            }
            Ending::Closed { superseded_by: Some(newer), .. } => format!(
                "No reply will come here. For the newer one, call wait_for_reply with askIds: [\"{newer}\"]."
            ),
            Ending::Closed { .. } => {
                "No reply will come, and nothing was approved. Ask again if you still need one."
                    .into()
            }
            Ending::Replied(replied) => self.step_after(replied),
        };
        if self.delivery_unrecorded {
            next += "\nThe server's disk is full, so it could not note that you have this result. \
                     If a later call returns it again, that is this same decision and not a new one.";
        }
        for image in self.images() {
            next += &format!("\nAttached image: {files_url}{}", image.id);
        }
        if let Some(ids) = self.remaining.as_ref().filter(|ids| !ids.is_empty()) {
            next += &format!("\nFor the others, call wait_for_reply with askIds: {ids:?}.");
        }
        next
    }

    fn step_after(&self, replied: &Replied) -> String {
        let (id, turn) = (&self.ask_id, self.turn);
        let reply = &replied.entry.reply;
        let wants_answer = matches!(reply, Reply::FollowUp { .. }) || !replied.owed.is_empty();
        let mut step = match reply {
            _ if wants_answer && replied.thread_is_full && self.status == Status::AwaitingAgent => {
                thread_full("No answer fits, so call withdraw_ask and answer in a new ask.")
            }
            Reply::Answered { .. } => "Go on with that answer.".into(),
            Reply::Approved { note: None, .. } if reply.comments().is_empty() => "Go ahead.".into(),
            Reply::Approved { .. } => "Go ahead, minding what they wrote.".into(),
            Reply::ChangesRequested { .. } => {
                format!("Make the changes, then call request_review with revises: \"{id}\".")
            }
            Reply::FollowUp { .. } => format!(
                "Nothing is decided yet. Call answer_follow_up with askId: \"{id}\" and turn: {turn}."
            ),
            Reply::Dismissed {} => {
                "No answer is coming, and nothing was approved. Decide for yourself how to go on."
                    .into()
            }
            Reply::Responded { .. } if replied.owed.is_empty() => {
                "Every point is resolved, and the briefing is closed.".into()
            }
            Reply::Responded { .. } => {
                let owed: Vec<_> =
                    replied.owed.iter().map(|p| format!("{} ({})", p.id, p.title)).collect();
                format!(
                    "You owe an answer on: {}. Call answer_briefing with askId: \"{id}\" and turn: {turn}.",
                    owed.join("; ")
                )
            }
        };
        if wants_answer && self.status != Status::AwaitingAgent {
            step += " But the ask has moved on since: call wait_for_reply first to see how.";
        }
        if replied.out_of_turn {
            step += " The person ended it during your turn, so you owe no answer.";
            if replied.thread_is_full {
                step += " Its thread was full, with no room for one.";
            }
        }
        step
    }
}

/// `list_asks`' result and its text.
pub fn list_asks(items: Vec<ListedAsk>) -> (AskList, String) {
    let mut message = format!(
        "Found {}. Replies here are past decisions on those asks, not approvals of anything new. \
         To collect or wait for a reply, call wait_for_reply.",
        count(items.len(), "ask")
    );
    if items.iter().any(|ask| ask.summary.outcome.is_some() && ask.last_reply.is_none()) {
        message += " Some long replies were left out; narrow the list to read them.";
    }
    let lines: String = items.iter().map(details::listed).collect();
    let text = format!("{message}{lines}");
    (AskList { items, message }, text)
}

/// "1 comment", "2 comments".
pub(crate) fn count(amount: usize, noun: &str) -> String {
    format!("{amount} {noun}{}", if amount == 1 { "" } else { "s" })
}
