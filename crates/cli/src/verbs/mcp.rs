use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::Args;
use loopback_protocol::limits::WAIT_HEADER_SECONDS_MAX;

use crate::clients::Client;
use crate::home::Home;
use crate::target::Target;
use crate::{bridge, credentials};

/// Serve MCP on standard input and output, as the agent's side of Loopback
#[derive(Args)]
#[command(after_help = r#"Examples:
  {"mcpServers": {"loopback": {"command": "loopback", "args": ["mcp"]}}}

It starts the local server on demand, and rejoins a wait by itself after a restart."#)]
pub struct Mcp {
    /// Return `pending` after this long; keep it under the client's timeout [default: chosen by the client's name]
    #[arg(long, value_name = "SECONDS", value_parser = clap::value_parser!(u32).range(..=i64::from(WAIT_HEADER_SECONDS_MAX)))]
    wait: Option<u32>,
    /// Use the server and token that `loopback connect` set up for this client
    #[arg(long = "as", value_name = "CLIENT", ignore_case = true, value_parser = Client::parser())]
    client: Option<&'static Client>,
}

impl Mcp {
    pub fn run(self, home: &Home) -> Result<ExitCode> {
        let target = match self.client.map(|client| client.name) {
            Some(name) => credentials::target(home, name)?
                .with_context(|| format!("run `loopback connect {name}` on this machine first"))?,
            None => Target::from_environment(home)?,
        };
        bridge::run(target, self.wait, self.client.is_some())?;
        Ok(ExitCode::SUCCESS)
    }
}
