//! The search index.
//!
//! It is brought up to date in batches, and before every search. One FTS5 segment for many asks
//! costs far fewer row writes than one for each change, and a search still never misses.

use std::rc::Rc;

use loopback_protocol::{Block, Entry, Point, Prompt, Reply};

use super::{asks::select_asks, threads::Loaded};
use crate::{Result, params, tx::Tx};

const BACKLOG_CHANGES_MAX: i64 = 48;
/// How much is indexed of a prompt, and again of a thread.
const WORDS_BYTES_MAX: usize = 8 * 1024;
const QUERY_TERMS_MAX: usize = 32;

impl Tx<'_> {
    pub fn index_backlog(&mut self) -> Result<()> {
        if self.meta.counter - self.meta.indexed >= BACKLOG_CHANGES_MAX {
            self.catch_up()?;
        }
        Ok(())
    }

    /// Call with an ask that has just changed.
    pub fn keep_words(&mut self, ask: &Loaded) {
        self.meta.unindexed.push(Rc::new((ask.record.head.id.clone(), words(ask))));
    }

    /// The FTS5 expression for what someone typed, or `None` if they typed nothing.
    pub fn search_expression(&mut self, typed: Option<&str>) -> Result<Option<String>> {
        let Some(typed) = typed.filter(|typed| !typed.trim().is_empty()) else { return Ok(None) };
        self.catch_up()?;
        // Each term is quoted, so nothing typed is read as syntax, and matches as a prefix.
        let terms = (typed.split(|c: char| c.is_whitespace() || c.is_control()))
            .filter(|term| term.contains(|c: char| c.is_alphanumeric() || stands_alone(c)))
            .take(QUERY_TERMS_MAX)
            .map(|term| {
                // A word that ends in punctuation is whole: "C++" must not match every c.
                let prefix =
                    if term.ends_with(|c: char| c.is_ascii_punctuation()) { "" } else { "*" };
                format!("\"{}\"{prefix}", spaced(term).replace('"', " "))
            });
        let expression = terms.collect::<Vec<_>>().join(" ");
        Ok(Some(if expression.is_empty() { "\"\"".into() } else { expression }))
    }

    fn catch_up(&mut self) -> Result<()> {
        if self.meta.indexed == self.meta.counter {
            return Ok(());
        }
        let stale =
            self.records(select_asks!("changed > ?1 AND worded > ?1"), params![self.meta.indexed])?;
        let mut documents = Vec::new();
        let kept = std::mem::take(&mut self.meta.unindexed);
        for record in stale {
            documents.push(match kept.iter().rfind(|kept| kept.0 == record.head.id) {
                Some(latest) => (record.number, latest.1.clone()),
                None => (record.number, words(&self.load(record)?)),
            });
        }
        // FTS5 starts a new segment whenever a rowid goes down.
        documents.sort_unstable_by_key(|(number, _)| *number);
        for (number, words) in documents {
            self.execute(
                "INSERT OR REPLACE INTO search (rowid, words) VALUES (CAST(? AS INTEGER), ?)",
                params![number, &words],
            )?;
        }
        self.meta.indexed = self.meta.counter;
        self.execute("UPDATE space SET indexed = ?", params![self.meta.indexed])
    }
}

/// What is indexed of an ask: the start of its prompt, and its latest entries.
fn words(ask: &Loaded) -> String {
    let head = &ask.record.head;
    let mut opening: Vec<&String> =
        head.project.iter().chain(&head.agent).chain(&head.closed_note).collect();
    match &ask.prompt {
        Prompt::Question(question) => {
            opening.push(&question.question);
            opening.extend(
                question.options.iter().flat_map(|c| [&c.label].into_iter().chain(&c.description)),
            );
            opening.extend(&question.context);
        }
        Prompt::Review(review) => {
            opening.extend([&review.title].into_iter().chain(&review.summary));
            opening.extend(review.content.iter().flat_map(block_words));
        }
        Prompt::Briefing(briefing) => {
            opening.extend([&briefing.title].into_iter().chain(&briefing.summary));
            opening.extend(briefing.sections.iter().flat_map(|section| &section.title));
            opening.extend(briefing.points().flat_map(point_words));
        }
    }
    let thread = ask.thread.iter().rev().flat_map(|record| entry_words(&record.entry));
    spaced(&(bounded(opening.into_iter()) + &bounded(thread)))
}

fn entry_words(entry: &Entry) -> Vec<&String> {
    let reply = match entry {
        Entry::Human(human) => &human.reply,
        Entry::Agent(agent) => {
            let points = agent.points.iter().flatten().flat_map(point_words);
            let blocks = agent.content.iter().flatten().flat_map(block_words);
            return [&agent.answer].into_iter().chain(points).chain(blocks).collect();
        }
    };
    let mut words: Vec<&String> = match reply {
        Reply::Answered { selected, text, .. } => selected.iter().chain(text).collect(),
        Reply::Approved { note: text, .. } | Reply::ChangesRequested { feedback: text, .. } => {
            text.iter().collect()
        }
        Reply::FollowUp { question, .. } => vec![question],
        Reply::Responded { points, .. } => points.iter().flat_map(|item| &item.text).collect(),
        Reply::Dismissed {} => Vec::new(),
    };
    words.extend(reply.comments().iter().map(|comment| &comment.text));
    words
}

fn point_words(point: &Point) -> impl Iterator<Item = &String> {
    [&point.title]
        .into_iter()
        .chain(&point.detail)
        .chain(point.content.iter().flatten().flat_map(block_words))
}

fn block_words(block: &Block) -> Vec<&String> {
    match block {
        Block::Markdown { text } => vec![text],
        Block::Code { code: text, filename, .. } | Block::Diff { diff: text, filename } => {
            filename.iter().chain([text]).collect()
        }
        Block::Image { caption, .. } => caption.iter().collect(),
    }
}

fn bounded<'t>(texts: impl Iterator<Item = &'t String>) -> String {
    let mut joined = String::new();
    for text in texts {
        let Some(room) = WORDS_BYTES_MAX.checked_sub(joined.len()) else { break };
        joined += text.get(..text.floor_char_boundary(room)).unwrap_or_default();
        joined.push('\n');
    }
    joined
}

/// Makes each character of a script without spaces a token of its own. A word of any length is
/// then found as a phrase, which a trigram index cannot do for two characters.
fn spaced(text: &str) -> String {
    let mut spaced = String::with_capacity(text.len());
    for c in text.chars() {
        match c {
            '\u{fe0f}' => {}
            _ if stands_alone(c) => spaced.extend([' ', c, ' ']),
            _ => spaced.push(c),
        }
    }
    spaced
}

const fn stands_alone(c: char) -> bool {
    matches!(c,
        '\u{0e00}'..='\u{109f}'     // Thai, Lao, Tibetan, Myanmar
        | '\u{1780}'..='\u{17ff}'   // Khmer
        | '\u{2500}'..='\u{27bf}'   // symbols and dingbats
        | '\u{3040}'..='\u{9fff}'   // kana and Han
        | '\u{ac00}'..='\u{d7af}'   // Hangul, whose particles join their word
        | '\u{f900}'..='\u{faff}'
        | '\u{ff66}'..='\u{ff9f}'
        | '\u{1f300}'..='\u{3ffff}' // emoji and rarer Han
    )
}
