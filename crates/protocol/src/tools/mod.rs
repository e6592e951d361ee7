//! The MCP tools: their arguments, results and the words that a model reads.

mod arguments;
mod catalog;
mod results;

pub use arguments::*;
pub use catalog::*;
pub use results::*;
