//! The files in `generated/` must match the types. `UPDATE_GENERATED=1 cargo test -p
//! loopback-protocol` rewrites them.

use loopback_protocol::{INSTRUCTIONS, Tool, openapi};
use serde_json::Value;

#[test]
fn generated_files_are_current() {
    for (name, value) in
        [("openapi.json", openapi::document()), ("tools.json", Tool::definitions())]
    {
        let path = format!("{}/generated/{name}", env!("CARGO_MANIFEST_DIR"));
        let fresh = format!("{value:#}\n");
        if std::env::var_os("UPDATE_GENERATED").is_some() {
            std::fs::write(&path, &fresh).unwrap();
        }
        let stored = std::fs::read_to_string(&path).unwrap();
        assert!(stored == fresh, "{name} is stale; run this test with UPDATE_GENERATED=1");
    }
}

#[test]
fn input_schemas_keep_to_the_subset_that_every_client_takes() {
    fn check(schema: &Value) {
        for keyword in ["oneOf", "anyOf", "allOf", "$ref", "const", "format", "x-role"] {
            assert!(schema.get(keyword).is_none(), "{keyword} in {schema}");
        }
        match schema["type"].as_str() {
            Some("array") => check(&schema["items"]),
            Some("object") => {
                assert_eq!(schema["additionalProperties"], false);
                schema["properties"].as_object().into_iter().flatten().for_each(|(_, p)| check(p));
            }
            other => assert!(other.is_some(), "no single type in {schema}"),
        }
    }
    for tool in Tool::definitions().as_array().unwrap() {
        check(&tool["inputSchema"]);
    }
}

#[test]
fn texts_fit_the_two_kilobytes_that_clients_keep() {
    for text in Tool::ALL.iter().map(|tool| tool.description()).chain([INSTRUCTIONS]) {
        assert!(text.len() < 2000, "{text}");
    }
}
