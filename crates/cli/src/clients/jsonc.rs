//! JSON with comments and trailing commas, changed only where its data changes.

use anyhow::{Context, Result};
use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstArray, CstInputValue, CstObject, CstRootNode};
use serde_json::{Map, Value};

pub fn parse(text: &str) -> Result<Value> {
    document(text)?.1.to_serde_value().context("it holds a value that JSON cannot")
}

pub fn rewrite(text: &str, data: &Value) -> Result<String> {
    let (root, object) = document(text)?;
    update_object(&object, data.as_object().context("the settings are not an object")?);
    Ok(root.to_string())
}

fn document(text: &str) -> Result<(CstRootNode, CstObject)> {
    // No client reads the looser forms, so a file that uses one is broken and must not be built on.
    let options = ParseOptions {
        allow_comments: true,
        allow_trailing_commas: true,
        allow_loose_object_property_names: false,
        allow_missing_commas: false,
        allow_single_quoted_strings: false,
        ..ParseOptions::default()
    };
    let root = CstRootNode::parse(text, &options)?;
    let object = root.object_value_or_create().context("it does not hold an object")?;
    Ok((root, object))
}

fn update_object(object: &CstObject, wanted: &Map<String, Value>) {
    for property in object.properties() {
        if property.decoded_name().is_some_and(|name| !wanted.contains_key(&name)) {
            property.remove();
        }
    }
    for (name, value) in wanted {
        // Where a key repeats, readers take the last.
        let Some(property) = object
            .properties()
            .into_iter()
            .rfind(|property| property.decoded_name().as_ref() == Some(name))
        else {
            object.append(name, input(value));
            continue;
        };
        match (value, property.object_value(), property.array_value()) {
            _ if property.value().and_then(|node| node.to_serde_value()).as_ref()
                == Some(value) => {}
            (Value::Object(wanted), Some(object), _) => update_object(&object, wanted),
            (Value::Array(wanted), _, Some(array)) => update_array(&array, wanted),
            _ => property.set_value(input(value)),
        }
    }
}

/// Keeps the elements that are still wanted in their order, and appends the rest.
fn update_array(array: &CstArray, wanted: &[Value]) {
    let mut wanted = wanted.iter().peekable();
    for element in array.elements() {
        let value = element.to_serde_value();
        if wanted.next_if(|next| Some(*next) == value.as_ref()).is_none() {
            element.remove();
        }
    }
    for value in wanted {
        array.append(input(value));
    }
}

fn input(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(flag) => CstInputValue::Bool(*flag),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => CstInputValue::String(text.clone()),
        Value::Array(items) => CstInputValue::Array(items.iter().map(input).collect()),
        Value::Object(fields) => CstInputValue::Object(
            fields.iter().map(|(key, value)| (key.clone(), input(value))).collect(),
        ),
    }
}
