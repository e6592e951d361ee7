//! Each tenant may open so many asks and upload so many images.
//!
//! The count is read before an operation and raised after it, so calls in flight together can go a
//! little over. In return a retry that rejoins its ask is never charged twice.

use loopback_worker::{Meter, Operation, Outcome, Problem, async_trait};
use serde::{Deserialize, Serialize};
use worker::{DurableObject, Env, Request, Response, Result, State, console_error, durable_object};

use crate::setting;

#[derive(Default, Serialize, Deserialize)]
pub struct Usage {
    asks: u32,
    uploads: u32,
}

pub struct Quota;

#[async_trait(?Send)]
impl Meter for Quota {
    async fn before(&self, operation: Operation<'_>, env: &Env) -> Result<(), Problem> {
        if !operation.opens_ask() && !operation.creates_upload() {
            return Ok(());
        }
        let usage = usage(env, &operation.access.space).await?;
        let (used, quota, things) = if operation.opens_ask() {
            (usage.asks, setting(env, "HOST_ASKS_QUOTA").unwrap_or(1000), "asks")
        } else {
            (usage.uploads, setting(env, "HOST_UPLOADS_QUOTA").unwrap_or(100), "uploads")
        };
        if used < quota {
            return Ok(());
        }
        Err(Problem::declined(format!(
            "This tenant has used its quota of {quota} {things}. Asks that are already open can still be found with list_asks and collected with wait_for_reply."
        )))
    }

    async fn after(&self, operation: Operation<'_>, outcome: Outcome, env: &Env) {
        let counted = match outcome {
            Outcome::Opened => "/asks",
            Outcome::Done if operation.creates_upload() => "/uploads",
            _ => return,
        };
        if let Err(error) = ledger(env, &operation.access.space, counted).await {
            console_error!("usage was not counted: {error}");
        }
    }
}

pub async fn usage(env: &Env, tenant: &str) -> Result<Usage, Problem> {
    ledger(env, tenant, "/").await.map_err(Problem::defect)
}

async fn ledger(env: &Env, tenant: &str, path: &str) -> Result<Usage> {
    let stub = env.durable_object("LEDGER")?.get_by_name(tenant)?;
    stub.fetch_with_str(&format!("http://ledger{path}")).await?.json().await
}

/// One tenant's usage. A request for `/asks` or `/uploads` raises that count.
#[durable_object(fetch)]
pub struct Ledger(State);

impl DurableObject for Ledger {
    fn new(state: State, _: Env) -> Self {
        Self(state)
    }

    async fn fetch(&self, request: Request) -> Result<Response> {
        let mut usage: Usage = self.0.storage().get("usage").await?.unwrap_or_default();
        match request.path().as_str() {
            "/asks" => usage.asks += 1,
            "/uploads" => usage.uploads += 1,
            _ => return Response::from_json(&usage),
        }
        self.0.storage().put("usage", &usage).await?;
        Response::from_json(&usage)
    }
}
