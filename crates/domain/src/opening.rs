//! From an opening tool's arguments to an ask that is ready to store.

use loopback_protocol::{
    AskQuestion, Block, BriefingPoint, BriefingPrompt, Choice, Entry, Kind, OpeningOptions, Point,
    Prompt, QuestionPrompt, RequestReview, ReviewPrompt, Section, SendBriefing,
    limits::TOP_POINTS_MAX,
};
use serde::{Deserialize, Serialize};
use serde_json::value::{RawValue, to_raw_value};

use crate::{Error, briefing, check_size, content_digest, is_blank};

const TITLE_CHARS_MAX: usize = 200;

/// An opening that has passed every check that needs no stored state.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Opening {
    pub kind: Kind,
    pub title: String,
    /// The [`Prompt`], serialised once here and never parsed on its way into storage.
    pub prompt: Box<RawValue>,
    pub digest: String,
    pub upload_ids: Vec<String>,
    pub revises: Option<String>,
    pub options: OpeningOptions,
}

impl Opening {
    pub fn question(input: AskQuestion) -> Result<Self, Error> {
        check_size("This question, with its `context`,", &input)?;
        refuse_blank("question", &input.question)?;
        let options = input.options.unwrap_or_default();
        check_choices(&options)?;
        let multiple = input.multiple.unwrap_or(false);
        let prompt =
            QuestionPrompt { question: input.question, options, multiple, context: input.context };
        Self::new(Prompt::Question(prompt), None, input.opening)
    }

    pub fn review(input: RequestReview) -> Result<Self, Error> {
        check_size("This review's `content`", &input)?;
        refuse_blank("title", &input.title)?;
        let prompt =
            ReviewPrompt { title: input.title, content: input.content, summary: input.summary };
        Self::new(Prompt::Review(prompt), input.revises, input.opening)
    }

    pub fn briefing(input: SendBriefing) -> Result<Self, Error> {
        check_size("This briefing, with its `sections`,", &input)?;
        refuse_blank("title", &input.title)?;
        let mut numbered = 0;
        let mut sections = Vec::new();
        for (index, section) in input.sections.into_iter().enumerate() {
            check_titles(&format!("sections[{index}]"), &section.points)?;
            let points = briefing::number(None, numbered, section.points);
            numbered += points.len();
            sections.push(Section { title: section.title, points });
        }
        if numbered > TOP_POINTS_MAX {
            return Err(Error::ContentInvalid(format!(
                "`sections` hold {numbered} points, and a briefing has at most {TOP_POINTS_MAX}. \
                 Merge some, or send two briefings."
            )));
        }
        let prompt = BriefingPrompt { title: input.title, summary: input.summary, sections };
        Self::new(Prompt::Briefing(prompt), None, input.opening)
    }

    fn new(
        mut prompt: Prompt,
        revises: Option<String>,
        options: OpeningOptions,
    ) -> Result<Self, Error> {
        let serialise = |prompt: &Prompt| {
            to_raw_value(prompt).map_err(|error| Error::ContentInvalid(error.to_string()))
        };
        let json = serialise(&prompt)?;
        let canonical = drop_defaults(&mut prompt).then(|| serialise(&prompt)).transpose()?;
        let canonical = canonical.as_deref().unwrap_or(&json).get();
        Ok(Self {
            kind: prompt.kind(),
            title: title_of(&prompt),
            digest: content_digest(canonical, &options.project, revises.as_deref()),
            upload_ids: prompt_uploads(&prompt).map(str::to_owned).collect(),
            prompt: json,
            revises,
            options,
        })
    }
}

/// Removes `recommended: false`, which says the same as leaving it out. True if there was one.
fn drop_defaults(prompt: &mut Prompt) -> bool {
    let Prompt::Question(question) = prompt else { return false };
    let choices = question.options.iter_mut();
    choices.filter_map(|choice| choice.recommended.take_if(|flag| !*flag)).count() > 0
}

/// One line that stands for the ask in a list.
pub fn title_of(prompt: &Prompt) -> String {
    let text = match prompt {
        Prompt::Question(question) => &question.question,
        Prompt::Review(review) => &review.title,
        Prompt::Briefing(briefing) => &briefing.title,
    };
    let spaced = text.split_whitespace().flat_map(|word| [' '].into_iter().chain(word.chars()));
    spaced.skip(1).take(TITLE_CHARS_MAX).collect()
}

/// The uploads that a prompt shows.
pub fn prompt_uploads(prompt: &Prompt) -> impl Iterator<Item = &str> {
    let blocks: Vec<&Block> = match prompt {
        Prompt::Question(_) => Vec::new(),
        Prompt::Review(review) => review.content.iter().collect(),
        Prompt::Briefing(briefing) => briefing.points().flat_map(point_blocks).collect(),
    };
    blocks.into_iter().filter_map(Block::upload_id)
}

/// The uploads that an entry shows.
pub fn entry_uploads(entry: &Entry) -> Vec<&str> {
    match entry {
        Entry::Human(human) => human.reply.images().iter().map(String::as_str).collect(),
        Entry::Agent(agent) => {
            let below = agent.points.iter().flatten().flat_map(point_blocks);
            agent.content.iter().flatten().chain(below).filter_map(Block::upload_id).collect()
        }
    }
}

fn point_blocks(point: &Point) -> impl Iterator<Item = &Block> {
    point.content.iter().flatten()
}

fn check_choices(choices: &[Choice]) -> Result<(), Error> {
    for (index, choice) in choices.iter().enumerate() {
        let field = format!("options[{index}].label");
        refuse_blank(&field, &choice.label)?;
        if choices.iter().take(index).any(|earlier| earlier.label.trim() == choice.label.trim()) {
            return Err(Error::ContentInvalid(format!(
                "`{field}` repeats \"{}\". Give each choice a label of its own.",
                choice.label
            )));
        }
    }
    Ok(())
}

pub(crate) fn check_titles(parent: &str, points: &[BriefingPoint]) -> Result<(), Error> {
    match points.iter().position(|point| is_blank(&point.title)) {
        Some(index) => refuse_blank(&format!("{parent}.points[{index}].title"), ""),
        None => Ok(()),
    }
}

fn refuse_blank(field: &str, text: &str) -> Result<(), Error> {
    if is_blank(text) {
        return Err(Error::ContentInvalid(format!("`{field}` is blank. Write something there.")));
    }
    Ok(())
}
