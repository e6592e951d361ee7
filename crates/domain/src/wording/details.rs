//! The person's own words, laid out for a model that sees only text.

use loopback_protocol::{Comment, ListedAsk, PointReply, Reply};

use super::{PointNote, Replied};
use crate::{
    briefing::{FoldedPoint, PointState},
    words,
};

const LISTED_REPLY_CHARS_MAX: usize = 600;

impl From<&FoldedPoint<'_>> for PointNote {
    fn from(point: &FoldedPoint) -> Self {
        let resolved = point.state() == PointState::Resolved;
        Self { id: point.id.into(), title: point.title.into(), resolved }
    }
}

/// Paragraphs, each followed by a blank line.
pub(super) fn of(replied: &Replied) -> String {
    let mut paragraphs = said(&replied.entry.reply);
    if let Reply::Responded { points, .. } = &replied.entry.reply {
        paragraphs = replied.named.iter().map(|note| point_line(note, points)).collect();
    }
    paragraphs.into_iter().map(|paragraph| paragraph + "\n\n").collect()
}

pub(super) fn listed(ask: &ListedAsk) -> String {
    let ask_line = &ask.summary;
    let state = ask_line.closed_reason.map_or(ask_line.status.as_str(), |reason| reason.as_str());
    let labels: Vec<&str> =
        ask_line.project.iter().chain(&ask_line.agent).map(String::as_str).collect();
    let mut line = format!(
        "\n\n{} ({}, {state}, turn {}, {}, {}): {}",
        ask_line.id,
        ask_line.kind,
        ask_line.turn,
        labels.join(" / "),
        ask_line.updated_at,
        ask_line.title,
    );
    if let Some(reply) = &ask.last_reply {
        let said = said(reply).join(" ");
        line += &format!("\nLast reply: {}. {said:.LISTED_REPLY_CHARS_MAX$}", reply.outcome());
    }
    line
}

fn said(reply: &Reply) -> Vec<String> {
    let labelled = |label, text: Option<&str>| text.map(|text| format!("{label}: {text}"));
    let main = match reply {
        Reply::Answered { selected, text, .. } => {
            let quoted: Vec<_> = selected.iter().map(|label| format!("\"{label}\"")).collect();
            let chosen = (!quoted.is_empty()).then(|| format!("Chosen: {}", quoted.join(", ")));
            chosen.into_iter().chain(labelled("Their words", words(text))).collect()
        }
        Reply::Approved { note, .. } => Vec::from_iter(labelled("Note", words(note))),
        Reply::ChangesRequested { feedback, .. } => {
            Vec::from_iter(labelled("Feedback", words(feedback)))
        }
        Reply::FollowUp { question, .. } => Vec::from_iter(labelled("Question", Some(question))),
        Reply::Dismissed {} => Vec::new(),
        Reply::Responded { points, .. } => (points.iter())
            .map(|item| format!("{}: {}", item.point, words(&item.text).unwrap_or("resolved")))
            .collect(),
    };
    main.into_iter().chain(reply.comments().iter().map(comment_lines)).collect()
}

fn comment_lines(comment: &Comment) -> String {
    let mut place = format!("block {}", comment.block);
    if let Some(file) = &comment.file {
        place += &format!(", {file}");
    }
    match (comment.line, comment.end_line) {
        (Some(line), Some(end)) if end > line => place += &format!(", lines {line}-{end}"),
        (Some(line), _) => place += &format!(", line {line}"),
        _ => {}
    }
    if let Some(side) = comment.side {
        place += &format!(" ({side} side)");
    }
    let quote: String = words(&comment.quote)
        .unwrap_or_default()
        .lines()
        .map(|line| format!("> {line}\n"))
        .collect();
    format!("Comment on {place}:\n{quote}{}", comment.text)
}

fn point_line(note: &PointNote, items: &[PointReply]) -> String {
    let text = items.iter().find(|item| item.point == note.id).and_then(|item| words(&item.text));
    let said = match (note.resolved, text) {
        (true, Some(text)) => format!("resolved, with a closing note: {text}"),
        (true, None) => "resolved".into(),
        (false, text) => format!("not resolved: {}", text.unwrap_or_default()),
    };
    format!("Point {} ({}), {said}", note.id, note.title)
}
