//! The tools, written once for MCP and for their HTTP twins.

mod immediate;
mod line;
mod waiter;

use std::rc::Rc;

use loopback_domain::{Answering, Opening, wording::StoredImage};
use loopback_protocol::{
    AnswerBriefing, AnswerFollowUp, ListAsks, OpenInbox, Problem, Tool, UploadRequest, UsePane,
    WaitForReply, WithdrawAsk,
    input::{self, Strictness},
    limits::WAIT_HEADER_SECONDS_MAX,
    mcp::Client,
};
use loopback_space::{
    to_json,
    wait::{Action, Following, Mode},
};
use serde::{Serialize, de::DeserializeOwned};
use serde_json::Value;

use crate::{Result, visit::Visit};
pub use immediate::upload_ticket;
pub use waiter::{Ending, Waiter, render};

/// A tool with its arguments checked.
pub enum ToolCall {
    /// With its `waitSeconds`.
    Wait(Action, Option<f64>),
    OpenInbox(OpenInbox),
    CreateUpload(UploadRequest),
    ListAsks(ListAsks),
    UsePane(UsePane),
}

/// What the transport knows of a call.
pub struct Calling {
    pub client: Option<Client>,
    pub cancel_key: Option<String>,
    /// How long its client will wait, unless a header says otherwise.
    pub budget_ms: u32,
    pub takes_tasks: bool,
}

pub enum Invocation {
    Done(Output),
    /// Its move is stored. The result may already be there.
    Waiting(Box<Waiter>),
}

/// A result, for clients that read either form.
pub struct Output {
    /// JSON.
    pub structured: String,
    pub text: String,
    pub images: Vec<StoredImage>,
}

impl Output {
    fn new(structured: &impl Serialize, text: String) -> Result<Self> {
        Ok(Self { structured: to_json(structured)?, text, images: Vec::new() })
    }
}

fn arguments<T: loopback_protocol::JsonSchema + DeserializeOwned>(value: Value) -> Result<T> {
    input::decode(value, Strictness::Forgiving)
}

impl ToolCall {
    pub fn decode(tool: Tool, value: Value) -> Result<Self> {
        let open = |opening: Opening| {
            let wait_seconds = opening.options.wait_seconds;
            Self::Wait(Action::Open { opening: Box::new(opening), client: None }, wait_seconds)
        };
        let answer = |wait_seconds, answering: Answering| {
            Self::Wait(Action::Answer(answering), wait_seconds)
        };
        Ok(match tool {
            Tool::AskQuestion => open(Opening::question(arguments(value)?)?),
            Tool::RequestReview => open(Opening::review(arguments(value)?)?),
            Tool::SendBriefing => open(Opening::briefing(arguments(value)?)?),
            Tool::AnswerFollowUp => {
                let input: AnswerFollowUp = arguments(value)?;
                answer(input.answering.wait_seconds, input.into())
            }
            Tool::AnswerBriefing => {
                let input: AnswerBriefing = arguments(value)?;
                answer(input.answering.wait_seconds, input.into())
            }
            Tool::WaitForReply => {
                let WaitForReply { ask_ids, wait_seconds } = arguments(value)?;
                Self::Wait(Action::Collect(ask_ids), wait_seconds)
            }
            Tool::WithdrawAsk => {
                let WithdrawAsk { ask_id, reason } = arguments(value)?;
                Self::Wait(Action::Withdraw { ask_id, reason }, Some(0.0))
            }
            Tool::OpenInbox => Self::OpenInbox(arguments(value)?),
            Tool::CreateImageUpload => Self::CreateUpload(arguments(value)?),
            Tool::ListAsks => Self::ListAsks(arguments(value)?),
            Tool::UsePane => Self::UsePane(arguments(value)?),
        })
    }

    /// Goes on with an earlier call's wait, making no move.
    pub const fn resume(following: Following) -> Self {
        Self::Wait(Action::Resume(following), None)
    }
}

pub async fn invoke(visit: &Rc<Visit>, call: ToolCall, calling: Calling) -> Result<Invocation> {
    let output = match call {
        ToolCall::Wait(action, wait_seconds) => {
            return wait(visit, action, wait_seconds, calling).await;
        }
        ToolCall::OpenInbox(input) => immediate::open_inbox(visit, input).await,
        ToolCall::CreateUpload(input) => immediate::create_upload(visit, input).await,
        ToolCall::ListAsks(input) => immediate::list_asks(visit, input).await,
        ToolCall::UsePane(input) => immediate::use_pane(visit, input).await,
    };
    output.map(Invocation::Done)
}

async fn wait(
    visit: &Rc<Visit>,
    mut action: Action,
    wait_seconds: Option<f64>,
    calling: Calling,
) -> Result<Invocation> {
    let header_ms = wait_header(visit)?.map(|seconds| seconds * 1000);
    let budget_ms = header_ms.unwrap_or(calling.budget_ms).min(visit.edge.budgets().wait_ms);
    let wait_ms =
        wait_seconds.map_or(budget_ms, |seconds| ((seconds * 1000.0) as u32).min(budget_ms));
    let is_move = matches!(action, Action::Open { .. } | Action::Answer(_));
    let mode = match wait_ms {
        _ if calling.takes_tasks && is_move && wait_seconds.is_none() => Mode::Task,
        0 => Mode::Check,
        _ => Mode::Block,
    };
    if let Action::Open { client, .. } = &mut action {
        *client = calling.client;
    }
    let mut waiter = Waiter::begin(visit, action, mode, wait_ms, calling.cancel_key).await?;
    waiter.on_default_budget &= header_ms.is_none() && wait_seconds.is_none();
    Ok(Invocation::Waiting(Box::new(waiter)))
}

fn wait_header(visit: &Visit) -> Result<Option<u32>> {
    let invalid = || {
        Problem::invalid(
            "Loopback-Wait",
            format!("must be whole seconds from 0 to {WAIT_HEADER_SECONDS_MAX}"),
        )
    };
    let parse = |text: String| {
        text.trim()
            .parse()
            .ok()
            .filter(|seconds| *seconds <= WAIT_HEADER_SECONDS_MAX)
            .ok_or_else(invalid)
    };
    visit
        .edge
        .request
        .header("loopback-wait")
        .filter(|text| !text.is_empty())
        .map(parse)
        .transpose()
}
