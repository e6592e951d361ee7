use std::io;
use std::process::ExitCode;

use anyhow::Result;
use clap::Args;

use crate::clients::{ConfigFile, claude_settings_path};
use crate::credentials;
use crate::home::Home;
use crate::hook::{self, TOKEN_NAME, install};
use crate::target::Target;
use crate::terminal::{note, say, say_json};

/// Send Claude Code's permission prompts, questions and plans to the inbox
#[derive(Args)]
#[command(after_help = "\
Examples:
  loopback hook --install
  loopback hook --remove

With neither, this is the hook itself, and reads an event from standard input. The terminal still prompts too, and
the first answer wins. On any failure the hook gives no opinion.")]
pub struct Hook {
    /// Add the hook to your Claude Code settings
    #[arg(long, conflicts_with = "remove")]
    install: bool,
    /// Take it out again, and revoke its token
    #[arg(long, alias = "uninstall")]
    remove: bool,
}

impl Hook {
    pub fn run(self, home: &Home) -> Result<ExitCode> {
        if self.install || self.remove {
            self.configure(home)?;
        } else if let Err(error) = answer(home) {
            // Claude Code reads meaning into a failing exit code, so a failure here must not have one.
            note(format_args!("no opinion: {error:#}"));
        }
        Ok(ExitCode::SUCCESS)
    }

    fn configure(&self, home: &Home) -> Result<()> {
        let mut settings = ConfigFile::open(&claude_settings_path()?)?;
        if self.install {
            install::add(&mut settings.data, home)?;
            let target = Target::from_environment(home)?;
            credentials::reuse_or_mint(&target, &target.api()?, TOKEN_NAME)?;
        } else {
            install::remove(&mut settings.data);
        }
        let path = settings.path.display();
        say(match (self.install, settings.save(false)?) {
            (true, true) => {
                format!("Added the hook to {path}. It applies to new Claude Code sessions.")
            }
            (true, false) => format!("The hook is already in {path}."),
            (false, true) => format!("Removed the hook from {path}."),
            (false, false) => format!("The hook is not in {path}."),
        });
        if self.remove {
            credentials::revoke(home, TOKEN_NAME)?;
        }
        Ok(())
    }
}

fn answer(home: &Home) -> Result<()> {
    let event = serde_json::from_str(&io::read_to_string(io::stdin())?)?;
    hook::handle(home, &event)?.map_or(Ok(()), |output| say_json(&output))
}
