//! TOML, changed only where its data changes.

use anyhow::{Context, Result};
use serde::Serialize;
use serde_json::{Map, Value};
use toml_edit::ser::ValueSerializer;
use toml_edit::{DocumentMut, Item, Table, TableLike};

/// The file, then a section, then a server: below that, tables are written inline.
const HEADED_DEPTH: usize = 2;

pub fn parse(text: &str) -> Result<Value> {
    Ok(toml_edit::de::from_str(text)?)
}

pub fn rewrite(text: &str, data: &Value) -> Result<String> {
    let mut document: DocumentMut = text.parse()?;
    let wanted = data.as_object().context("the settings are not a table")?;
    update(document.as_table_mut(), &parse(text)?, wanted, HEADED_DEPTH)?;
    let rewritten = document.to_string();
    Ok(if text.contains("\r\n") {
        rewritten.replace("\r\n", "\n").replace('\n', "\r\n")
    } else {
        rewritten
    })
}

fn update(
    table: &mut dyn TableLike,
    current: &Value,
    wanted: &Map<String, Value>,
    headed: usize,
) -> Result<()> {
    for key in
        current.as_object().into_iter().flat_map(Map::keys).filter(|key| !wanted.contains_key(*key))
    {
        table.remove(key);
    }
    for (key, value) in wanted.iter().filter(|(key, value)| current.get(key) != Some(value)) {
        if value.is_object() && headed > 0 && !table.contains_key(key) {
            let mut section = Table::new();
            section.set_implicit(true);
            table.insert(key, Item::Table(section));
        }
        let item = table.entry(key).or_insert(Item::None);
        let inner_headed = if item.is_table() { headed.saturating_sub(1) } else { 0 };
        match (value, item.as_table_like_mut()) {
            (Value::Object(wanted), Some(inner)) => {
                update(inner, current.get(key).unwrap_or(&Value::Null), wanted, inner_headed)?
            }
            _ => {
                let mut replacement = value.serialize(ValueSerializer::new())?;
                if let Some(old) = item.as_value() {
                    *replacement.decor_mut() = old.decor().clone();
                }
                *item = Item::Value(replacement);
            }
        }
    }
    Ok(())
}
