use std::fs;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use clap::Args;

use crate::clients::ConfigFile;
use crate::home::Home;
use crate::server::bundle::Bundle;
use crate::terminal::say;

const BUILT: [&str; 2] = ["worker", "inbox"];

/// Write a folder that is ready for `wrangler deploy`
#[derive(Args)]
#[command(after_help = "\
Examples:
  loopback init my-loopback && cd my-loopback && npx wrangler deploy

Run it again on the same folder to upgrade: the Worker and inbox are replaced, and your wrangler.toml is kept.")]
pub struct Init {
    /// The folder to write
    dir: PathBuf,
}

impl Init {
    pub fn run(self, _: &Home) -> Result<ExitCode> {
        let bundle = Bundle::locate()?;
        let config = self.dir.join("wrangler.toml");
        let main = ConfigFile::open(&config)?
            .data
            .get("main")
            .and_then(|main| main.as_str().map(PathBuf::from));
        let is_upgrade = main == Some(bundle.manifest.main);
        for path in BUILT.iter().map(|name| self.dir.join(name)).chain([config.clone()]) {
            ensure!(
                is_upgrade || !path.exists(),
                "{} exists and is not Loopback's; choose another folder",
                path.display()
            );
        }
        ensure!(
            self.dir.canonicalize().ok() != bundle.dir.canonicalize().ok(),
            "that folder is the bundle itself"
        );

        for name in BUILT {
            replace_dir(&bundle.dir.join(name), &self.dir.join(name))
                .with_context(|| format!("cannot write {}", self.dir.display()))?;
        }
        let dir = self.dir.display();
        if is_upgrade {
            say(format_args!(
                "Upgraded the Worker and inbox in {dir}, and kept its wrangler.toml. Deploy with `npx wrangler deploy`."
            ));
            return Ok(ExitCode::SUCCESS);
        }
        fs::copy(bundle.dir.join("wrangler.toml"), config)?;
        let buckets: String = bundle
            .manifest
            .r2_buckets
            .iter()
            .map(|bucket| format!("\n  npx wrangler r2 bucket create {}", bucket.bucket_name))
            .collect();
        say(format_args!(
            "Wrote {dir}. To deploy, run these in it:{buckets}
  npx wrangler deploy
  npx wrangler secret put LOOPBACK_TOKEN     (32 or more random characters: openssl rand -hex 32)
Then set LOOPBACK_URL and LOOPBACK_TOKEN here, and run `loopback open` and `loopback connect`."
        ));
        Ok(ExitCode::SUCCESS)
    }
}

fn replace_dir(from: &Path, to: &Path) -> Result<()> {
    let entries = fs::read_dir(from)?;
    if to.exists() {
        fs::remove_dir_all(to)?;
    }
    fs::create_dir_all(to)?;
    for entry in entries {
        let entry = entry?;
        let copy = to.join(entry.file_name());
        if entry.path().is_dir() {
            replace_dir(&entry.path(), &copy)?;
        } else {
            fs::copy(entry.path(), copy)?;
        }
    }
    Ok(())
}
