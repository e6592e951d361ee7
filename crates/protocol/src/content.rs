//! What an agent shows a person.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use crate::input::identifier;

/// One piece of content. Set `type`, and only the fields of that type.
#[skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "type", rename_all = "snake_case", rename_all_fields = "camelCase")]
pub enum Block {
    Markdown {
        /// For type markdown: the Markdown text.
        #[schemars(length(min = 1))]
        text: String,
    },
    Code {
        /// For type code: the source text.
        #[schemars(length(min = 1))]
        code: String,
        /// For type code: its language, such as rust.
        language: Option<String>,
        /// For type code or diff: the file's name.
        filename: Option<String>,
    },
    Diff {
        /// For type diff: a unified diff as `git diff` prints it, of any number of files.
        #[schemars(length(min = 1))]
        diff: String,
        filename: Option<String>,
    },
    Image {
        /// For type image: the id from create_image_upload, once the file has been sent.
        #[schemars(length(min = 1), transform = identifier)]
        upload_id: String,
        /// For type image: a caption.
        caption: Option<String>,
    },
}

impl Block {
    /// The upload that this block shows, if it is an image.
    pub fn upload_id(&self) -> Option<&str> {
        match self {
            Self::Image { upload_id, .. } => Some(upload_id),
            _ => None,
        }
    }
}

#[skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Choice {
    /// What the person picks, and what you get back. At most 80 characters, unlike the others.
    #[schemars(length(min = 1, max = 80))]
    pub label: String,
    /// What follows from this choice, in a sentence.
    pub description: Option<String>,
    /// Marks the choice you would make. It is never chosen for the person.
    pub recommended: Option<bool>,
}

#[skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct BriefingPoint {
    /// The point in one line, at most 200 characters.
    #[schemars(length(min = 1, max = 200))]
    pub title: String,
    /// Markdown that backs it up.
    pub detail: Option<String>,
    /// Code, diffs or images that go with it.
    pub content: Option<Vec<Block>>,
}

/// A briefing point with its number: `"2"`, `"2.1"`, `"2.1.3"`.
#[skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Point {
    pub id: String,
    pub title: String,
    pub detail: Option<String>,
    pub content: Option<Vec<Block>>,
}

#[skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Section {
    pub title: Option<String>,
    pub points: Vec<Point>,
}

#[skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct QuestionPrompt {
    pub question: String,
    pub options: Vec<Choice>,
    pub multiple: bool,
    pub context: Option<String>,
}

#[skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ReviewPrompt {
    pub title: String,
    pub content: Vec<Block>,
    pub summary: Option<String>,
}

#[skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct BriefingPrompt {
    pub title: String,
    pub summary: Option<String>,
    pub sections: Vec<Section>,
}

impl BriefingPrompt {
    /// The top-level points, running on across sections.
    pub fn points(&self) -> impl Iterator<Item = &Point> {
        self.sections.iter().flat_map(|section| &section.points)
    }
}

crate::named_enum!(Kind { Question = "question", Review = "review", Briefing = "briefing" });

/// How an ask opens. It is never rewritten.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind", content = "prompt", rename_all = "snake_case")]
pub enum Prompt {
    Question(QuestionPrompt),
    Review(ReviewPrompt),
    Briefing(BriefingPrompt),
}

impl Prompt {
    pub const fn kind(&self) -> Kind {
        match self {
            Self::Question(_) => Kind::Question,
            Self::Review(_) => Kind::Review,
            Self::Briefing(_) => Kind::Briefing,
        }
    }
}
