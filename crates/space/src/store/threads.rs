//! An ask with its prompt and thread.

use loopback_domain::{AskRecord, Delivery, EntryRecord, Item};
use loopback_protocol::{
    AgentEntry, AskHead, Entry, Kind, Prompt, QuestionPrompt, REVISION, Status, Timestamp,
    limits::THREAD_ENTRIES_MAX,
};

use super::asks::{delivery_code, read_delivery};
use crate::{Result, Row, from_json, params, to_json, tx::Tx};

pub struct Loaded {
    pub record: AskRecord,
    pub prompt: Prompt,
    pub prompt_json: String,
    pub thread: Vec<EntryRecord>,
    /// Its prompt or an entry could not be read, so it stands as a placeholder question.
    pub damaged: bool,
}

impl Loaded {
    pub fn to_json(&self) -> Result<String> {
        ask_json(&self.record.head, &self.prompt_json, &self.thread)
    }
}

/// The JSON of a protocol `Ask`. The prompt, which may be 256 KiB, is spliced in as it is stored.
pub fn ask_json(head: &AskHead, prompt_json: &str, thread: &[EntryRecord]) -> Result<String> {
    fn fields(object: &str) -> &str {
        object.trim().strip_prefix('{').and_then(|rest| rest.strip_suffix('}')).unwrap_or_default()
    }
    let (head, thread) =
        (to_json(head)?, to_json(&Vec::from_iter(thread.iter().map(|r| &r.entry)))?);
    Ok(["{", fields(&head), ",", fields(prompt_json), ",\"thread\":", &thread, "}"].concat())
}

impl Tx<'_> {
    pub fn load(&self, mut record: AskRecord) -> Result<Loaded> {
        // As text, the runtime would decode up to 256 KiB only for us to encode it again.
        let sql = "SELECT CAST(json AS BLOB) FROM prompts WHERE ask = ?";
        let row = self.first(sql, params![record.number])?;
        let prompt_json = row.map(|mut row| row.text()).unwrap_or_default();
        let (thread, whole) = self.thread(&record)?;
        let prompt =
            from_json::<Prompt>(&prompt_json).ok().filter(|_| prompt_json.starts_with('{'));
        if let Some(prompt) = prompt.filter(|prompt| whole && prompt.kind() == record.kind) {
            return Ok(Loaded { record, prompt, prompt_json, thread, damaged: false });
        }
        self.platform.log("ask.unreadable", &record.head.id);
        record.kind = Kind::Question;
        if !record.is_closed() {
            record.head.status = Status::AwaitingHuman;
        }
        let prompt = placeholder();
        Ok(Loaded { record, prompt_json: to_json(&prompt)?, prompt, thread, damaged: true })
    }

    /// The entries, and whether all could be read. One that cannot keeps its place.
    pub fn thread(&self, ask: &AskRecord) -> Result<(Vec<EntryRecord>, bool)> {
        if ask.turn == 0 {
            return Ok((Vec::new(), true));
        }
        let rows = self.query(
            "SELECT turn, json, delivery, delivered_at, call_id FROM entries WHERE ask = ?",
            params![ask.number],
        )?;
        let mut stored = vec![None; (ask.turn as usize).min(2 * THREAD_ENTRIES_MAX)];
        for mut row in rows {
            if let Some(place) = stored.get_mut((row.integer() as usize).wrapping_sub(1)) {
                *place = read_entry(row);
            }
        }
        let whole = stored.iter().all(Option::is_some);
        let or_placeholder =
            |entry: Option<_>| entry.unwrap_or_else(|| unreadable(ask.head.updated_at));
        Ok((stored.into_iter().map(or_placeholder).collect(), whole))
    }

    pub fn insert_entry(&self, ask: &AskRecord, turn: u32, record: &EntryRecord) -> Result<()> {
        let json = to_json(&record.entry)?;
        self.execute(
            "INSERT INTO entries (ask, turn, revision, delivery, call_id, json) VALUES (?, ?, ?, ?, ?, ?)",
            params![ask.number, turn, REVISION, delivery_code(record.delivery), &record.call_id, &json],
        )
    }

    /// Moves a result's delivery on, never back. True if it moved.
    pub fn advance_delivery(
        &self,
        ask: &AskRecord,
        item: Item,
        delivery: Delivery,
    ) -> Result<bool> {
        let code = delivery_code(delivery);
        let moved = match item {
            Item::Reply(turn) => self.first(
                "UPDATE entries SET delivery = ?1, delivered_at = ?2
                 WHERE ask = ?3 AND turn = ?4 AND delivery < ?1 RETURNING turn",
                params![code, (delivery == Delivery::Delivered).then_some(self.now), ask.number, turn],
            ),
            Item::Close => self.first(
                "UPDATE asks SET close_delivery = ?1 WHERE number = ?2 AND close_delivery < ?1 RETURNING turn",
                params![code, ask.number],
            ),
        };
        Ok(moved?.is_some())
    }
}

/// What stands in for the prompt of a damaged ask.
pub fn placeholder() -> Prompt {
    Prompt::Question(QuestionPrompt {
        question: "This ask is damaged and cannot be read. It can only be dismissed.".into(),
        options: Vec::new(),
        multiple: false,
        context: None,
    })
}

fn read_entry(mut row: Row) -> Option<EntryRecord> {
    let mut entry = from_json::<Entry>(&row.text()).ok()?;
    let (delivery, delivered_at) = (read_delivery(&mut row), row.maybe_time());
    if let Entry::Human(human) = &mut entry {
        human.delivered_at = delivered_at.or(human.delivered_at);
    }
    Some(EntryRecord { entry, delivery, call_id: row.maybe_text() })
}

fn unreadable(at: Timestamp) -> EntryRecord {
    let answer = "This entry is damaged and cannot be read.".into();
    let entry = Entry::Agent(AgentEntry { answer, content: None, point: None, points: None, at });
    EntryRecord { entry, delivery: Delivery::Delivered, call_id: None }
}
