//! A comment as `file:line: text`, as compilers write it, so that an editor can jump there.

use loopback_protocol::{Block, Comment, Side, Span};

pub fn lines(comment: &Comment, shown: &[Block]) -> String {
    let spans = comment.places();
    let mut lines = Vec::new();
    for (index, span) in spans.iter().enumerate() {
        let place = place(span, shown);
        lines.push(match index {
            0 => format!("{place}: {}", comment.text),
            _ => format!("  and {place}:"),
        });
        let quoted = span.quote.iter().flat_map(|quote| quote.lines());
        lines.extend(quoted.map(|line| format!("  > {line}")));
    }
    let own = Comment { spans: None, ..comment.clone() }.places().pop();
    if let Some((suggestion, replaced)) = comment.suggestion.as_deref().zip(own) {
        let replaced = place(&replaced, shown);
        if suggestion.is_empty() {
            lines.push(format!("  suggestion: delete {replaced}"));
        } else {
            lines.push(format!("  suggestion: replace {replaced} with"));
            lines.extend(suggestion.split('\n').map(|line| format!("  + {line}")));
        }
    }
    lines.join("\n")
}

/// Lines that are not those of the file as it is now get a mark, which also keeps an editor from jumping to them.
fn place(span: &Span, shown: &[Block]) -> String {
    let block_name = match shown.get(span.block as usize) {
        Some(Block::File { path, .. }) => Some(path),
        Some(Block::Code { filename, .. }) => filename.as_ref(),
        _ => None,
    };
    let file = span.file.as_ref().or(block_name);
    let file = file.cloned().unwrap_or_else(|| format!("block {}", span.block));
    let line = span.line.map(|line| format!(":{line}")).unwrap_or_default();
    let end = span.end_line.map(|line| format!("-{line}")).unwrap_or_default();
    let mark = match (&span.round, span.side) {
        (Some(round), _) => format!(" (as it was in the earlier review {round})"),
        (None, Some(Side::Old)) => " (old side)".to_owned(),
        _ => String::new(),
    };
    format!("{file}{line}{end}{mark}")
}
