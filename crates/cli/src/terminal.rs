//! Output. Asks hold other people's text, so nothing reaches a terminal with its control characters intact.

use std::fmt::Display;
use std::io::Write;
use std::os::fd::AsFd;

use anyhow::Result;
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use serde::Serialize;

/// Prints a line of results.
pub fn say(text: impl Display) {
    // A reader that has gone, as `head` does, is no reason to fail.
    let _ = writeln!(std::io::stdout(), "{}", printable(&text.to_string()));
}

/// Prints a line about the command itself, on standard error.
pub fn note(text: impl Display) {
    let _ = writeln!(std::io::stderr(), "loopback: {}", printable(&text.to_string()));
}

/// For what is worth knowing of, but no reason to stop.
pub fn note_failure<T>(outcome: Result<T>) {
    if let Err(error) = outcome {
        note(format_args!("{error:#}"));
    }
}

pub fn say_json(value: &impl Serialize) -> Result<()> {
    say(serde_json::to_string(value)?);
    Ok(())
}

/// Prints rows in aligned columns, each cell on one line.
pub fn say_table<const N: usize>(heading: [&str; N], rows: impl IntoIterator<Item = [String; N]>) {
    let rows: Vec<_> = std::iter::once(heading.map(String::from))
        .chain(rows.into_iter().map(|row| row.map(|cell| printable(&one_line(&cell)))))
        .collect();
    let mut widths = [0; N];
    for row in &rows {
        for (width, cell) in widths.iter_mut().zip(row) {
            *width = cell.chars().count().max(*width);
        }
    }
    for row in rows {
        let cells: Vec<_> =
            row.iter().zip(widths).map(|(cell, width)| format!("{cell:width$}")).collect();
        say(cells.join("  ").trim_end());
    }
}

pub fn one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// The first `limit` characters, the last of them an ellipsis if any were cut.
pub fn shortened(text: &str, limit: usize) -> String {
    if text.chars().count() <= limit {
        return text.to_owned();
    }
    text.chars().take(limit.saturating_sub(1)).chain(['…']).collect()
}

/// Spells out control and text-direction characters. The spelling is JSON's, so JSON keeps its meaning.
pub fn printable(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for character in text.replace("\r\n", "\n").chars() {
        let reorders = matches!(character, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
        if reorders || (character.is_control() && !matches!(character, '\n' | '\t')) {
            shown.push_str(&format!("\\u{:04x}", u32::from(character)));
        } else {
            shown.push(character);
        }
    }
    shown
}

/// Whether whatever reads standard output has closed it.
pub fn reader_has_left() -> bool {
    is_closed_at_far_end(&std::io::stdout())
}

pub fn is_closed_at_far_end(output: &impl AsFd) -> bool {
    // macOS reports a hang-up only to a caller that asks for some event. Room to write is nearly always there, so
    // this cannot be waited for.
    let mut watched = [PollFd::new(output, PollFlags::OUT)];
    poll(&mut watched, Some(&Timespec::default())).is_ok()
        && watched[0].revents().intersects(PollFlags::HUP | PollFlags::ERR)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn output_is_closed_only_once_its_reader_has_gone() {
        let (reader, pipe) = std::io::pipe().unwrap();
        let (peer, socket) = std::os::unix::net::UnixStream::pair().unwrap();
        assert!(!is_closed_at_far_end(&pipe) && !is_closed_at_far_end(&socket));
        drop((reader, peer));
        assert!(is_closed_at_far_end(&pipe) && is_closed_at_far_end(&socket));
        assert!(!is_closed_at_far_end(&tempfile::tempfile().unwrap()));
    }

    #[test]
    fn control_characters_are_spelled_out() {
        assert_eq!(printable("a\x1b[2J\rb\u{202e}\r\n\tc"), "a\\u001b[2J\\u000db\\u202e\n\tc");
    }

    #[test]
    fn json_keeps_its_meaning() {
        let text = "\u{9b}\u{7f}\u{2066}\r\n";
        let shown = printable(&serde_json::to_string(text).unwrap());
        assert!(shown.is_ascii());
        assert_eq!(serde_json::from_str::<String>(&shown).unwrap(), text);
    }
}
