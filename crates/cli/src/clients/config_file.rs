//! Another program's settings file, edited as plain data and written back with everything else as it was.

use std::fs;
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use serde_json::{Map, Value, json};

use super::{jsonc, toml};
use crate::files;

const BYTE_ORDER_MARK: &str = "\u{feff}";

pub struct ConfigFile {
    /// The real file, behind any link into a folder of dotfiles.
    pub path: PathBuf,
    /// Change this, then `save`.
    pub data: Value,
    pub is_toml: bool,
    text: String,
    mark: &'static str,
}

impl ConfigFile {
    /// A file that is missing or blank reads as empty.
    pub fn open(path: &Path) -> Result<Self> {
        let is_toml = path.extension().is_some_and(|extension| extension == "toml");
        let read = || -> Result<Self> {
            let path = if path.is_symlink() || path.exists() {
                fs::canonicalize(path)?
            } else {
                path.to_owned()
            };
            let text = files::read_if_present(&path)?.unwrap_or_default();
            let mark = if text.starts_with(BYTE_ORDER_MARK) { BYTE_ORDER_MARK } else { "" };
            let text = text.trim_start_matches(BYTE_ORDER_MARK).to_owned();
            let mut file = Self { path, data: Value::Null, is_toml, text, mark };
            file.data = file.parse(&file.text)?;
            Ok(file)
        };
        read().with_context(|| untouched(path))
    }

    /// `data` as a file of this kind would hold it alone.
    pub fn sample(path: &Path, data: &Value) -> Result<String> {
        if path.extension().is_some_and(|extension| extension == "toml") {
            toml::rewrite("", data)
        } else {
            jsonc::rewrite("", data)
        }
    }

    /// Writes `data` back if it has changed, and says whether it had. A file with a secret becomes private.
    pub fn save(&self, holds_secret: bool) -> Result<bool> {
        self.write(holds_secret).with_context(|| untouched(&self.path))
    }

    /// Whether the file lies in a git work tree that does not ignore it.
    pub fn git_would_commit(&self) -> bool {
        let Some(dir) = self.path.ancestors().skip(1).find(|dir| dir.exists()) else {
            return false;
        };
        let Ok(relative) = self.path.strip_prefix(dir) else { return false };
        let in_work_tree = dir
            .canonicalize()
            .is_ok_and(|dir| dir.ancestors().any(|dir| dir.join(".git").exists()));
        let mut ignores = Command::new("git");
        ignores
            .args(["check-ignore", "--quiet", "--"])
            .arg(relative)
            .current_dir(dir)
            .stderr(Stdio::null());
        in_work_tree && !ignores.status().is_ok_and(|status| status.success())
    }

    fn parse(&self, text: &str) -> Result<Value> {
        if self.is_toml { toml::parse(text) } else { jsonc::parse(text) }
    }

    fn write(&self, holds_secret: bool) -> Result<bool> {
        if self.parse(&self.text)? == self.data {
            return Ok(false);
        }
        let text = if self.is_toml {
            toml::rewrite(&self.text, &self.data)
        } else {
            jsonc::rewrite(&self.text, &self.data)
        }?;
        ensure!(
            self.parse(&text)? == self.data,
            "it cannot be edited safely; does it repeat a key?"
        );

        let mut staged = files::stage(&self.path)?;
        if let Ok(existing) = fs::metadata(&self.path) {
            let mut permissions = existing.permissions();
            ensure!(!permissions.readonly(), "it is read-only");
            if holds_secret {
                permissions.set_mode(0o600);
            }
            staged.as_file().set_permissions(permissions)?;
        }
        write!(staged, "{}{text}", self.mark)?;
        staged.as_file().sync_all()?;
        // The client may be running, and writes this file too.
        let current = files::read_if_present(&self.path)?.unwrap_or_default();
        ensure!(
            current.trim_start_matches(BYTE_ORDER_MARK) == self.text,
            "another program changed it just now; run this again"
        );
        staged.persist(&self.path)?;
        Ok(true)
    }
}

/// The object under `key`, made if it is missing or null.
pub fn object_at<'a>(parent: &'a mut Value, key: &str) -> Result<&'a mut Value> {
    let value = slot(parent, key, json!({}))?;
    ensure!(value.is_object(), "\"{key}\" is not an object, so the file was left as it is");
    Ok(value)
}

/// The list under `key`, made if it is missing or null.
pub fn list_at<'a>(parent: &'a mut Value, key: &str) -> Result<&'a mut Vec<Value>> {
    slot(parent, key, json!([]))?
        .as_array_mut()
        .with_context(|| format!("\"{key}\" is not a list, so the file was left as it is"))
}

/// Drops the unwanted items of `data[section][key]`, then the list and the section if that emptied them.
pub fn remove_from_list(
    data: &mut Value,
    section: &str,
    key: &str,
    unwanted: impl Fn(&Value) -> bool,
) {
    let Some(Value::Object(lists)) = data.get_mut(section) else { return };
    let Some(Value::Array(list)) = lists.get_mut(key) else { return };
    if list.extract_if(.., |item| unwanted(item)).count() > 0 && list.is_empty() {
        lists.remove(key);
        if lists.is_empty() {
            data.as_object_mut().map(|data| data.remove(section));
        }
    }
}

fn slot<'a>(parent: &'a mut Value, key: &str, empty: Value) -> Result<&'a mut Value> {
    let parent: &mut Map<_, _> =
        parent.as_object_mut().context("the settings are not an object")?;
    let value = parent.entry(key).or_insert(Value::Null);
    if value.is_null() {
        *value = empty;
    }
    Ok(value)
}

fn untouched(path: &Path) -> String {
    format!("{} was left as it is", path.display())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_another_program_wrote_meanwhile_is_kept() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("settings.json");
        fs::write(&path, "{}").unwrap();
        let mut file = ConfigFile::open(&path).unwrap();
        file.data = json!({ "ours": 1 });
        fs::write(&path, r#"{"theirs": 2}"#).unwrap();
        assert!(format!("{:#}", file.save(false).unwrap_err()).contains("run this again"));
        assert_eq!(fs::read_to_string(&path).unwrap(), r#"{"theirs": 2}"#);
    }
}
