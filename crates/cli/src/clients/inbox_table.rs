//! What the inbox shows for each client. `UPDATE_GENERATED=1 cargo test -p loopback-cli` rewrites it.

use std::path::Path;

use serde_json::{Value, json};

use super::{CLAUDE_CODE, CLIENTS, Client, SERVER_NAME, Transport, merge};

const GENERATED: &str =
    concat!(env!("CARGO_MANIFEST_DIR"), "/../../inbox/src/settings/generated/clients.json");

/// The inbox fills in `{origin}` and `{token}`.
fn setup(client: &Client) -> Value {
    let transport = Transport::Http { url: "{origin}/mcp".into(), token: "{token}".into() };
    let mut setup = if client.name == CLAUDE_CODE {
        // Its file is large and its own, so it is not one to edit by hand.
        let entry = client.entry(&transport);
        let text = format!("claude mcp add-json --scope user {SERVER_NAME} '{entry:#}'");
        json!({ "where": "Run this in a terminal", "language": "bash", "text": text })
    } else {
        let text = client.sample(Path::new(client.usual_path), &transport).unwrap();
        let language = if client.usual_path.ends_with(".toml") { "toml" } else { "json" };
        json!({ "where": format!("Add this to {}", client.usual_path), "language": language, "text": text })
    };
    merge(&mut setup, json!({ "name": client.title }));
    if client.locate_config.is_some() {
        merge(&mut setup, json!({ "commandName": client.name }));
    }
    setup
}

#[test]
fn the_inboxs_table_of_clients_is_current() {
    let fresh = format!("{:#}\n", Value::from_iter(CLIENTS.iter().map(setup)));
    if std::env::var_os("UPDATE_GENERATED").is_some() {
        std::fs::write(GENERATED, &fresh).unwrap();
    }
    let stored = std::fs::read_to_string(GENERATED).unwrap();
    assert!(stored == fresh, "clients.json is stale; run this test with UPDATE_GENERATED=1");
}
