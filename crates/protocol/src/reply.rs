//! What a person says back.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use crate::{input::identifier, limits::REPLY_IMAGES_MAX};

crate::named_enum!(Outcome {
    Answered = "answered",
    Approved = "approved",
    ChangesRequested = "changes_requested",
    FollowUp = "follow_up",
    Dismissed = "dismissed",
    Responded = "responded",
});

crate::named_enum!(Side { Old = "old", New = "new" });

/// A remark on one place in a review. `block` counts from 0.
#[skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Comment {
    pub block: u32,
    pub file: Option<String>,
    pub side: Option<Side>,
    pub line: Option<u32>,
    pub end_line: Option<u32>,
    pub quote: Option<String>,
    #[schemars(length(min = 1))]
    pub text: String,
    /// The exact text to put in place of these lines. If empty, they are to be deleted.
    pub suggestion: Option<String>,
    /// The askId of an earlier round, if the lines are those of its new side and not of this review.
    #[schemars(transform = identifier)]
    pub round: Option<String>,
    /// All that was chosen, in order, if that crosses sides or files. The fields above name one of them.
    #[schemars(length(max = 200))]
    pub spans: Option<Vec<Span>>,
}

/// Lines of one side of one file.
#[skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Span {
    pub block: u32,
    pub file: Option<String>,
    pub side: Option<Side>,
    pub line: Option<u32>,
    pub end_line: Option<u32>,
    pub quote: Option<String>,
    #[schemars(transform = identifier)]
    pub round: Option<String>,
}

impl Comment {
    /// Every place that it is on.
    pub fn places(&self) -> Vec<Span> {
        let Self { block, file, side, line, end_line, quote, round, spans, .. } = self.clone();
        let own = Span { block, file, side, line, end_line, quote, round };
        spans.filter(|spans| !spans.is_empty()).unwrap_or_else(|| vec![own])
    }
}

/// As in `src/app.rs, lines 4-6 (old side)`. Empty for a whole block.
impl std::fmt::Display for Span {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let lines = match (self.line, self.end_line) {
            (Some(line), Some(end)) if end > line => Some(format!("lines {line}-{end}")),
            (line, _) => line.map(|line| format!("line {line}")),
        };
        let side = match (&self.round, self.side) {
            (Some(round), _) => Some(format!("(as it was in the earlier review {round})")),
            (None, side) => side.map(|side| format!("({side} side)")),
        };
        let place = Vec::from_iter(self.file.iter().cloned().chain(lines)).join(", ");
        let parts = Some(place).filter(|place| !place.is_empty()).into_iter().chain(side);
        f.write_str(&Vec::from_iter(parts).join(" "))
    }
}

/// Words on one briefing point, its resolution, or both.
#[skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct PointReply {
    #[schemars(length(min = 1), transform = identifier)]
    pub point: String,
    pub text: Option<String>,
    pub resolved: Option<bool>,
    /// Those of the reply's `images` that belong to this point.
    #[schemars(length(max = REPLY_IMAGES_MAX), transform = identifier)]
    pub images: Option<Vec<String>>,
}

#[skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "outcome", rename_all = "snake_case")]
pub enum Reply {
    Answered {
        selected: Vec<String>,
        text: Option<String>,
        #[schemars(length(max = REPLY_IMAGES_MAX), transform = identifier)]
        images: Option<Vec<String>>,
    },
    Approved {
        note: Option<String>,
        #[schemars(length(max = 200))]
        comments: Option<Vec<Comment>>,
        #[schemars(length(max = REPLY_IMAGES_MAX), transform = identifier)]
        images: Option<Vec<String>>,
    },
    ChangesRequested {
        /// May be left out beside comments or images; a one-line count is then stored.
        #[schemars(length(min = 1))]
        feedback: Option<String>,
        #[schemars(length(max = 200))]
        comments: Option<Vec<Comment>>,
        #[schemars(length(max = REPLY_IMAGES_MAX), transform = identifier)]
        images: Option<Vec<String>>,
    },
    FollowUp {
        #[schemars(length(min = 1))]
        question: String,
        #[schemars(length(max = 200))]
        comments: Option<Vec<Comment>>,
        #[schemars(length(max = REPLY_IMAGES_MAX), transform = identifier)]
        images: Option<Vec<String>>,
    },
    Dismissed {},
    Responded {
        #[schemars(length(min = 1))]
        points: Vec<PointReply>,
        #[schemars(length(max = REPLY_IMAGES_MAX), transform = identifier)]
        images: Option<Vec<String>>,
    },
}

impl Reply {
    pub const fn outcome(&self) -> Outcome {
        match self {
            Self::Answered { .. } => Outcome::Answered,
            Self::Approved { .. } => Outcome::Approved,
            Self::ChangesRequested { .. } => Outcome::ChangesRequested,
            Self::FollowUp { .. } => Outcome::FollowUp,
            Self::Dismissed {} => Outcome::Dismissed,
            Self::Responded { .. } => Outcome::Responded,
        }
    }

    pub fn comments(&self) -> &[Comment] {
        match self {
            Self::Approved { comments, .. }
            | Self::ChangesRequested { comments, .. }
            | Self::FollowUp { comments, .. } => comments.as_deref().unwrap_or_default(),
            _ => &[],
        }
    }

    /// The upload ids of the attached images.
    pub fn images(&self) -> &[String] {
        match self {
            Self::Answered { images, .. }
            | Self::Approved { images, .. }
            | Self::ChangesRequested { images, .. }
            | Self::FollowUp { images, .. }
            | Self::Responded { images, .. } => images.as_deref().unwrap_or_default(),
            Self::Dismissed {} => &[],
        }
    }
}

/// Closes an ask whose agent has gone.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct CloseRequest {
    #[schemars(length(max = 2000))]
    pub note: Option<String>,
}
