//! How the server was last started, so that after a crash any command brings the same server back.

use std::collections::BTreeMap;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::Options;
use super::settings::given_variables;
use super::watch::OwnerProcess;
use crate::api::Unreachable;
use crate::home::{Home, path_setting, setting};
use crate::{files, secret};

const PATH_VARIABLES: [&str; 2] = ["LOOPBACK_BUNDLE", "LOOPBACK_WORKERD"];
/// A variable with one of these in its name is not written down.
const SECRET_WORDS: [&str; 4] = ["TOKEN", "SECRET", "KEY", "PASSWORD"];

#[derive(Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct LastStart {
    pub options: Options,
    owner: Option<OwnerProcess>,
    variables: BTreeMap<String, String>,
    secret_digests: BTreeMap<String, String>,
}

impl LastStart {
    pub fn record(home: &Home, options: &Options, owner: Option<OwnerProcess>) -> Result<()> {
        let (mut secret_digests, mut variables): (BTreeMap<_, _>, BTreeMap<_, _>) =
            given_variables()?
                .into_iter()
                .partition(|(name, _)| SECRET_WORDS.iter().any(|word| name.contains(word)));
        secret_digests.retain(|_, value| !value.trim().is_empty());
        secret_digests.values_mut().for_each(|value| *value = secret::short_digest(value.trim()));
        for (name, path) in PATH_VARIABLES.map(|name| (name, path_setting(name))) {
            // A bare name is looked up on PATH, and must stay bare.
            let path = path.map(|path| path.canonicalize().unwrap_or(path));
            variables.extend(path.map(|path| (name.to_owned(), path.display().to_string())));
        }
        // The port has a file of its own, which holds the one that `--port 0` chose.
        let options = Options { port: None, ..options.clone() };
        let start = Self { options, owner, variables, secret_digests };
        files::write_private(&home.last_start(), serde_json::to_string(&start)?)
    }

    pub fn read(home: &Home) -> Option<Self> {
        serde_json::from_slice(&std::fs::read(home.last_start()).ok()?).ok()
    }

    /// The start of a server that is not running, and would be but for a crash.
    pub fn of_crashed_server(home: &Home) -> Option<Self> {
        let start = Self::read(home).filter(|_| !home.stopped().exists())?;
        start.owner.as_ref().is_none_or(OwnerProcess::is_running).then_some(start)
    }

    /// The `LOOPBACK_*` variables that it had. Its secrets must be in this command's environment.
    pub fn variables(&self) -> Result<BTreeMap<String, String>> {
        let mut variables = self.variables.clone();
        for (name, digest) in &self.secret_digests {
            let value = setting(name).filter(|value| secret::short_digest(value) == *digest);
            let missing = || {
                Unreachable(format!(
                    "the server crashed, and this command does not have the {name} that it ran with; \
                     run `loopback start` with the server's settings"
                ))
            };
            variables.insert(name.clone(), value.ok_or_else(missing)?);
        }
        Ok(variables)
    }
}
