//! An ask with its prompt and thread.

use std::rc::Rc;

use loopback_domain::{AskRecord, Delivery, EntryRecord};
use loopback_protocol::{
    AgentEntry, AskHead, Entry, Kind, Prompt, QuestionPrompt, Timestamp, limits::THREAD_ENTRIES_MAX,
};
use serde::{Deserialize, Serialize, Serializer, ser::Error};
use serde_json::value::RawValue;

use crate::{Result, from_json, store::asks::DAMAGED_ASK_TEXT, to_json, transaction::Transaction};

/// It serialises as a protocol `Ask`.
pub struct LoadedAsk {
    pub record: AskRecord,
    pub prompt: Prompt,
    pub prompt_json: Rc<str>,
    pub thread: Vec<EntryRecord>,
}

impl LoadedAsk {
    pub fn prompt_bytes(&self) -> usize {
        self.prompt_json.len()
    }
}

/// A protocol `Ask` whose prompt goes out byte for byte as it is stored.
#[derive(Serialize)]
pub struct AskDocument<'a> {
    #[serde(flatten)]
    head: &'a AskHead,
    kind: Kind,
    prompt: &'a RawValue,
    thread: Vec<&'a Entry>,
}

impl<'a> AskDocument<'a> {
    pub fn new(head: &'a AskHead, prompt_json: &'a str, thread: &'a [EntryRecord]) -> Result<Self> {
        #[derive(Deserialize)]
        struct StoredPrompt<'j> {
            kind: Kind,
            #[serde(borrow)]
            prompt: &'j RawValue,
        }
        let StoredPrompt { kind, prompt } = from_json(prompt_json)?;
        Ok(Self { head, kind, prompt, thread: thread.iter().map(|record| &record.entry).collect() })
    }
}

impl Serialize for LoadedAsk {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        AskDocument::new(&self.record.head, &self.prompt_json, &self.thread)
            .map_err(S::Error::custom)?
            .serialize(serializer)
    }
}

/// An ask of which any part cannot be read comes back as a placeholder question.
pub fn load(tx: &Transaction, mut record: AskRecord) -> Result<LoadedAsk> {
    let prompt_json = tx.db.prompts().json(record.number)?.unwrap_or_default();
    let (thread, thread_is_whole) = load_thread(tx, &record)?;
    let is_whole =
        |prompt: &Prompt| thread_is_whole && !record.damaged && prompt.kind() == record.kind;
    if let Some(prompt) = from_json(&prompt_json).ok().filter(is_whole) {
        return Ok(LoadedAsk { record, prompt, prompt_json: prompt_json.into(), thread });
    }
    tx.platform.log("ask.unreadable", &record.head.id);
    record.mark_damaged();
    let prompt = placeholder_prompt();
    Ok(LoadedAsk { record, prompt_json: to_json(&prompt)?.into(), prompt, thread })
}

/// The entries, and whether all could be read. One that cannot keeps its place.
pub fn load_thread(tx: &Transaction, ask: &AskRecord) -> Result<(Vec<EntryRecord>, bool)> {
    if ask.turn == 0 {
        return Ok((Vec::new(), true));
    }
    let mut stored = tx.db.entries().of_ask(ask.number)?;
    if let Some(at) = ask.delivered_at
        && let Some(EntryRecord { entry: Entry::Human(closing), delivery, .. }) =
            stored.get_mut(&ask.turn)
    {
        (*delivery, closing.delivered_at) = (Delivery::Delivered, Some(at));
    }
    let mut is_whole = true;
    let thread = (1..=ask.turn).take(2 * THREAD_ENTRIES_MAX).map(|turn| {
        stored.remove(&turn).unwrap_or_else(|| {
            is_whole = false;
            placeholder_entry(ask.head.updated_at)
        })
    });
    Ok((thread.collect(), is_whole))
}

pub fn placeholder_prompt() -> Prompt {
    Prompt::Question(QuestionPrompt {
        question: DAMAGED_ASK_TEXT.into(),
        options: Vec::new(),
        multiple: false,
        context: None,
        content: None,
        permission: None,
    })
}

fn placeholder_entry(at: Timestamp) -> EntryRecord {
    let answer = "This entry is damaged and cannot be read.".into();
    let entry = Entry::Agent(AgentEntry { answer, content: None, point: None, points: None, at });
    EntryRecord { entry, delivery: Delivery::Delivered, call_id: None }
}
