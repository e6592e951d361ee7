//! The rules for a person's reply.

use loopback_protocol::{
    Comment, Kind, Outcome, Problem, Prompt, QuestionPrompt, Reply, Side, Span, Status,
    limits::{REPLY_BYTES_MAX, REPLY_IMAGES_MAX},
};

use crate::{EntryRecord, Error, briefing::Briefing, is_blank, json_bytes, wording::count, words};

/// Fills in the feedback of a request for changes that has only comments or images, and lists the
/// images of a briefing's points among the reply's own.
pub fn complete_reply(mut reply: Reply) -> Result<Reply, Problem> {
    if let Reply::Responded { points, images } = &mut reply {
        for id in points.iter().flat_map(|point| point.images.iter().flatten()) {
            let all = images.get_or_insert_default();
            if !all.contains(id) {
                all.push(id.clone());
            }
            if all.len() > REPLY_IMAGES_MAX {
                let why = format!("may have at most {REPLY_IMAGES_MAX}, with those of the points");
                return Err(Problem::invalid("images", why));
            }
        }
    }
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
        let own = Comment { spans: None, ..comment.clone() }.places();
        let in_spans =
            comment.spans.iter().flatten().enumerate().find_map(|(at, span)| {
                Some(format!("spans[{at}].{}", fault_of_place(span, blocks)?))
            });
        let fault = (own.iter().find_map(|span| fault_of_place(span, blocks)).or(in_spans))
            .or_else(|| is_blank(&comment.text).then(|| "text` is blank".into()))
            .or_else(|| fault_of_suggestion(comment).map(Into::into));
        if let Some(fault) = fault {
            return invalid(format!("`comments[{index}].{fault}."));
        }
    }
    Ok(())
}

fn fault_of_place(span: &Span, blocks: usize) -> Option<String> {
    if span.block as usize >= blocks {
        let has = count(blocks, "block");
        return Some(format!("block` is {}, but the review has {has}, counted from 0", span.block));
    }
    let is_backwards = span.end_line.is_some_and(|end| span.line.is_none_or(|line| line > end));
    is_backwards.then(|| "endLine` needs a `line` that is not after it".into())
}

fn fault_of_suggestion(comment: &Comment) -> Option<&'static str> {
    let names_text = comment.line.is_some() || comment.quote.is_some();
    let is_current = comment.side != Some(Side::Old) && comment.round.is_none();
    (comment.suggestion.is_some() && !(names_text && is_current))
        .then_some("suggestion` needs a `line` or a `quote` of the new side to replace")
}

fn invalid(message: String) -> Result<(), Error> {
    Err(Error::ReplyInvalid(message))
}
