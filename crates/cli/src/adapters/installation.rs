//! Giving a client its hooks, plugin and instructions, and taking them away.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde_json::{Value, json};

use super::{Adapter, shared_hooks};
use crate::clients::ConfigFile;
use crate::files;
use crate::home::Home;
use crate::server::bundle::program;

/// In a plugin's source, where the hook's command goes.
const COMMAND_PLACEHOLDER: &str = r#"["loopback", "hook"]"#;

pub enum Part {
    /// Handlers by event, in a file that the user's own hooks share.
    SharedHooks { path: PathBuf, handlers: Vec<(&'static str, Value)> },
    /// A file of ours that runs the hook.
    Hooks { path: PathBuf, text: String },
    /// A file of ours that runs nothing.
    Instructions { path: PathBuf, text: String },
}

/// The program and arguments with which a client runs `loopback hook`.
pub struct HookCommand(Vec<String>);

impl HookCommand {
    /// Without a client it is the hook of `loopback hook --install`.
    pub fn new(home: &Home, client: Option<&str>) -> Result<Self> {
        let text = |path: &Path| path.to_str().map(str::to_owned).context("a path is not UTF-8");
        let mut words = vec![text(&program()?)?, "hook".into(), "--data".into(), text(&home.dir)?];
        words.extend(client.into_iter().flat_map(|name| ["--as".into(), name.into()]));
        Ok(Self(words))
    }

    /// With `exec`, the client is the hook's parent, which is how the hook finds its bridge.
    pub fn for_shell(&self) -> Result<String> {
        Ok(format!("exec {}", shlex::try_join(self.0.iter().map(String::as_str))?))
    }

    pub fn handler(&self, timeout: u32) -> Result<Value> {
        Ok(json!({ "type": "command", "command": self.for_shell()?, "timeout": timeout }))
    }

    pub fn in_plugin(&self, source: &str) -> String {
        source.replacen(COMMAND_PLACEHOLDER, &json!(self.0).to_string(), 1)
    }
}

pub struct Installation(Vec<Part>);

impl Installation {
    pub fn of(adapter: &Adapter, home: &Home) -> Result<Self> {
        let parts = (adapter.parts)(&HookCommand::new(home, Some(adapter.name))?)?;
        Ok(Self(parts))
    }

    /// Fails if a shared file could not take the hooks. It writes nothing.
    pub fn rehearse(&self) -> Result<()> {
        self.0.iter().try_for_each(|part| match part {
            Part::SharedHooks { path, handlers } => with_handlers(path, handlers).map(drop),
            _ => Ok(()),
        })
    }

    /// Whether `loopback connect` has set hooks up, even if they are out of date.
    pub fn has_hooks(&self) -> bool {
        self.0.iter().any(|part| match part {
            Part::SharedHooks { path, .. } => {
                ConfigFile::open(path).is_ok_and(|file| shared_hooks::are_connected(&file.data))
            }
            Part::Hooks { path, .. } => path.exists(),
            Part::Instructions { .. } => false,
        })
    }

    /// The first file that is not as this program would write it.
    pub fn stale_file(&self) -> Result<Option<&Path>> {
        for part in &self.0 {
            let (path, is_current) = match part {
                Part::SharedHooks { path, handlers } => {
                    (path, with_handlers(path, handlers)?.data == ConfigFile::open(path)?.data)
                }
                Part::Hooks { path, text } => {
                    (path, files::read_if_present(path)?.as_ref() == Some(text))
                }
                // The user is free to reword them.
                Part::Instructions { .. } => continue,
            };
            if !is_current {
                return Ok(Some(path));
            }
        }
        Ok(None)
    }

    /// Puts the wanted parts in place and takes out the others. Gives a line for each file that changed.
    pub fn apply(&self, is_wanted: impl Fn(&Part) -> bool) -> Result<Vec<String>> {
        let mut changes = Vec::new();
        for part in &self.0 {
            let (path, change) = match (part, is_wanted(part)) {
                (Part::SharedHooks { path, handlers }, true) => {
                    (path, with_handlers(path, handlers)?.save(false)?.then_some("Added hooks to"))
                }
                (Part::SharedHooks { path, .. }, false) => {
                    let mut file = ConfigFile::open(path)?;
                    if shared_hooks::are_connected(&file.data) {
                        shared_hooks::remove(&mut file.data);
                    }
                    (path, file.save(false)?.then_some("Removed hooks from"))
                }
                (Part::Hooks { path, text } | Part::Instructions { path, text }, true) => {
                    (path, write_own_file(path, text)?.then_some("Wrote"))
                }
                (Part::Hooks { path, .. } | Part::Instructions { path, .. }, false) => {
                    (path, remove_own_file(path)?.then_some("Removed"))
                }
            };
            changes.extend(change.map(|change| format!("{change} {}.", path.display())));
        }
        Ok(changes)
    }
}

fn with_handlers(path: &Path, handlers: &[(&str, Value)]) -> Result<ConfigFile> {
    let mut file = ConfigFile::open(path)?;
    shared_hooks::add(&mut file.data, handlers).with_context(|| path.display().to_string())?;
    Ok(file)
}

fn write_own_file(path: &Path, text: &str) -> Result<bool> {
    let is_current = files::read_if_present(path)?.as_deref() == Some(text);
    if !is_current {
        files::write_private(path, text)?;
    }
    Ok(!is_current)
}

/// A folder named for Loopback goes with its last file, since a client complains of an empty plugin.
fn remove_own_file(path: &Path) -> Result<bool> {
    if !path.exists() {
        return Ok(false);
    }
    fs::remove_file(path).with_context(|| format!("cannot remove {}", path.display()))?;
    let folders: Vec<_> = path.ancestors().skip(1).take(2).collect();
    let is_ours =
        |folder: &&Path| folder.ends_with("loopback") || folder.ends_with("loopback-wake");
    for folder in folders.iter().take(folders.iter().position(is_ours).map_or(0, |at| at + 1)) {
        let _ = fs::remove_dir(folder);
    }
    Ok(true)
}
