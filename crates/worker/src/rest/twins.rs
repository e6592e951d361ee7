//! Each tool as a plain HTTP route.

use std::rc::Rc;

use loopback_protocol::{Tool, input};
use loopback_space::to_json;

use crate::{
    Result,
    http::{JSON, Outgoing},
    tools::{self, Calling, Ending, Invocation, ToolCall},
    visit::Visit,
};

const TWIN_BUDGET_MS: u32 = 600_000;

pub async fn serve(visit: &Rc<Visit>, tool: Tool) -> Result<Outgoing> {
    let request = &visit.edge.request;
    let call = match tool {
        Tool::OpenInbox => ToolCall::OpenInbox(request.query()?),
        Tool::ListAsks => ToolCall::ListAsks(request.query()?),
        _ => ToolCall::decode(tool, input::parse(&request.bytes().await?)?)?,
    };
    let calling =
        Calling { client: None, cancel_key: None, budget_ms: TWIN_BUDGET_MS, takes_tasks: false };
    let waiter = match tools::invoke(visit, call, calling).await? {
        Invocation::Done(output) => {
            return Ok(Outgoing::new(
                if tool == Tool::CreateImageUpload { 201 } else { 200 },
                JSON,
                output.structured,
            ));
        }
        Invocation::Waiting(waiter) => waiter,
    };
    // A client that has gone is noticed only at a write, so the status cannot wait for the result.
    let (response, stream) = Outgoing::streamed(request, JSON)?;
    let edge = Rc::clone(&visit.edge);
    visit.edge.spawn(async move {
        let encode = async |ending| match ending {
            Ending::Result { output, .. } => output.structured,
            Ending::Refused(problem) => to_json(&edge.disclose(problem)).unwrap_or_default(),
        };
        waiter.deliver(stream, |_| " ".into(), encode).await;
    });
    Ok(response)
}
