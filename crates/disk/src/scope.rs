//! Where a reading may go, and for how long.

use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use anyhow::{Result, bail, ensure};

pub struct Folders {
    /// Relative paths start here.
    pub workspace: PathBuf,
    pub home: Option<PathBuf>,
    /// Loopback's own, which hold credentials.
    pub data: Vec<PathBuf>,
}

#[derive(Clone)]
pub struct Scope {
    pub(crate) workspace: PathBuf,
    home: Option<PathBuf>,
    data: Vec<PathBuf>,
    /// Absent for a person, who may name anything.
    granted: Option<Granted>,
    is_cancelled: Arc<dyn Fn() -> bool + Send + Sync>,
}

#[derive(Clone)]
struct Granted {
    /// False if it is the home folder or above, as it is for a client that was not started in a project.
    has_workspace: bool,
    temporary: Vec<PathBuf>,
    plans: Option<PathBuf>,
}

impl Scope {
    pub fn of_person(Folders { workspace, home, data }: Folders) -> Self {
        Self {
            workspace: resolved(&workspace),
            home: home.as_deref().map(resolved),
            data: data.iter().map(|folder| resolved(folder)).collect(),
            granted: None,
            is_cancelled: Arc::new(|| false),
        }
    }

    /// A `*` in `plans` stands for any one folder.
    pub fn of_agent(folders: Folders, temporary: &[PathBuf], plans: Option<&Path>) -> Self {
        let scope = Self::of_person(folders);
        let is_below_root = |folder: &PathBuf| folder.parent().is_some();
        let holds_home = scope.home.as_ref().is_some_and(|home| home.starts_with(&scope.workspace));
        let temporary = temporary.iter().map(|folder| resolved(&scope.workspace.join(folder)));
        let granted = Granted {
            has_workspace: is_below_root(&scope.workspace) && !holds_home,
            temporary: temporary.filter(is_below_root).collect(),
            plans: plans.map(resolved),
        };
        Self { granted: Some(granted), ..scope }
    }

    pub fn until(self, is_cancelled: impl Fn() -> bool + Send + Sync + 'static) -> Self {
        Self { is_cancelled: Arc::new(is_cancelled), ..self }
    }

    pub(crate) fn check_not_cancelled(&self) -> std::io::Result<()> {
        if (self.is_cancelled)() { Err(std::io::Error::other("cancelled")) } else { Ok(()) }
    }

    pub(crate) fn is_a_persons(&self) -> bool {
        self.granted.is_none()
    }

    /// The absolute path that a model or a person means. Its links are not resolved.
    pub(crate) fn locate(&self, named: &str) -> PathBuf {
        match (Path::new(named).strip_prefix("~"), &self.home) {
            (Ok(rest), Some(home)) => home.join(rest),
            _ => self.workspace.join(named),
        }
    }

    /// `path` must be resolved, here and below.
    pub(crate) fn is_data(&self, path: &Path) -> bool {
        self.data.iter().any(|folder| path.starts_with(folder))
    }

    pub(crate) fn allows(&self, path: &Path) -> bool {
        let Some(granted) = &self.granted else { return true };
        // A home folder that lies in the temporary one is no more open than any other.
        let home = self.home.as_ref().filter(|home| home.parent().is_some());
        let is_temporary = |folder: &PathBuf| {
            let is_in_home_below =
                |home: &PathBuf| home.starts_with(folder) && path.starts_with(home);
            path.starts_with(folder) && !home.is_some_and(is_in_home_below)
        };
        !self.is_data(path)
            && (granted.has_workspace && path.starts_with(&self.workspace)
                || granted.temporary.iter().any(is_temporary)
                || granted.plans.as_ref().is_some_and(|plans| is_within_pattern(path, plans)))
    }

    /// Refuses `path` by the name that it was given.
    pub(crate) fn check(&self, named: &str, path: &Path) -> Result<()> {
        let Some(granted) = self.granted.as_ref().filter(|_| !self.allows(path)) else {
            return Ok(());
        };
        let workspace = self.workspace.display();
        ensure!(
            !self.is_data(path),
            "{named} is in Loopback's own data folder, which is never read"
        );
        ensure!(
            granted.has_workspace,
            "{named} is not read: this client was started in {workspace}, which is too wide to count as a \
             workspace. Only the temporary folder and the client's plans can be shown from here"
        );
        bail!(
            "{named} is outside the workspace ({workspace}), the temporary folder and the client's plans once links \
             are resolved, so it is not read"
        )
    }
}

/// An absolute path with its links followed, as far as it exists.
pub fn resolved(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| {
        path.components().fold(PathBuf::new(), |mut so_far, component| {
            if component == Component::ParentDir {
                so_far.pop();
            } else {
                so_far.push(component);
            }
            so_far.canonicalize().unwrap_or(so_far)
        })
    })
}

fn is_within_pattern(path: &Path, pattern: &Path) -> bool {
    let mut parts = path.iter();
    pattern.iter().all(|wanted| parts.next().is_some_and(|part| wanted == "*" || wanted == part))
}
