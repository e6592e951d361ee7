//! What a hook's event says that the agent is doing.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::Path;
use std::thread;
use std::time::Duration;

use loopback_protocol::limits::LAST_WORDS_CHARS_MAX;
use serde_json::Value;

use super::Event;
use crate::adapters::gemini;
use crate::hook_link::Happening;

/// Enough of a transcript to hold its last message.
const TRANSCRIPT_TAIL_BYTES: u64 = 256 * 1024;
const TRANSCRIPT_LOOKS_MAX: usize = 20;
const TRANSCRIPT_LOOK_INTERVAL: Duration = Duration::from_millis(50);

impl Event {
    /// A request for permission is none of these, since it may never be shown.
    pub fn happening(&self) -> Happening {
        let is_prompt = ["ToolPermission", "permission_prompt"].contains(&&*self.notification_type);
        match self.hook_event_name.to_ascii_lowercase().as_str() {
            "sessionstart" => Happening::Started,
            "userpromptsubmit" | "userpromptsubmitted" | "beforeagent" => Happening::TurnBegan,
            "beforetool" if self.tool_name == gemini::SUBAGENT_TOOL => Happening::SubagentBegan,
            "aftertool" if self.tool_name == gemini::SUBAGENT_TOOL => Happening::SubagentFinished,
            "posttooluse" | "posttoolusefailure" | "aftertool" => Happening::ToolFinished,
            "notification" if is_prompt => Happening::PromptShown,
            "stop" | "stopfailure" | "afteragent" | "agentstop" => {
                Happening::TurnEnded { last_words: self.last_words() }
            }
            "interrupt" => Happening::Interrupted,
            "subagentstop" if self.agent_id.is_some() => Happening::Interrupted,
            "sessionend" => Happening::Ended,
            "awaitwake" => Happening::AwaitsWake { was_delivered: self.was_delivered },
            _ => Happening::Nothing,
        }
    }

    /// One character more than the server keeps, so that it marks the cut.
    fn last_words(&self) -> Option<String> {
        let words = self.last_assistant_message.clone();
        let words = words.or_else(|| await_last_message(self.transcript_path.as_ref()?))?;
        let surplus = words.trim().chars().count().saturating_sub(LAST_WORDS_CHARS_MAX + 1);
        Some(words.trim().chars().skip(surplus).collect())
    }
}

/// The transcript is written a moment behind the conversation.
fn await_last_message(transcript: &Path) -> Option<String> {
    (0..TRANSCRIPT_LOOKS_MAX).find_map(|_| {
        thread::sleep(TRANSCRIPT_LOOK_INTERVAL);
        last_message_in(transcript)
    })
}

/// `None` unless it ends with a message that calls no tool.
fn last_message_in(transcript: &Path) -> Option<String> {
    let (mut file, mut tail) = (File::open(transcript).ok()?, Vec::new());
    let start = file.metadata().ok()?.len().saturating_sub(TRANSCRIPT_TAIL_BYTES);
    file.seek(SeekFrom::Start(start)).and_then(|_| file.read_to_end(&mut tail)).ok()?;
    let mut entries = tail
        .rsplit(|byte| *byte == b'\n')
        .filter_map(|line| serde_json::from_slice::<Value>(line).ok());
    let last = entries.find(|entry| {
        let kind = entry.get("type").and_then(Value::as_str);
        matches!(kind, Some("assistant.message" | "assistant.turn_start" | "user.message"))
    })?;
    let is_final =
        last.get("type")? == "assistant.message" && last.pointer("/data/toolRequests/0").is_none();
    last.pointer("/data/content").filter(|_| is_final)?.as_str().map(str::to_owned)
}
