//! What the bridge adds to the server's tool list and instructions: it fills in `project`, and reads the disk.

use loopback_protocol::Tool;
use serde_json::{Value, json};

const REVIEW_DESCRIPTION: &str = "\
Show the person a plan, change, design or other piece of work and wait for a verdict. Use it before \
a step that is hard to undo, or when work is ready to be accepted. Do not copy out what is on disk: \
content [{\"type\":\"changes\"}] shows your uncommitted changes, at any size, and \
{\"type\":\"file\",\"path\":…} a plan, source file or image. They may approve, request changes, \
comment on lines, ask back (then call answer_follow_up) or dismiss it. After making changes, call \
this again with `revises`. Only the outcome `approved` is an approval, and only of the files as they \
were shown. If the result is `pending`, call wait_for_reply.";

const UPLOAD_DESCRIPTION: &str = "\
Seldom needed: a block {\"type\":\"file\",\"path\":…} shows an image in your workspace or the \
temporary folder. ";

pub const INSTRUCTIONS: &str = "\n\n\
To show what is on disk, name it and never copy it out: a `changes` block for a git diff, a `file` \
block for a plan, source file or image.";

/// Whether the server that gave this answer to `tools/list` takes `changes` and `file` blocks.
pub fn takes_references(answer: &Value) -> bool {
    let mut tools = answer.pointer("/result/tools").and_then(Value::as_array).into_iter().flatten();
    tools.any(|tool| {
        name_of(tool) == Some(Tool::AskQuestion)
            && tool.pointer("/inputSchema/properties/content").is_some()
    })
}

/// Leaves any other answer as it is.
pub fn adapt(answer: &mut Value) {
    let offers_references = takes_references(answer);
    let tools = answer.pointer_mut("/result/tools").and_then(Value::as_array_mut);
    for tool in tools.into_iter().flatten() {
        if let Some(Value::Array(required)) = tool.pointer_mut("/inputSchema/required") {
            required.retain(|name| name != "project");
        }
        if offers_references {
            describe(tool);
            tool.get_mut("inputSchema").into_iter().for_each(offer_references);
        }
    }
}

fn name_of(tool: &Value) -> Option<Tool> {
    Tool::named(tool.get("name")?.as_str()?)
}

fn describe(tool: &mut Value) {
    match (name_of(tool), tool.get_mut("description")) {
        (Some(Tool::RequestReview), Some(words)) => *words = REVIEW_DESCRIPTION.into(),
        (Some(Tool::CreateImageUpload), Some(Value::String(words))) => {
            words.insert_str(0, UPLOAD_DESCRIPTION)
        }
        _ => {}
    }
    if name_of(tool) == Some(Tool::RequestReview)
        && let Some(words) = tool.pointer_mut("/inputSchema/properties/content/description")
    {
        *words = "The work, as one or more blocks. Prefer changes and file; the others take 256 KiB in all.".into();
    }
}

/// Adds the two types and their fields to every block in a schema.
fn offer_references(schema: &mut Value) {
    let Value::Object(fields) = schema else { return };
    fields.values_mut().for_each(offer_references);
    let types = fields.get_mut("type").and_then(|tag| tag.get_mut("enum")?.as_array_mut());
    let Some(types) = types.filter(|types| types.iter().any(|name| name == "diff")) else { return };
    types.extend(["changes", "file"].map(Value::from));
    let text = |description: &str| json!({ "type": "string", "description": description });
    let base = "For type changes: the commit to compare the working tree with (HEAD by default), or a range: \
                A..B or A...B.";
    let paths = "For type changes: only these files or folders. If you have moved to another worktree, give its folder.";
    let added = [
        ("base", text(base)),
        ("paths", json!({ "type": "array", "items": { "type": "string" }, "description": paths })),
        (
            "path",
            text(
                "For type file: Markdown, code or an image, in your workspace, plans or temporary folder.",
            ),
        ),
        ("caption", text("For type image or file: a caption.")),
    ];
    fields.extend(added.map(|(name, field)| (name.to_owned(), field)));
}
