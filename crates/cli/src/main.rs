//! The `loopback` command. It knows the server only as a bundle to run and an HTTP API to call.

mod adapters;
mod api;
mod asking;
mod bridge;
mod clients;
mod clock;
mod confirmation;
mod content;
mod credentials;
mod files;
mod home;
mod hook;
mod hook_link;
mod images;
mod listener;
mod lookup;
mod panes;
mod qr;
mod references;
mod render;
#[cfg(test)]
#[path = "../../../fuzz/replay.rs"]
mod replay;
mod secret;
mod server;
mod service;
mod settings;
mod share;
mod store;
mod target;
mod terminal;
mod verbs;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::Parser;

use crate::home::Home;
use crate::target::Target;
use crate::verbs::Verb;

/// The one place where AI agents ask, and you answer.
#[derive(Parser)]
#[command(
    name = "loopback",
    version,
    after_help = "\
Examples:
  loopback setup                     Connect your agents, and open the inbox
  loopback open                      Start the server if need be and sign in to the inbox
  loopback connect claude-code       Let an agent ask
  loopback ask 'Deploy?' -o Yes -o No

Environment:
  LOOPBACK_HOME                      Where state is kept
  LOOPBACK_URL, LOOPBACK_TOKEN       Use this server, with this credential, instead of the local one"
)]
struct Cli {
    /// The local server's data folder [default: LOOPBACK_HOME, or the platform's data folder]
    #[arg(long, global = true, value_name = "DIR")]
    data: Option<PathBuf>,
    #[command(subcommand)]
    verb: Verb,
}

fn main() -> ExitCode {
    // Before an upgrade can move it.
    let _ = server::bundle::program();
    let cli = Cli::parse();
    match Home::locate(cli.data).and_then(|home| run(cli.verb, &home)) {
        Ok(code) => code,
        Err(error) => {
            terminal::note(format_args!("{error:#}"));
            ExitCode::FAILURE
        }
    }
}

fn run(verb: Verb, home: &Home) -> anyhow::Result<ExitCode> {
    verb.run(home).map_err(|error| match Target::from_environment(home) {
        Ok(target) => target.explain(error),
        Err(_) => error,
    })
}
