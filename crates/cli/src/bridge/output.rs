//! What the bridge writes to its client.

use std::io::{self, Write};

use serde_json::{Value, json};

const INTERNAL_ERROR: i32 = -32603;

/// Says whether the client's end took it.
pub fn write(message: &Value) -> bool {
    let mut output = io::stdout().lock();
    output.write_all(format!("{message}\n").as_bytes()).and_then(|()| output.flush()).is_ok()
}

pub fn error(id: &Value, code: i32, message: &str) {
    let error = json!({ "code": code, "message": message });
    write(&match id {
        Value::Null => json!({ "jsonrpc": "2.0", "error": error }),
        id => json!({ "jsonrpc": "2.0", "id": id, "error": error }),
    });
}

pub fn failure(id: &Value, cause: &anyhow::Error) {
    error(id, INTERNAL_ERROR, &format!("Loopback: {cause:#}"));
}
