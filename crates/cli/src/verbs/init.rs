use std::fs;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use clap::Args;

use crate::clients::ConfigFile;
use crate::home::Home;
use crate::server::bundle::Bundle;
use crate::terminal::{note, say};

const BUILT: [&str; 2] = ["worker", "inbox"];
const ENABLE_R2: &str = "\
A new Cloudflare account must first enable R2 in the dashboard, or those commands fail with error 10042.
To do without R2, and so without images, run `loopback init` on the folder again with --no-r2.";
const WITHOUT_R2: &str = "It has no R2 bucket, so everything works but images.";

/// Write a folder that is ready for `wrangler deploy`
#[derive(Args)]
#[command(after_help = "\
Examples:
  loopback init my-loopback && cd my-loopback && npx wrangler deploy
  loopback init my-loopback --no-r2

Run it again on the same folder to upgrade: the Worker and inbox are replaced, and your wrangler.toml is kept.")]
pub struct Init {
    /// The folder to write
    dir: PathBuf,
    /// Deploy without an R2 bucket, which an account must first enable. Everything works but images
    #[arg(long)]
    no_r2: bool,
}

impl Init {
    pub fn run(self, _: &Home) -> Result<ExitCode> {
        let bundle = Bundle::locate()?;
        let config = self.dir.join("wrangler.toml");
        let main = ConfigFile::open(&config)?
            .data
            .get("main")
            .and_then(|main| main.as_str().map(PathBuf::from));
        let is_upgrade = main == Some(bundle.manifest.main.clone());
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
        if !is_upgrade {
            fs::copy(bundle.dir.join("wrangler.toml"), &config)?;
        }
        let mut config = ConfigFile::open(&config)?;
        if let Some(settings) = config.data.as_object_mut().filter(|_| self.no_r2) {
            settings.remove("r2_buckets");
        }
        let lost_bucket = config.save(false)?;

        let dir = self.dir.display();
        if is_upgrade {
            let but = if lost_bucket { ", less the R2 bucket" } else { "" };
            say(format_args!(
                "Upgraded the Worker and inbox in {dir}, and kept its wrangler.toml{but}. Deploy with `npx wrangler deploy`."
            ));
            note_missing_flags(&config, &bundle.manifest.compatibility_flags);
            return Ok(ExitCode::SUCCESS);
        }
        let buckets = bundle.manifest.r2_buckets.iter().filter(|_| !self.no_r2);
        let buckets: String = buckets
            .map(|bucket| format!("\n  npx wrangler r2 bucket create {}", bucket.bucket_name))
            .collect();
        say(format_args!(
            "Wrote {dir}. To deploy, run these in it:{buckets}
  npx wrangler deploy
  npx wrangler secret put LOOPBACK_TOKEN     (32 or more random characters: openssl rand -hex 32)
Then set LOOPBACK_URL and LOOPBACK_TOKEN here, and run `loopback open` and `loopback connect`."
        ));
        say(if buckets.is_empty() { WITHOUT_R2 } else { ENABLE_R2 });
        Ok(ExitCode::SUCCESS)
    }
}

/// The file is the user's, so a flag that a later release brings is named, not added.
fn note_missing_flags(config: &ConfigFile, wanted: &[String]) {
    let flags = config.data.get("compatibility_flags").and_then(|flags| flags.as_array());
    for flag in wanted.iter().filter(|flag| !flags.into_iter().flatten().any(|has| has == *flag)) {
        note(format_args!("add \"{flag}\" to compatibility_flags in {}", config.path.display()));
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
