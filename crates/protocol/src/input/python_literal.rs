//! Lists and objects as Python prints them. Only the spelling is changed here: the JSON parser reads
//! the structure, and bounds its depth.

use std::str::Chars;

use serde_json::Value;

pub enum Reading {
    Literal(Value),
    /// The brackets close and more follows, so this is a sentence that starts with one.
    Prose,
    /// With the reason.
    Broken(&'static str),
}

/// `text` starts with a bracket.
pub fn read(text: &str) -> Reading {
    let mut rest = text.trim().chars();
    match respell(&mut rest) {
        Err(reason) => Reading::Broken(reason),
        Ok(_) if !rest.as_str().is_empty() => Reading::Prose,
        Ok(json) => serde_json::from_str(&json).map_or(
            Reading::Broken("a quote, comma, colon or bracket is out of place"),
            Reading::Literal,
        ),
    }
}

/// Reads up to the bracket that closes the first.
fn respell(rest: &mut Chars) -> Result<String, &'static str> {
    let (mut json, mut depth) = (String::new(), 0_usize);
    loop {
        let token = rest.as_str();
        match rest.next().ok_or("a bracket is never closed")? {
            quote @ ('\'' | '"') => json += &Value::String(string(rest, quote)?).to_string(),
            opener @ ('[' | '(' | '{') => {
                depth += 1;
                json.push(if opener == '{' { '{' } else { '[' });
            }
            closer @ (']' | ')' | '}') => {
                // Python allows a comma after the last item.
                json.truncate(json.trim_end().len());
                json.truncate(json.strip_suffix(',').unwrap_or(&json).len());
                json.push(if closer == '}' { '}' } else { ']' });
                depth = depth.saturating_sub(1);
                if depth == 0 {
                    return Ok(json);
                }
            }
            // An exponent's letter follows a digit.
            letter if letter.is_alphabetic() && !json.ends_with(|c: char| c.is_ascii_digit()) => {
                let after = token.trim_start_matches(char::is_alphabetic);
                json += constant(token.strip_suffix(after).unwrap_or_default())?;
                *rest = after.chars();
            }
            other => json.push(other),
        }
    }
}

fn constant(word: &str) -> Result<&'static str, &'static str> {
    match word {
        "True" | "true" => Ok("true"),
        "False" | "false" => Ok("false"),
        "None" | "null" => Ok("null"),
        _ => Err("a word is outside quotes, perhaps after an apostrophe"),
    }
}

fn string(rest: &mut Chars, quote: char) -> Result<String, &'static str> {
    let mut text = String::new();
    loop {
        match rest.next().ok_or("a quote is never closed")? {
            '\\' => text.push(escaped(rest).ok_or("a backslash starts no known escape")?),
            end if end == quote => return Ok(text),
            other => text.push(other),
        }
    }
}

/// Only those that Python prints. Any other is more likely a path, which a guess would spoil.
fn escaped(rest: &mut Chars) -> Option<char> {
    let digits = match rest.next()? {
        same @ ('\\' | '\'' | '"') => return Some(same),
        'n' => return Some('\n'),
        'r' => return Some('\r'),
        't' => return Some('\t'),
        'x' => 2,
        'u' => 4,
        'U' => 8,
        _ => return None,
    };
    char::from_u32((0..digits).try_fold(0, |code, _| Some(code << 4 | rest.next()?.to_digit(16)?))?)
}
