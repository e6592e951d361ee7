use crate::home::Home;
use crate::server;
use anyhow::Result;
use std::process::ExitCode;
#[derive(clap::Args)]
pub struct Start {
    #[arg(long)]
    foreground: bool,
    #[arg(long)]
    welcome: bool,
    #[command(flatten)]
    options: server::Options,
}
impl Start {
    pub fn run(self, home: &Home) -> Result<ExitCode> {
        server::serve(home, &self.options, |s, _| {
            crate::terminal::say(format_args!("Loopback is serving at {}", s.url))
        })?;
        Ok(ExitCode::SUCCESS)
    }
}
