//! The hook's entries in Claude Code's settings.

use anyhow::{Context, Result};
use serde_json::{Value, json};

use super::TIMEOUT_SECONDS;
use crate::clients::{list_at, object_at, remove_from_list};
use crate::home::Home;
use crate::server::bundle::program;

const QUICK_SECONDS: u32 = 10;
/// The first waits for a person and the second adds the pane. The others tell that the terminal answered first.
const EVENTS: [(&str, u32); 7] = [
    ("PermissionRequest", TIMEOUT_SECONDS),
    ("UserPromptSubmit", QUICK_SECONDS),
    ("PostToolUse", QUICK_SECONDS),
    ("PostToolUseFailure", QUICK_SECONDS),
    ("Stop", QUICK_SECONDS),
    ("SubagentStop", QUICK_SECONDS),
    ("SessionEnd", QUICK_SECONDS),
];

pub fn add(settings: &mut Value, home: &Home) -> Result<()> {
    let program = program()?;
    let words = [program.to_str(), Some("hook"), Some("--data"), home.dir.to_str()];
    let command = shlex::try_join(
        words.into_iter().collect::<Option<Vec<_>>>().context("a path is not UTF-8")?,
    )?;
    for (event, timeout) in EVENTS {
        let wanted =
            json!({ "hooks": [{ "type": "command", "command": command, "timeout": timeout }] });
        if !list_at(object_at(settings, "hooks")?, event)?.contains(&wanted) {
            remove_from(settings, event);
            list_at(object_at(settings, "hooks")?, event)?.push(wanted);
        }
    }
    Ok(())
}

pub fn remove(settings: &mut Value) {
    for (event, _) in EVENTS {
        remove_from(settings, event);
    }
}

/// The program that the installed hook runs, if one is installed.
pub fn installed_program(settings: &Value) -> Option<String> {
    let groups = settings.pointer("/hooks/PermissionRequest")?.as_array()?;
    groups.iter().flat_map(handlers).find_map(our_program)
}

/// Someone may have put a handler of their own in our group, or ours in theirs.
fn remove_from(settings: &mut Value, event: &str) {
    let is_ours = |handler: &Value| our_program(handler).is_some();
    remove_from_list(settings, "hooks", event, |group| {
        !handlers(group).is_empty() && handlers(group).iter().all(is_ours)
    });
    let groups = settings.pointer_mut(&format!("/hooks/{event}")).and_then(Value::as_array_mut);
    for handlers in
        groups.into_iter().flatten().filter_map(|group| group.get_mut("hooks")?.as_array_mut())
    {
        handlers.retain(|handler| !is_ours(handler));
    }
}

fn handlers(group: &Value) -> &[Value] {
    group.get("hooks").and_then(Value::as_array).map_or(&[], Vec::as_slice)
}

fn our_program(handler: &Value) -> Option<String> {
    match shlex::split(handler.get("command")?.as_str()?)?.as_slice() {
        [program, verb, ..] if program.rsplit('/').next() == Some("loopback") && verb == "hook" => {
            Some(program.clone())
        }
        _ => None,
    }
}
