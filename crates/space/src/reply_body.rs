//! From what a handler returns to the body of the space's response.

use loopback_protocol::Ask;
use serde::Serialize;

use crate::{PendingPaneCommand, PiecewiseBody, Result, asks::LoadedAsk, to_json};

/// Each ends up as the JSON of the command's reply type.
#[derive(Debug)]
pub enum ReplyBody {
    Whole(String),
    /// Read with [`crate::Space::next_piece`].
    Piecewise(PiecewiseBody),
    /// A command is on its way to a tab. Finish with [`crate::Space::pane_replied`].
    AwaitingPane(PendingPaneCommand),
    /// `()`, once [`crate::Space::take_file_deletions`] gives no more.
    AfterDeletingFiles,
}

/// A value whose body is that of `Reply`. It ties a handler to the type that its command declares.
pub trait EncodesAs<Reply> {
    fn encode(self) -> Result<ReplyBody>;
}

impl<T: Serialize> EncodesAs<T> for T {
    fn encode(self) -> Result<ReplyBody> {
        to_json(&self).map(ReplyBody::Whole)
    }
}

impl EncodesAs<Ask> for LoadedAsk {
    fn encode(self) -> Result<ReplyBody> {
        to_json(&self).map(ReplyBody::Whole)
    }
}
