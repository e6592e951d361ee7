//! The Tasks extension. A task's id is `<askId>:<turn>`.

use loopback_domain::poll_interval_ms;
use loopback_protocol::{
    Code, Problem, Timestamp,
    mcp::{Request, RpcError, WAITING_MESSAGE},
};
use loopback_space::{
    TaskPhase,
    commands::{CancelTask, CheckTask, PollTask},
    wait::Accepted,
};
use serde::Serialize;
use serde_json::Value;

use super::{
    Handled,
    results::{Addressee, EmptyResult, ResultType, ToolResult, tool_result},
};
use crate::{Result, gated_request::GatedRequest, runtime::now, tools};

const WORKING: Status = Status::Working { status_message: WAITING_MESSAGE };

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Task<'a> {
    task_id: &'a str,
    created_at: Timestamp,
    last_updated_at: Timestamp,
    /// Always null, which says that the task has no time limit.
    ttl_ms: (),
    poll_interval_ms: u32,
    #[serde(flatten)]
    status: Status,
}

#[derive(Serialize)]
#[serde(tag = "status", rename_all = "camelCase", rename_all_fields = "camelCase")]
enum Status {
    Working { status_message: &'static str },
    Cancelled,
    Completed { result: TaskResult },
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct TaskResult {
    #[serde(flatten)]
    result: ToolResult,
    result_type: ResultType,
}

/// The answer to a `tools/call` that became a task.
pub fn created(gated: &GatedRequest, to: &Addressee, accepted: &Accepted) -> String {
    let id = accepted
        .awaited
        .asks
        .first()
        .map(|(ask_id, turn)| format!("{ask_id}:{turn}"))
        .unwrap_or_default();
    let poll_ms = poll_interval_ms(now().since(accepted.since), gated.context.budgets().poll_ms);
    let task = Task {
        task_id: &id,
        created_at: accepted.since,
        last_updated_at: accepted.since,
        ttl_ms: (),
        poll_interval_ms: poll_ms,
        status: WORKING,
    };
    to.result(ResultType::Task, task)
}

pub async fn serve(gated: &GatedRequest, to: Addressee, request: &Request) -> Result<Handled> {
    if !request.declares_tasks {
        return Ok(Handled::Error(to.id, RpcError::tasks_undeclared()));
    }
    let id = request.params.get("taskId").and_then(Value::as_str).unwrap_or_default();
    let error = match act(gated, &to, &request.method, id).await {
        Ok(response) => return Ok(Handled::Messages(vec![response])),
        Err(problem @ Problem { code: Code::Unauthorized | Code::Forbidden, .. }) => {
            return Err(problem);
        }
        Err(Problem { code: Code::NotFound, .. }) => {
            RpcError::invalid_params(format!("There is no task \"{id:.80}\"."))
        }
        Err(problem) => RpcError::internal(gated.context.disclose(problem).to_string()),
    };
    Ok(Handled::Error(to.id, error))
}

async fn act(gated: &GatedRequest, to: &Addressee, method: &str, id: &str) -> Result<String> {
    let parsed = id
        .rsplit_once(':')
        .and_then(|(ask_id, turn)| Some((ask_id.to_owned(), turn.parse().ok()?)));
    let (ask_id, turn) = parsed.ok_or_else(|| Problem::new(Code::NotFound, ""))?;
    let done = |()| to.complete(EmptyResult {});
    match method {
        "tasks/cancel" => return gated.call(&CancelTask { ask_id, turn }).await.map(done),
        // No task asks the client for input, so there is none to take.
        "tasks/update" => return gated.call(&CheckTask { ask_id, turn }).await.map(done),
        _ => {}
    }
    let poll_ms = gated.context.budgets().poll_ms;
    let task = gated.call(&PollTask { ask_id, turn, poll_ms }).await?;
    let status = match task.phase {
        TaskPhase::Working => WORKING,
        TaskPhase::Cancelled => Status::Cancelled,
        TaskPhase::Completed(report) => {
            let result =
                tool_result(gated, tools::render(&gated.context, &task.space, *report)?).await;
            Status::Completed { result: TaskResult { result, result_type: ResultType::Complete } }
        }
    };
    Ok(to.complete(Task {
        task_id: id,
        created_at: task.created_at,
        last_updated_at: task.updated_at,
        ttl_ms: (),
        poll_interval_ms: task.poll_ms,
        status,
    }))
}
