mod start;
use crate::home::Home;
use anyhow::Result;
use std::process::ExitCode;
#[derive(clap::Subcommand)]
pub enum Verb {
    Start(start::Start),
}
impl Verb {
    pub fn run(self, home: &Home) -> Result<ExitCode> {
        match self {
            Self::Start(v) => v.run(home),
        }
    }
}
