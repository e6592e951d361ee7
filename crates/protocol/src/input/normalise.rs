//! Walks a value beside its schema. It changes shapes and spellings, never a person's text.

use std::fmt::{self, Display};

use serde_json::{Map, Value};

use super::{
    ROLE, clean_id,
    injected::remove_injected,
    python_literal::{self, Reading},
    schema::tag_of,
};
use crate::{Problem, Timestamp};

const ONE_STRING: &str = r#", because it is one string; send a JSON list, such as ["A", "B"]"#;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Strictness {
    /// For bodies that programs write: only null for absent, and the spelling of names and ids.
    Typed,
    /// For what models write: also JSON or Python inside strings, quoted numbers, one value for a list,
    /// bare strings for objects, and empty values for absent ones.
    Forgiving,
}

pub fn normalise(schema: &Value, value: &mut Value, strictness: Strictness) -> Result<(), Problem> {
    let forgiving = strictness == Strictness::Forgiving;
    if forgiving && is_absent(schema, value) {
        *value = Value::Object(Map::new());
    }
    Walk { forgiving }.value(schema, value, &Path::Root)
}

enum Path<'a> {
    Root,
    Key(&'a Path<'a>, &'a str),
    Index(&'a Path<'a>, usize),
}

impl Path<'_> {
    fn refuse<T>(&self, why: impl Display) -> Result<T, Problem> {
        Err(Problem::invalid(&self.to_string(), why))
    }
}

impl Display for Path<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Root => f.write_str("body"),
            Self::Key(Self::Root, key) => write!(f, "{key:.80}"),
            Self::Key(parent, key) => write!(f, "{parent}.{key:.80}"),
            Self::Index(parent, index) => write!(f, "{parent}[{index}]"),
        }
    }
}

struct Walk {
    forgiving: bool,
}

impl Walk {
    fn value(&self, schema: &Value, value: &mut Value, path: &Path) -> Result<(), Problem> {
        match keyword(schema, "type") {
            Some("string") => self.string(schema, value, path),
            Some("boolean") => self.boolean(value, path),
            Some("integer" | "number") => self.number(schema, value, path),
            Some("array") => self.array(schema, value, path),
            _ => self.object(schema, value, path),
        }
    }

    fn string(&self, schema: &Value, value: &mut Value, path: &Path) -> Result<(), Problem> {
        let role = keyword(schema, ROLE);
        // A decimal may have lost digits on its way here, so it stands in for an id only.
        let lossless = value.is_i64() || value.is_boolean() || value.is_f64() && role == Some("id");
        if self.forgiving && lossless {
            *value = Value::String(value.to_string().trim_end_matches(".0").to_owned());
        }
        let Value::String(text) = value else { return path.refuse("must be a string") };
        match role {
            Some("id") => *text = clean_id(text),
            Some(_) => *text = text.trim().to_owned(),
            None => {}
        }
        if let Some(Value::Array(names)) = schema.get("enum") {
            *text = one_of(names.iter().filter_map(Value::as_str), text, path)?.to_owned();
        }
        if keyword(schema, "format") == Some("date-time") {
            text.parse::<Timestamp>().map(drop).or_else(|why| path.refuse(why))?;
        }
        if text.is_empty() && bound(schema, "minLength").is_some_and(|min| min > 0) {
            return path.refuse("must not be empty");
        }
        match bound(schema, "maxLength").map(|max| (max, text.chars().count())) {
            Some((max, length)) if length > max => {
                path.refuse(format!("has {length} characters; shorten it to {max} or fewer"))
            }
            _ => Ok(()),
        }
    }

    fn boolean(&self, value: &mut Value, path: &Path) -> Result<(), Problem> {
        if self.forgiving
            && let Some(Ok(flag)) = value.as_str().map(|t| t.trim().to_ascii_lowercase().parse())
        {
            *value = Value::Bool(flag);
        }
        if value.is_boolean() { Ok(()) } else { path.refuse("must be true or false") }
    }

    fn number(&self, schema: &Value, value: &mut Value, path: &Path) -> Result<(), Problem> {
        let quoted = value.as_str().filter(|_| self.forgiving).and_then(|t| t.trim().parse().ok());
        let Some(number) = value.as_f64().or(quoted).filter(|number| number.is_finite()) else {
            return path.refuse("must be a number");
        };
        if keyword(schema, "type") == Some("number") {
            *value = number.into();
            return Ok(());
        }
        let min = bound(schema, "minimum").unwrap_or(0);
        let max = bound(schema, "maximum").unwrap_or(u32::MAX as usize);
        if number.fract() != 0.0 || number < min as f64 || number > max as f64 {
            return path.refuse(format!("must be a whole number from {min} to {max}"));
        }
        *value = (number as u32).into();
        Ok(())
    }

    fn array(&self, schema: &Value, value: &mut Value, path: &Path) -> Result<(), Problem> {
        let mut is_one_string = false;
        if self.forgiving {
            unquote(value, &['[', '('], path)?;
            if !value.is_array() && !value.is_null() {
                is_one_string = value.is_string();
                *value = Value::Array(vec![value.take()]);
            }
        }
        let Value::Array(items) = value else { return path.refuse("must be a list") };
        let count = items.len();
        if let Some(min) = bound(schema, "minItems").filter(|&min| count < min) {
            let items = if count == 1 { "item" } else { "items" };
            let cause = if is_one_string { ONE_STRING } else { "" };
            return path.refuse(format!("has {count} {items} and needs at least {min}{cause}"));
        }
        if let Some(max) = bound(schema, "maxItems").filter(|&max| count > max) {
            return path.refuse(format!("has {count} items and may have at most {max}"));
        }
        let item_schema = schema.get("items").unwrap_or(&Value::Null);
        let mut items = items.iter_mut().enumerate();
        items.try_for_each(|(index, item)| self.value(item_schema, item, &Path::Index(path, index)))
    }

    fn object(&self, schema: &Value, value: &mut Value, path: &Path) -> Result<(), Problem> {
        let branches = schema.get("oneOf").and_then(Value::as_array);
        if self.forgiving {
            unquote(value, &['{'], path)?;
            if !matches!(path, Path::Root) {
                wrap_bare(branches.and_then(|all| all.first()).unwrap_or(schema), value);
            }
        }
        let Value::Object(fields) = value else { return path.refuse("must be an object") };
        let schema = match branches {
            Some(branches) => self.branch(branches, fields, path)?,
            None => schema,
        };
        let none = Map::new();
        let properties = schema.get("properties").and_then(Value::as_object).unwrap_or(&none);

        if self.forgiving && matches!(path, Path::Root) {
            remove_injected(fields, properties);
        }
        fields.retain(|key, field| match properties.get(key) {
            Some(_) if required(schema).any(|name| name == key) => !field.is_null(),
            Some(property) if self.forgiving => !is_absent(property, field),
            Some(_) => !field.is_null(),
            None => true,
        });
        if let Some(unknown) = fields.keys().find(|key| !properties.contains_key(*key)) {
            let accepted = listed(properties.keys().map(String::as_str));
            return Path::Key(path, unknown).refuse(format!("is not a field here; use {accepted}"));
        }
        if let Some(missing) = required(schema).find(|key| !fields.contains_key(*key)) {
            return Path::Key(path, missing).refuse("is required");
        }
        for (key, field) in fields.iter_mut() {
            if let Some(property) = properties.get(key) {
                self.value(property, field, &Path::Key(path, key))?;
            }
        }
        if self.forgiving {
            // A list may turn out to be blank only once it is read, as `"['null']"` does.
            fields.retain(|key, field| {
                required(schema).any(|name| name == key)
                    || !(field.is_array() && is_absent(&Value::Null, field))
            });
        }
        Ok(())
    }

    /// Picks a tagged union's branch by its tag.
    fn branch<'s>(
        &self,
        branches: &'s [Value],
        fields: &mut Map<String, Value>,
        path: &Path,
    ) -> Result<&'s Value, Problem> {
        let tags = branches.iter().filter_map(tag_of);
        let key = tags.clone().next().map_or("", |(key, _)| key);
        let path = Path::Key(path, key);
        let given = fields.get(key).and_then(Value::as_str).unwrap_or_default();
        let tag = one_of(tags.map(|(_, tag)| tag), given, &path)?;
        fields.insert(key.into(), tag.into());
        let Some(branch) = branches.iter().find(|b| tag_of(b) == Some((key, tag))) else {
            return path.refuse("is unknown");
        };
        if self.forgiving {
            // Models see one flat object, and some fill the other branches' fields with blanks.
            let has = |branch: &Value, key: &str| {
                branch.get("properties").and_then(|all| all.get(key)).is_some()
            };
            fields.retain(|key, field| {
                let foreign = !has(branch, key) && branches.iter().any(|other| has(other, key));
                !(foreign && is_absent(&Value::Null, field))
            });
        }
        Ok(branch)
    }
}

/// Whether a model meant "nothing" by this value of an optional field.
fn is_absent(schema: &Value, value: &Value) -> bool {
    let is_text = keyword(schema, "type") == Some("string")
        && [ROLE, "enum", "format"].iter().all(|keyword| schema.get(keyword).is_none());
    match value {
        Value::Null => true,
        Value::String(text) if is_text => text.is_empty(),
        // A name may well be this word.
        Value::String(text) if matches!(text.trim(), "None" | "[None]") => {
            keyword(schema, ROLE) != Some("name") && !schema.is_null()
        }
        Value::String(text) => {
            let listed = text.trim().strip_prefix('[').and_then(|rest| rest.strip_suffix(']'));
            let blanks =
                if listed.is_some() { &["", "null", "\"null\""][..] } else { &["", "null"] };
            blanks.iter().any(|blank| blank.eq_ignore_ascii_case(listed.unwrap_or(text).trim()))
        }
        Value::Array(items) => match items.as_slice() {
            [] => true,
            [only] => only.is_null() || only == "null",
            _ => false,
        },
        _ => false,
    }
}

/// Parses, once, a list or object that arrived inside a string, as JSON or as Python prints it.
fn unquote(value: &mut Value, openers: &[char], path: &Path) -> Result<(), Problem> {
    let Some(text) = value.as_str().map(str::trim) else { return Ok(()) };
    let Some(inside) = text.strip_prefix(openers).map(str::trim_start) else { return Ok(()) };
    let json_error = match serde_json::from_str(text) {
        Ok(parsed) => {
            *value = parsed;
            return Ok(());
        }
        Err(error) => error,
    };
    let is_python = inside.trim_start_matches(['{', ' ']).starts_with('\'');
    *value = match python_literal::read(text) {
        // Words in parentheses are a remark, unless they are clearly a tuple.
        Reading::Literal(Value::Array(items)) if is_python && items.len() > 1 => items.into(),
        _ if text.starts_with('(') => return Ok(()),
        Reading::Literal(parsed) => parsed,
        Reading::Broken(why) if is_python => {
            return path.refuse(format!("is a string of broken Python ({why}); send plain JSON"));
        }
        _ if inside.starts_with(['{', '"']) => {
            let why = format!("is a string of broken JSON ({json_error}); send plain JSON");
            return path.refuse(why);
        }
        // Text that merely starts with a bracket, such as a Markdown link.
        _ => return Ok(()),
    };
    Ok(())
}

/// Makes `"Red"` into `{"label": "Red"}`, where an object requires just one string.
fn wrap_bare(schema: &Value, value: &mut Value) {
    if value.is_object() || value.is_array() || value.is_null() {
        return;
    }
    let tag = tag_of(schema);
    let mut needed = required(schema).filter(|&key| Some(key) != tag.map(|(key, _)| key));
    let (Some(only), None) = (needed.next(), needed.next()) else { return };
    let property = schema.get("properties").and_then(|all| all.get(only));
    if property.and_then(|property| keyword(property, "type")) == Some("string") {
        let tag = tag.map(|(key, tag)| (key.to_owned(), tag.into()));
        *value = Value::Object(tag.into_iter().chain([(only.to_owned(), value.take())]).collect());
    }
}

fn one_of<'n>(
    names: impl Iterator<Item = &'n str> + Clone,
    given: &str,
    path: &Path,
) -> Result<&'n str, Problem> {
    match names.clone().find(|name| name.eq_ignore_ascii_case(given.trim())) {
        Some(name) => Ok(name),
        None => path.refuse(format!("must be one of {}", listed(names))),
    }
}

fn listed<'n>(names: impl Iterator<Item = &'n str>) -> String {
    names.collect::<Vec<_>>().join(", ")
}

fn required(schema: &Value) -> impl Iterator<Item = &str> {
    schema.get("required").and_then(Value::as_array).into_iter().flatten().filter_map(Value::as_str)
}

fn keyword<'s>(schema: &'s Value, name: &str) -> Option<&'s str> {
    schema.get(name)?.as_str()
}

fn bound(schema: &Value, name: &str) -> Option<usize> {
    usize::try_from(schema.get(name)?.as_u64()?).ok()
}
