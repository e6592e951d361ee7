//! From what someone typed to an FTS5 expression of bounded cost.
//!
//! FTS5 reads a whole word's matches lazily, but gathers those of a prefix in full: for one letter,
//! up to a tenth of the index. So only a few words match as prefixes, and at most one short one.

use loopback_protocol::limits::{SEARCH_PREFIXES_MAX, SEARCH_TOKENS_MAX};

use super::words::{spaced, stands_alone};

const SHORT_WORD_CHARS_MAX: usize = 2;

pub fn of(typed: &str) -> String {
    let mut terms: Vec<String> = Vec::new();
    let mut tokens_left = SEARCH_TOKENS_MAX;
    for word in typed.split(|c: char| c.is_whitespace() || c.is_control()) {
        let term = first_tokens(&spaced(word).replace('"', " "), &mut tokens_left);
        if term.contains(is_searchable) {
            terms.retain(|earlier| *earlier != term);
            terms.push(term);
        }
    }
    let mut prefixes_left = SEARCH_PREFIXES_MAX;
    let quoted = terms.iter().enumerate().map(|(index, term)| {
        // A word that ends in punctuation is whole: "C++" must not match every c.
        let last_token = term.rsplit(|c: char| c.is_ascii() && !c.is_alphanumeric()).next();
        let may_be_unfinished = index + 1 == terms.len() && terms.len() <= SEARCH_PREFIXES_MAX;
        let is_prefix = prefixes_left > 0
            && match last_token.unwrap_or_default().chars().count() {
                0 => false,
                1..=SHORT_WORD_CHARS_MAX => may_be_unfinished,
                _ => true,
            };
        prefixes_left -= usize::from(is_prefix);
        // Quoted, so that nothing typed is read as syntax.
        format!("\"{term}\"{}", if is_prefix { "*" } else { "" })
    });
    let expression = quoted.collect::<Vec<_>>().join(" ");
    if expression.is_empty() { "\"\"".into() } else { expression }
}

fn is_searchable(c: char) -> bool {
    c.is_alphanumeric() || stands_alone(c)
}

/// As much of a word as `tokens_left` allows.
fn first_tokens(word: &str, tokens_left: &mut usize) -> String {
    let mut in_token = false;
    let fits = |&c: &char| {
        let starts_token = !std::mem::replace(&mut in_token, is_searchable(c)) && in_token;
        let Some(left) = tokens_left.checked_sub(starts_token.into()) else { return false };
        *tokens_left = left;
        true
    };
    word.chars().take_while(fits).collect()
}
