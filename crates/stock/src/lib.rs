//! The stock Worker: the library with nothing added, configured by its `LOOPBACK_*` settings.

pub use loopback_worker::Space;
use loopback_worker::{Loopback, Plan};
use worker::{Context, Env, Result, event, web_sys};

#[event(fetch)]
async fn fetch(request: web_sys::Request, env: Env, context: Context) -> Result<web_sys::Response> {
    Loopback::new(env, context).default_plan(Plan::Free).serve(&request).await
}
