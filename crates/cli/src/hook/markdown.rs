//! A model's text as Markdown that shows it and does nothing else.

use serde_json::Value;

use crate::terminal::{one_line, printable};

pub fn fenced_value(value: &Value) -> String {
    fenced(&value.as_str().map_or_else(|| format!("{value:#}"), String::from))
}

pub fn fenced(text: &str) -> String {
    fenced_as("", text)
}

pub fn fenced_as(language: &str, text: &str) -> String {
    let fence = backticks_beyond(text, 3);
    format!("{fence}{language}\n{}\n{fence}", printable(text))
}

pub fn code_span(text: &str) -> String {
    let ticks = backticks_beyond(text, 1);
    // Around nothing, the backticks would be one run that closes a later span's.
    let padding = if text.contains('`') || text.trim().is_empty() { " " } else { "" };
    format!("{ticks}{padding}{}{padding}{ticks}", printable(&one_line(text)))
}

/// More backticks than any run in `text`, so that it cannot close its own fence.
fn backticks_beyond(text: &str, least: usize) -> String {
    let longest = text.split(|character| character != '`').map(str::len).max().unwrap_or_default();
    "`".repeat(least.max(longest + 1))
}
