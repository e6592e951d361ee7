//! The Tasks extension. A task's id is `<askId>:<turn>`.

use loopback_domain::poll_interval_ms;
use loopback_protocol::{
    Code, Problem, Timestamp,
    mcp::{Request, RpcError},
};
use loopback_space::{Command, TaskPhase, TaskState, wait::Accepted};
use serde_json::{Value, json};

use super::{
    Handled,
    results::{Addressee, members, tool_result},
};
use crate::{Result, runtime::now, tools, visit::Visit};

const WORKING: &str = r#""status":"working","statusMessage":"Waiting for the person's reply""#;

/// The answer to a `tools/call` that became a task.
pub fn created(visit: &Visit, to: &Addressee, accepted: &Accepted) -> String {
    let id = accepted
        .following
        .asks
        .first()
        .map(|(ask_id, turn)| format!("{ask_id}:{turn}"))
        .unwrap_or_default();
    let poll_ms = poll_interval_ms(now().since(accepted.since), visit.edge.budgets().poll_ms);
    to.result(
        "task",
        &format!("{},{WORKING}", task_members(&id, accepted.since, accepted.since, poll_ms)),
    )
}

pub async fn serve(visit: &Visit, to: Addressee, request: &Request) -> Result<Handled> {
    if !request.declares_tasks {
        return Ok(Handled::Error(to.id, RpcError::tasks_undeclared()));
    }
    let id = request.params.get("taskId").and_then(Value::as_str).unwrap_or_default();
    let error = match act(visit, &request.method, id).await {
        Ok(result) => return Ok(Handled::Messages(vec![to.complete(&result)])),
        Err(problem @ Problem { code: Code::Unauthorized | Code::Forbidden, .. }) => {
            return Err(problem);
        }
        Err(Problem { code: Code::NotFound, .. }) => {
            RpcError::invalid_params(format!("There is no task \"{id:.80}\"."))
        }
        Err(problem) => RpcError::internal(visit.edge.disclose(problem).to_string()),
    };
    Ok(Handled::Error(to.id, error))
}

async fn act(visit: &Visit, method: &str, id: &str) -> Result<String> {
    let parsed = id
        .rsplit_once(':')
        .and_then(|(ask_id, turn)| Some((ask_id.to_owned(), turn.parse().ok()?)));
    let (ask_id, turn) = parsed.ok_or_else(|| Problem::new(Code::NotFound, ""))?;
    if method == "tasks/cancel" {
        return visit.call(Command::CancelTask { ask_id, turn }).await.map(|_| String::new());
    }
    let task: TaskState = visit
        .ask(Command::PollTask { ask_id, turn, poll_ms: visit.edge.budgets().poll_ms })
        .await?;
    let status = match task.phase {
        _ if method == "tasks/update" => return Ok(String::new()),
        TaskPhase::Working => WORKING.into(),
        TaskPhase::Cancelled => r#""status":"cancelled""#.into(),
        TaskPhase::Completed(report) => {
            let result = tool_result(visit, tools::render(&visit.edge, &task.space, report)?).await;
            format!(r#""status":"completed","result":{{{result},"resultType":"complete"}}"#)
        }
    };
    Ok(format!("{},{status}", task_members(id, task.created_at, task.updated_at, task.poll_ms)))
}

fn task_members(id: &str, created_at: Timestamp, updated_at: Timestamp, poll_ms: u32) -> String {
    members(
        &json!({ "taskId": id, "createdAt": created_at, "lastUpdatedAt": updated_at, "ttlMs": null, "pollIntervalMs": poll_ms }),
    )
}
