//! The tools, written once for MCP and for their HTTP routes.

mod call_io;
mod immediate;
mod waiting;

use std::rc::Rc;

use loopback_domain::{Answering, Opening, wording::StoredImage};
use loopback_protocol::{
    AnswerBriefing, AnswerFollowUp, ListAsks, OpenInbox, Problem, Tool, UploadRequest, UsePane,
    WaitForReply, WithdrawAsk,
    input::{self, Strictness},
    limits::WAIT_HEADER_SECONDS_MAX,
    mcp::Client,
};
use loopback_space::wait::{Accepted, Action, AwaitedAsks, Mode};
use serde::{Serialize, de::DeserializeOwned};
use serde_json::{
    Value,
    value::{RawValue, to_raw_value},
};

use crate::{Result, gated_request::GatedRequest};
pub use immediate::upload_ticket;
use waiting::WaitOptions;
pub use waiting::{Ending, StreamingCall, render};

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
pub struct CallTransport {
    pub client: Option<Client>,
    pub cancel_key: Option<String>,
    /// How long its client will wait, unless a header says otherwise.
    pub budget_ms: u32,
    pub takes_tasks: bool,
}

pub enum Invocation {
    Done(Output),
    /// Its move is stored. The result may already be there.
    Streaming(Box<StreamingCall>),
    /// Its move is stored, and the client is to poll for the result.
    Task(Box<Accepted>),
}

/// A result, for clients that read either form.
pub struct Output {
    pub structured: Box<RawValue>,
    pub text: String,
    pub images: Vec<StoredImage>,
}

impl Output {
    fn new(structured: &impl Serialize, text: String) -> Result<Self> {
        Ok(Self {
            structured: to_raw_value(structured).map_err(Problem::defect)?,
            text,
            images: Vec::new(),
        })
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
    pub const fn resume(awaited: AwaitedAsks) -> Self {
        Self::Wait(Action::Resume(awaited), None)
    }
}

pub async fn invoke(
    gated: &Rc<GatedRequest>,
    call: ToolCall,
    transport: CallTransport,
) -> Result<Invocation> {
    let output = match call {
        ToolCall::Wait(action, wait_seconds) => {
            return wait(gated, action, wait_seconds, transport).await;
        }
        ToolCall::OpenInbox(input) => immediate::open_inbox(gated, input).await,
        ToolCall::CreateUpload(input) => immediate::create_upload(gated, input).await,
        ToolCall::ListAsks(input) => immediate::list_asks(gated, input).await,
        ToolCall::UsePane(input) => immediate::use_pane(gated, input).await,
    };
    output.map(Invocation::Done)
}

async fn wait(
    gated: &Rc<GatedRequest>,
    mut action: Action,
    wait_seconds: Option<f64>,
    transport: CallTransport,
) -> Result<Invocation> {
    let header_ms = wait_header(gated)?.map(|seconds| seconds * 1000);
    let budget_ms = header_ms.unwrap_or(transport.budget_ms).min(gated.context.budgets().wait_ms);
    let wait_ms =
        wait_seconds.map_or(budget_ms, |seconds| ((seconds * 1000.0) as u32).min(budget_ms));
    let is_move = matches!(action, Action::Open { .. } | Action::Answer(_));
    let mode = match wait_ms {
        _ if transport.takes_tasks && is_move && wait_seconds.is_none() => Mode::Task,
        0 => Mode::Check,
        _ => Mode::Block,
    };
    if let Action::Open { client, .. } = &mut action {
        *client = transport.client;
    }
    let is_default_length = header_ms.is_none() && wait_seconds.is_none();
    let options =
        WaitOptions { mode, wait_ms, cancel_key: transport.cancel_key, is_default_length };
    waiting::begin(gated, action, options).await
}

fn wait_header(gated: &GatedRequest) -> Result<Option<u32>> {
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
    gated
        .context
        .request
        .header("loopback-wait")
        .filter(|text| !text.is_empty())
        .map(parse)
        .transpose()
}
