//! A tool's change to a file, as a diff.

use std::fs;
use std::io::ErrorKind;

use super::Event;

/// A file beyond this is not read, and the new text is shown instead.
const FILE_BYTES_MAX: u64 = 256 * 1024;

pub struct Edit {
    pub diff: String,
    /// The fields of the tool's input that the diff stands for.
    pub fields: &'static [&'static str],
}

pub fn of(event: &Event) -> Option<Edit> {
    let text = |name| event.tool_input.get(name)?.as_str();
    match event.tool_name.as_str() {
        "Edit" => {
            let (old, new) = (text("old_string")?, text("new_string")?);
            let replaces_all = event.tool_input.get("replace_all").is_some_and(|all| all == true);
            let current =
                current_text(event).filter(|current| !old.is_empty() && current.contains(old));
            let diff = match current {
                Some(current) if replaces_all => hunks(&current, &current.replace(old, new)),
                Some(current) => hunks(&current, &current.replacen(old, new, 1)),
                None => hunks(&format!("{old}\n"), &format!("{new}\n")),
            };
            Some(Edit { diff: diff?, fields: &["old_string", "new_string"] })
        }
        "Write" => Some(Edit {
            diff: hunks(&current_text(event)?, text("content")?)?,
            fields: &["content"],
        }),
        "apply_patch" => Some(Edit { diff: text("command")?.into(), fields: &["command"] }),
        "edit" | "write" => Some(Edit { diff: text("diff")?.into(), fields: &["diff"] }),
        _ => None,
    }
}

/// Empty for a file that is yet to be made.
fn current_text(event: &Event) -> Option<String> {
    let path = event.cwd.join(event.tool_input.get("file_path")?.as_str()?);
    match fs::metadata(&path) {
        Ok(found) if found.is_file() && found.len() <= FILE_BYTES_MAX => {
            fs::read_to_string(path).ok()
        }
        Err(error) if error.kind() == ErrorKind::NotFound => Some(String::new()),
        _ => None,
    }
}

/// Without the two lines that name the files. `None` if nothing changes.
fn hunks(old: &str, new: &str) -> Option<String> {
    let patch = diffy::create_patch(old, new).to_string();
    let hunks = patch.splitn(3, '\n').nth(2)?;
    Some(hunks.strip_suffix('\n')?.to_owned())
}
