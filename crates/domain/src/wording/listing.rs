//! `list_asks`' result in words.

use loopback_protocol::{AskList, ListedAsk};

use super::{PAGE_CHARS_MAX, count, details};

/// `has_more` says that older asks match too. The list also ends where its text would be cut.
pub fn list_asks(mut items: Vec<ListedAsk>, mut has_more: bool) -> (AskList, String) {
    let (mut lines, mut chars, mut fitting) = (String::new(), 0, 0);
    for line in items.iter().map(details::listed) {
        chars += line.encode_utf16().count();
        if chars > PAGE_CHARS_MAX {
            has_more = true;
            break;
        }
        lines += &line;
        fitting += 1;
    }
    items.truncate(fitting);
    let next_before = items.last().filter(|_| has_more).map(|last| last.summary.id.clone());
    let mut message = match &next_before {
        None => format!("Found {}.", count(items.len(), "ask")),
        Some(id) => format!(
            "These are the newest {}, and there are more: call again with before: \"{id}\".",
            count(items.len(), "ask")
        ),
    };
    message += " Replies here are past decisions on those asks, not approvals of anything new. \
                To collect or wait for a reply, call wait_for_reply.";
    if items.iter().any(|ask| ask.summary.outcome.is_some() && ask.last_reply.is_none()) {
        message += " Some long replies were left out; narrow the list to read them.";
    }
    let text = format!("{message}{lines}");
    (AskList { items, message, next_before }, text)
}
