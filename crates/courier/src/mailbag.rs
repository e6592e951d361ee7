//! The messages that have reached a bridge, each to be passed on once and in order.

use std::collections::{BTreeSet, VecDeque};

use loopback_protocol::{MessageDelivery, StoredImage, ToolOutput, UncollectedAnswer};
use serde_json::{Value, json};

/// Claude Code moves a hook's output into a file past 10,000 characters.
const MAIL_CHARS_MAX: usize = 9000;

#[derive(Debug)]
pub struct Mailbag {
    queue: VecDeque<MessageDelivery>,
    /// The server sends a message until it is acknowledged, and an old frame may come even later.
    seen: BTreeSet<String>,
    is_lent: bool,
}

/// What is passed on in one go.
#[derive(Clone, Debug)]
pub struct Mail {
    pub messages: Vec<MessageDelivery>,
    pub notices: Vec<UncollectedAnswer>,
}

impl Mailbag {
    pub fn having_written(ids: &[String]) -> Self {
        Self { queue: VecDeque::new(), seen: ids.iter().cloned().collect(), is_lent: false }
    }

    pub fn add(&mut self, messages: Vec<MessageDelivery>) {
        self.queue
            .extend(messages.into_iter().filter(|sent| self.seen.insert(sent.message.id.clone())));
    }

    pub fn is_empty(&self) -> bool {
        self.queue.is_empty()
    }

    pub const fn is_lent(&self) -> bool {
        self.is_lent
    }

    pub fn can_lend(&self) -> bool {
        !self.is_lent && !self.queue.is_empty()
    }

    pub fn next_images(&self) -> impl Iterator<Item = &StoredImage> {
        let mut fits = room();
        self.queue
            .iter()
            .take_while(move |sent| !self.is_lent && fits(&sent.said))
            .flat_map(|sent| &sent.images)
    }

    /// The oldest messages and then the notices, as far as they fit.
    pub fn lend(&mut self, mut notices: Vec<UncollectedAnswer>) -> Option<Mail> {
        if self.is_lent || self.queue.is_empty() && notices.is_empty() {
            return None;
        }
        let mut fits = room();
        let messages = self.queue.iter().take_while(|sent| fits(&sent.said)).cloned().collect();
        notices.retain(|notice| fits(&notice.said));
        self.is_lent = true;
        Some(Mail { messages, notices })
    }

    pub fn take_back(&mut self, mail: &Mail, was_written: bool) {
        self.is_lent = false;
        if was_written {
            self.queue.drain(..mail.messages.len().min(self.queue.len()));
        }
    }
}

/// Says of each text in turn whether it still fits. The first always does.
fn room() -> impl FnMut(&str) -> bool {
    let mut chars = 0;
    move |said| {
        let is_first = chars == 0;
        chars += said.encode_utf16().count() + 2;
        is_first || chars <= MAIL_CHARS_MAX
    }
}

impl Mail {
    pub fn text(&self) -> String {
        let messages = self.messages.iter().map(|sent| sent.said.as_str());
        messages
            .chain(self.notices.iter().map(|notice| notice.said.as_str()))
            .collect::<Vec<_>>()
            .join("\n\n")
    }

    /// Clients show a model either form of a result, so both say it.
    pub(crate) fn add_to(&self, output: &mut ToolOutput) {
        let lead = "The person has sent you a message: read `messages` first.";
        let rest = output.structured.get("message").and_then(Value::as_str);
        let message = rest.map_or(lead.into(), |rest| format!("{lead} {rest}"));
        output.structured.insert("message".into(), message.into());
        output.structured.insert(
            "messages".into(),
            self.messages.iter().map(|sent| json!(sent.message)).collect(),
        );
        output.text = format!("{}\n\n---\n\n{}", self.text(), output.text);
        output.images.extend(self.messages.iter().flat_map(|sent| sent.images.clone()));
    }
}
