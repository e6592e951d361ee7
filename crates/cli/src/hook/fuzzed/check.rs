use pulldown_cmark::{Event as Piece, Options, Parser, Tag, TagEnd};

use super::{Event, markdown, rules};

/// Reads the input as a hook's, and as text of a model's that a prompt shows.
pub fn check(input: &[u8]) {
    let Ok(text) = str::from_utf8(input) else { return };
    check_shown(text);
    let Ok(event) = Event::parse(text) else { return };
    let (grants, covering) = (rules::grants(&event), rules::covering(&event));
    assert!(covering.is_empty() || !grants.is_empty(), "no rule was offered");
    let command = event.tool_input.get("command").and_then(|command| command.as_str());
    if let Some(command) = command.filter(|_| rules::is_shell(&event)) {
        let is_exact = |rule: &String| {
            [event.tool_name.clone(), format!("{}({command})", event.tool_name)].contains(rule)
        };
        let is_compound = command.contains([';', '&', '|', '`', '$', '<', '>', '(', '\n']);
        assert!(!is_compound || covering.iter().all(is_exact), "{covering:?}");
    }
}

/// It stays code, whatever it holds.
fn check_shown(text: &str) {
    let shown = format!("A {} b\n\n{}\n\nEnd", markdown::code_span(text), markdown::fenced(text));
    let (mut outside, mut is_in_block) = (String::new(), false);
    for piece in Parser::new_ext(&shown, Options::all()) {
        match piece {
            Piece::Start(Tag::CodeBlock(_)) => is_in_block = true,
            Piece::End(TagEnd::CodeBlock) => is_in_block = false,
            Piece::Text(text) if !is_in_block => outside += &text,
            Piece::Text(_) | Piece::Code(_) => {}
            Piece::Start(Tag::Paragraph) | Piece::End(TagEnd::Paragraph) => {}
            other => panic!("{other:?} in {shown:?}"),
        }
    }
    assert_eq!(outside, "A  bEnd", "{shown:?}");
}
