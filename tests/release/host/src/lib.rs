//! A company's own Worker round Loopback: a space for each tenant behind its login, with a quota.

mod gate;
mod quota;

pub use loopback_worker::Space;
use loopback_worker::{BindingLimiter, Budgets, Code, Level, Loopback, Plan, Problem};
pub use quota::Ledger;
use worker::{Context, Env, Method, Request, Response, Result, event, web_sys};

#[event(fetch)]
async fn fetch(request: Request, env: Env, context: Context) -> Result<web_sys::Response> {
    let mut budgets = Budgets::of(Plan::Paid);
    budgets.wait_ms = setting(&env, "HOST_WAIT_MS").unwrap_or(budgets.wait_ms);
    let loopback = Loopback::new(env.clone(), context)
        .gate(gate::CompanyGate::new(&env))
        .meter(quota::Quota)
        .limiter(BindingLimiter { binding: "REQUESTS", period_seconds: 60 })
        .budgets(budgets);
    let loopback = match setting::<String>(&env, "HOST_INBOX_URL") {
        Some(base) => loopback.inbox_url(move |place| inbox_url(&base, place.space, place.ask_id)),
        None => loopback,
    };

    let answer = match (request.method(), request.path().as_str()) {
        (Method::Get, "/api/host/usage") => usage(&loopback, &request, &env).await,
        (Method::Delete, "/api/host/tenant") => close_account(&loopback, &request).await,
        _ => return loopback.serve(request.inner()).await,
    };
    answer.map(Into::into).or_else(|problem| loopback.refuse(request.inner(), problem))
}

async fn usage(loopback: &Loopback, request: &Request, env: &Env) -> Result<Response, Problem> {
    let access = loopback.authenticate(request.inner()).await?;
    Response::from_json(&quota::usage(env, &access.space).await?).map_err(Problem::defect)
}

async fn close_account(loopback: &Loopback, request: &Request) -> Result<Response, Problem> {
    let access = loopback.authenticate(request.inner()).await?;
    if !access.levels.has(Level::Admin) {
        return Err(Problem::new(Code::Forbidden, "Only a tenant's admin can close its account."));
    }
    loopback.erase(&access.space).await?;
    Ok(Response::empty().map_err(Problem::defect)?.with_status(204))
}

fn inbox_url(base: &str, tenant: &str, ask_id: Option<&str>) -> String {
    let encode = worker::js_sys::encode_uri_component;
    let ask = ask_id.map(|id| format!("&ask={}", encode(id))).unwrap_or_default();
    format!("{base}?tenant={}{ask}", encode(tenant))
}

fn setting<T: std::str::FromStr>(env: &Env, name: &str) -> Option<T> {
    env.var(name).ok()?.to_string().trim().parse().ok()
}
