use std::process::ExitCode;

use anyhow::{Result, bail, ensure};
use clap::Args;
use loopback_protocol::Level;

use super::open::sign_in_url;
use crate::api::Api;
use crate::credentials;
use crate::home::Home;
use crate::server::{self, Options, Status};
use crate::store;
use crate::target::Target;
use crate::terminal::{note, say, say_json};

/// Start the local server
#[derive(Args)]
#[command(after_help = "\
Examples:
  loopback start
  loopback start --idle 30
  loopback start --foreground --port 8080 --data /var/lib/loopback

LOOPBACK_* variables are passed to the server. With no gate among them it makes a token, kept in the data folder.")]
pub struct Start {
    /// Stay attached and log here, until SIGINT or SIGTERM
    #[arg(long)]
    foreground: bool,
    #[command(flatten)]
    options: Options,
    /// Also print a token for agents and a sign-in link for you
    #[arg(long, conflicts_with = "json")]
    welcome: bool,
    /// Print the server's details as JSON
    #[arg(long)]
    json: bool,
    /// First move any damaged database to `damaged` in the data folder. Its space starts again empty
    #[arg(long)]
    set_aside_damaged: bool,
    /// Set by the command that starts a server in the background.
    #[arg(long, hide = true, requires = "foreground")]
    detached: bool,
}

/// Stop the local server
#[derive(Args)]
#[command(after_help = "\
Examples:
  loopback stop
  loopback stop --force")]
pub struct Stop {
    /// Stop even though agents are waiting. Their asks are kept
    #[arg(long)]
    force: bool,
}

impl Start {
    pub fn run(self, home: &Home) -> Result<ExitCode> {
        if self.set_aside_damaged {
            let _lock = server::claim(home)?;
            match store::set_aside_damaged(home)? {
                Some(folder) => note(format_args!(
                    "what was left of the damaged databases is in {}",
                    folder.display()
                )),
                None => note("no database is damaged"),
            }
        }
        if self.foreground {
            if self.detached {
                // Out of reach of the terminal, and of whatever ends the process group that started it.
                rustix::process::setsid()?;
            }
            server::serve(home, &self.options, |status, admin| {
                if let Err(error) = self.announce(home, status, admin) {
                    note(format_args!("{error:#}"));
                }
            })?;
            return Ok(ExitCode::SUCCESS);
        }
        let status = match server::find(home)? {
            Some(status) => {
                let same_port = self
                    .options
                    .port
                    .is_none_or(|port| port == 0 || status.url.ends_with(&format!(":{port}")));
                ensure!(
                    same_port
                        && Options { port: None, ..self.options.clone() } == Options::default(),
                    "a server is already running at {}; `loopback stop` it to start one with other options",
                    status.url
                );
                status
            }
            None => server::start_detached(home, &self.options)?,
        };
        self.announce(home, &status, Target::local(home).running_api().ok())?;
        Ok(ExitCode::SUCCESS)
    }

    fn announce(&self, home: &Home, status: &Status, admin: Option<Api>) -> Result<()> {
        if self.json {
            return say_json(status);
        }
        say(format_args!("Loopback is serving at {}", status.url));
        let Some(admin) = admin.filter(|_| self.welcome) else { return Ok(()) };
        let token = credentials::reuse_or_mint(&Target::local(home), &admin, "agents")?;
        let program = std::env::args().next().unwrap_or_default();
        say(format_args!(
            "
Your inbox (good once, for a minute; `{program} open` makes another):
  {link}

Connect an agent:
  {program} connect claude-code     (or codex, cursor, vscode, gemini, opencode)

Or give any MCP client this address and header. The token can ask, but never reply:
  {url}/mcp
  Authorization: Bearer {token}",
            link = sign_in_url(&admin, Level::Edit, None)?.url,
            url = status.url,
        ));
        Ok(())
    }
}

impl Stop {
    pub fn run(self, home: &Home) -> Result<ExitCode> {
        let Some(status) = server::find_or_wait_for_lock_holder(home)? else {
            say("Loopback is not running.");
            return Ok(ExitCode::SUCCESS);
        };
        if !self.force
            && let Some(waits) =
                server::activity(home)?.map(|activity| activity.waits).filter(|waits| *waits > 0)
        {
            let who =
                if waits == 1 { "1 agent is".to_owned() } else { format!("{waits} agents are") };
            bail!(
                "{who} waiting for a reply; `loopback stop --force` stops anyway, and keeps every ask"
            );
        }
        server::stop(home)?;
        say(format_args!("Stopped the server at {}.", status.url));
        Ok(ExitCode::SUCCESS)
    }
}
