//! The rules for a person's reply.

use loopback_protocol::{
    Comment, Kind, Outcome, Problem, Prompt, QuestionPrompt, Reply, Status, limits::REPLY_BYTES_MAX,
};

use crate::{EntryRecord, Error, briefing::Briefing, is_blank, json_bytes, wording::count, words};

/// Fills in the feedback of a request for changes that has only comments or images.
pub fn complete_reply(mut reply: Reply) -> Result<Reply, Problem> {
    let (comments, images) = (reply.comments().len(), reply.images().len());
    if let Reply::ChangesRequested { feedback: feedback @ None, .. } = &mut reply {
        *feedback = Some(match (comments, images) {
            (0, 0) => return Err(Problem::invalid("feedback", "is required without comments")),
            (0, _) => format!("See the {}.", count(images, "image")),
            _ => format!("See the {}.", count(comments, "comment")),
        });
    }
    Ok(reply)
}

/// Whether this reply may be added now. The first rule that it breaks is the error.
pub fn check_reply(
    status: Status,
    prompt: &Prompt,
    thread: &[EntryRecord],
    reply: &Reply,
) -> Result<(), Error> {
    let (kind, outcome) = (prompt.kind(), reply.outcome());
    match status {
        Status::Closed => return Err(Error::AskClosed),
        // The agent may be gone, or its answers may no longer fit in the thread.
        Status::AwaitingAgent if !ends_briefing(prompt, thread, reply) => {
            return Err(Error::NotYourTurn(status));
        }
        _ => {}
    }
    if !outcomes_for(kind).contains(&outcome) {
        let fitting: Vec<_> = outcomes_for(kind).iter().map(|outcome| outcome.as_str()).collect();
        let fitting = fitting.join(", ");
        return invalid(format!(
            "`outcome` {outcome} does not fit a {kind}; use one of {fitting}."
        ));
    }
    let bytes = json_bytes(reply);
    if bytes > REPLY_BYTES_MAX {
        let (size, limit) = (bytes.div_ceil(1024), REPLY_BYTES_MAX / 1024);
        return invalid(format!(
            "This reply is {size} KiB and the limit is {limit} KiB. Shorten it."
        ));
    }
    match (prompt, reply) {
        (Prompt::Question(question), Reply::Answered { selected, text, .. }) => {
            check_answer(question, selected, words(text).is_some() || !reply.images().is_empty())
        }
        (Prompt::Briefing(briefing), Reply::Responded { points, .. }) => {
            Briefing::fold(briefing, thread).check_response(points)
        }
        (Prompt::Review(review), _) => check_comments(reply.comments(), review.content.len()),
        _ if reply.comments().is_empty() => Ok(()),
        _ => invalid("`comments` belong on a review.".into()),
    }
}

/// The ask's status once a checked reply is added.
pub fn status_after(prompt: &Prompt, thread: &[EntryRecord], reply: &Reply) -> Status {
    match (prompt, reply) {
        (_, Reply::FollowUp { .. }) => Status::AwaitingAgent,
        (Prompt::Briefing(prompt), Reply::Responded { points, .. }) => {
            let mut briefing = Briefing::fold(prompt, thread);
            briefing.respond(points);
            if briefing.is_resolved() { Status::Closed } else { Status::AwaitingAgent }
        }
        _ => Status::Closed,
    }
}

fn ends_briefing(prompt: &Prompt, thread: &[EntryRecord], reply: &Reply) -> bool {
    prompt.kind() == Kind::Briefing
        && outcomes_for(Kind::Briefing).contains(&reply.outcome())
        && status_after(prompt, thread, reply) == Status::Closed
}

const fn outcomes_for(kind: Kind) -> &'static [Outcome] {
    use Outcome::{Answered, Approved, ChangesRequested, Dismissed, FollowUp, Responded};
    match kind {
        Kind::Question => &[Answered, FollowUp, Dismissed],
        Kind::Review => &[Approved, ChangesRequested, FollowUp, Dismissed],
        Kind::Briefing => &[Responded, Dismissed],
    }
}

fn check_answer(
    question: &QuestionPrompt,
    selected: &[String],
    says_more: bool,
) -> Result<(), Error> {
    for (index, label) in selected.iter().enumerate() {
        if !question.options.iter().any(|choice| choice.label == *label) {
            let offered: Vec<_> = question.options.iter().map(|choice| &choice.label).collect();
            return invalid(format!(
                "`selected` has \"{label:.80}\", but the options are {offered:?}."
            ));
        }
        if selected.iter().take(index).any(|earlier| earlier == label) {
            return invalid(format!("`selected` has \"{label}\" twice."));
        }
    }
    match selected.len() {
        0 if !says_more => invalid("Put a choice in `selected`, or words in `text`.".into()),
        2.. if !question.multiple => invalid("`selected` may hold only one choice here.".into()),
        _ => Ok(()),
    }
}

fn check_comments(comments: &[Comment], blocks: usize) -> Result<(), Error> {
    for (index, comment) in comments.iter().enumerate() {
        let fault = if comment.block as usize >= blocks {
            format!(
                "block` is {}, but the review has {}, counted from 0",
                comment.block,
                count(blocks, "block")
            )
        } else if comment.end_line.is_some_and(|end| comment.line.is_none_or(|line| line > end)) {
            "endLine` needs a `line` that is not after it".into()
        } else if is_blank(&comment.text) {
            "text` is blank".into()
        } else {
            continue;
        };
        return invalid(format!("`comments[{index}].{fault}."));
    }
    Ok(())
}

fn invalid(message: String) -> Result<(), Error> {
    Err(Error::ReplyInvalid(message))
}
