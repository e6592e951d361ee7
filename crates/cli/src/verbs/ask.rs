use std::process::ExitCode;

use anyhow::Result;
use clap::Args;
use loopback_protocol::Kind;
use serde_json::json;

use super::waiting::{EXIT_CODES, WaitOptions};
use crate::asking::UnsentAsk;
use crate::home::Home;
use crate::target::Target;

/// Ask a question and wait for the answer
#[derive(Args)]
#[command(after_help = format!("\
Examples:
  loopback ask 'Which region?'
  [ \"$(loopback ask 'Deploy?' --option Yes --option No)\" = Yes ] && ./deploy

Prints the chosen labels, a line each, then any words. Every answer exits 0, \"No\" too.

{EXIT_CODES}"))]
pub struct Ask {
    /// The question, in Markdown
    question: String,
    /// A choice to offer; give two to six
    #[arg(short, long = "option", value_name = "LABEL")]
    options: Vec<String>,
    /// Let the person choose several
    #[arg(long, requires = "options")]
    multiple: bool,
    /// Background for the question, in Markdown
    #[arg(long, value_name = "TEXT")]
    context: Option<String>,
    #[command(flatten)]
    waiting: WaitOptions,
}

impl Ask {
    pub fn run(self, home: &Home) -> Result<ExitCode> {
        let options: Vec<_> = self.options.iter().map(|label| json!({ "label": label })).collect();
        let fields = json!({ "question": self.question, "options": options, "multiple": self.multiple, "context": self.context });
        self.waiting.run(
            &Target::from_environment(home)?,
            UnsentAsk::new(Kind::Question, fields)?,
            &[],
        )
    }
}
