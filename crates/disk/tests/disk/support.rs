use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;
use loopback_disk::{BlobReader, Folders, Reading, Scope};
use loopback_protocol::{Block, FileVersion};
use tempfile::TempDir;

pub const PNG: &[u8] = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\0\x01\0\0\0\x01\x08\x02\0\0\0";

/// A home folder with a repository at `work`, from which every path here starts.
pub struct Machine {
    _root: TempDir,
    pub work: PathBuf,
    pub scope: Scope,
}

impl Machine {
    pub fn new() -> Self {
        Self::with_repository(&[])
    }

    pub fn with_repository(flags: &[&str]) -> Self {
        let root = TempDir::new().unwrap();
        let work = root.path().canonicalize().unwrap().join("work");
        fs::create_dir(&work).unwrap();
        let machine = Self { _root: root, scope: scope_in(&work, &work), work };
        machine.git(&[&["init", "--initial-branch=main"], flags].concat());
        machine
    }

    /// The agent is started there instead.
    pub fn start_in(&mut self, folder: &str) {
        self.scope = scope_in(&self.work, &self.work.join(folder));
    }

    pub fn git(&self, words: &[&str]) -> String {
        let identity = ["-c", "user.name=Tester", "-c", "user.email=tester@example.com"];
        let mut git = Command::new("git");
        git.env_clear().env("PATH", std::env::var_os("PATH").unwrap());
        git.env("GIT_CONFIG_NOSYSTEM", "1").current_dir(&self.work);
        let output = git.args(identity).args(words).output().unwrap();
        assert!(output.status.success(), "{words:?}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    }

    pub fn commit(&self) -> String {
        self.git(&["add", "--all"]);
        self.git(&["commit", "--allow-empty", "--message=Work"]);
        self.git(&["rev-parse", "HEAD"]).trim().to_owned()
    }

    pub fn write(&self, path: impl AsRef<Path>, bytes: impl AsRef<[u8]>) {
        fs::write(self.with_folders(path), bytes).unwrap();
    }

    pub fn link(&self, path: &str, target: &str) {
        symlink(target, self.with_folders(path)).unwrap();
    }

    pub fn remove(&self, path: &str) {
        fs::remove_file(self.work.join(path)).unwrap();
    }

    pub fn make_executable(&self, path: &str) {
        fs::set_permissions(self.work.join(path), Permissions::from_mode(0o755)).unwrap();
    }

    pub fn changes(&self, base: &str, paths: &[&str]) -> Result<Reading> {
        loopback_disk::read(&self.scope, &changes_block(base, paths))
    }

    pub fn file(&self, path: &str) -> Result<Reading> {
        loopback_disk::read(
            &self.scope,
            &Block::File { path: path.into(), caption: None, snapshot: None },
        )
    }

    pub fn bytes(&self, reading: &Reading, version: &Option<FileVersion>) -> Vec<u8> {
        BlobReader::new(&self.scope, reading).bytes(&version.as_ref().unwrap().hash).unwrap()
    }

    fn with_folders(&self, path: impl AsRef<Path>) -> PathBuf {
        let path = self.work.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        path
    }
}

fn scope_in(work: &Path, workspace: &Path) -> Scope {
    let home = work.parent().unwrap();
    let data = vec![work.join("loopback-data")];
    let folders = Folders { workspace: workspace.into(), home: Some(home.into()), data };
    Scope::of_agent(folders, &[home.join("tmp")], Some(&home.join("sessions/*/plans")))
}

pub fn changes_block(base: &str, paths: &[&str]) -> Block {
    let paths = Some(paths.iter().map(|path| (*path).to_owned()).collect());
    Block::Changes { base: Some(base.into()), paths, snapshot: None }
}

/// Each file as `git diff --name-status` would begin it.
pub fn listed(reading: &Reading) -> Vec<String> {
    let files = reading.manifest.files.iter();
    files
        .map(|file| match (&file.old_path, &file.old, &file.new) {
            (Some(from), ..) => format!("R {from} {}", file.path),
            (_, None, _) => format!("A {}", file.path),
            (_, _, None) => format!("D {}", file.path),
            _ => format!("M {}", file.path),
        })
        .collect()
}

#[track_caller]
pub fn assert_refused<T>(outcome: Result<T>, mentions: &[&str]) {
    let Err(error) = outcome else { panic!("expected a refusal that mentions {mentions:?}") };
    let message = format!("{error:#}");
    assert!(mentions.iter().all(|words| message.contains(words)), "{message}");
}

pub fn numbered_lines(name: &str, count: usize) -> String {
    (1..=count).map(|number| format!("{name} {number}\n")).collect()
}
