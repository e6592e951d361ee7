//! The router. A request is served only through its row in the route table, which says what
//! credential it needs.

mod access;
mod events;
mod files;
mod public;
mod twins;

use std::rc::Rc;

use loopback_domain::complete_reply;
use loopback_protocol::{
    ChangesQuery, CloseRequest, Code, EraseQuery, ExportQuery, ImportQuery, Need, Problem, Route,
    Tool, TurnQuery,
    input::{self, clean_id},
};
use loopback_space::{Command, PaneAnswer};
use percent_encoding::percent_decode_str;
use serde_json::value::to_raw_value;
use wasm_bindgen::{JsCast, JsValue};

use crate::{
    Result,
    edge::Edge,
    http::{JSON, Outgoing, guard},
    link::NEXT_HEADER,
    mcp, notify,
    runtime::{bindings::Fetcher, property, resolved},
    visit::Visit,
};

/// Paths that are never the inbox's.
const SERVED_PREFIXES: [&str; 5] = ["/api", "/mcp", "/.well-known", "/llms.txt", "/healthz"];

pub async fn serve(edge: Rc<Edge>) -> Result<web_sys::Response, JsValue> {
    let first_segment = |prefix: &&str| {
        edge.request
            .path()
            .strip_prefix(prefix)
            .is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
    };
    if !SERVED_PREFIXES.iter().any(first_segment)
        && let Some(assets) = property(&edge.host.env, "ASSETS")
        && let Ok(page) = resolved(
            assets.unchecked_ref::<Fetcher>().fetch(edge.request.raw(), &JsValue::UNDEFINED),
        )
        .await
    {
        return Ok(page.unchecked_into());
    }
    let response = route(&edge).await.unwrap_or_else(|problem| edge.refusal(problem));
    edge.finish(response)
}

async fn route(edge: &Rc<Edge>) -> Result<Outgoing> {
    let request = &edge.request;
    guard::check(request, &edge.settings)?;
    if let Some(preflight) = guard::preflight(request, &edge.settings) {
        return Ok(preflight);
    }
    // People paste addresses with a slash at the end.
    let path = request.path().strip_suffix('/').unwrap_or(request.path());
    let method = if request.method() == "HEAD" { "GET" } else { request.method() };
    let mut on_path = Route::ALL.iter().filter_map(|&route| Some((route, route.parameters(path)?)));
    // `/mcp` answers a wrong method itself, behind the gate.
    let Some((route, values)) =
        on_path.clone().find(|(route, _)| route.method() == method || *route == Route::Mcp)
    else {
        let allowed: Vec<_> = on_path.by_ref().map(|(route, _)| route.method()).collect();
        if allowed.is_empty() {
            return Err(Problem::new(
                Code::NotFound,
                "There is no such route. /api/v1/openapi.json lists them.",
            ));
        }
        return Ok(wrong_method(edge, &allowed.join(", ")));
    };
    edge.route.set(Some(route));
    let values: Vec<_> = values
        .into_iter()
        .map(|value| clean_id(&percent_decode_str(value).decode_utf8_lossy()))
        .collect();

    let Need::OneOf(need) = route.need() else { return public::serve(edge, route, &values).await };
    if route == Route::Events {
        return events::connect(edge, need).await;
    }
    let visit = match Visit::begin(Rc::clone(edge), route, need).await {
        Err(problem) if route == Route::Mcp && problem.code == Code::RateLimited => {
            return Ok(mcp::rate_limited(problem));
        }
        other => Rc::new(other?),
    };
    let response = gated(&visit, route, values.into_iter().next().unwrap_or_default()).await;
    if !matches!(&response, Err(Problem { code: Code::Unauthorized | Code::Forbidden, .. })) {
        visit.ensure_checked().await?;
    }
    response
}

pub fn wrong_method(edge: &Edge, allowed: &str) -> Outgoing {
    edge.refusal(Problem::new(Code::MethodNotAllowed, format!("This path takes {allowed}.")))
        .with("allow", allowed)
}

/// `id` is the path's parameter, if it has one.
async fn gated(visit: &Rc<Visit>, route: Route, id: String) -> Result<Outgoing> {
    let request = &visit.edge.request;
    let turn = || request.query::<TurnQuery>().map(|query| query.turn);
    let command = match route {
        Route::Mcp => return mcp::serve(visit).await,
        Route::Snapshot => Command::Snapshot,
        Route::History => Command::History(request.query()?),
        Route::Changes => Command::Changes { since: request.query::<ChangesQuery>()?.since },
        Route::Ask => Command::Ask { id },
        Route::Reply => {
            Command::Reply { id, turn: turn()?, reply: complete_reply(request.json().await?)? }
        }
        Route::Close => {
            Command::Close { id, turn: turn()?, note: request.json::<CloseRequest>().await?.note }
        }
        Route::DeleteAsk => Command::DeleteAsk { id },
        Route::Draft => Command::Draft { id },
        Route::SaveDraft => {
            let draft =
                to_raw_value(&input::parse(&request.bytes().await?)?).map_err(Problem::defect)?;
            Command::SaveDraft { id, draft }
        }
        Route::DropDraft => Command::DropDraft { id },
        Route::Activity => Command::Activity,
        Route::EventTicket => return events::ticket(visit).await,

        Route::Panes => Command::Panes,
        Route::PaneCommand => {
            let command = input::decode(
                input::parse(&request.bytes().await?)?,
                input::Strictness::Forgiving,
            )?;
            let answer: PaneAnswer =
                visit.ask(Command::Pane { session: Some(id), command }).await?;
            return Outgoing::json(200, &answer.reply);
        }

        Route::PersonUpload => return files::ticket(visit).await,
        Route::File => return files::download(visit, id).await,
        Route::ImportFile => return files::import(visit, id).await,

        Route::Whoami => return access::whoami(visit).await,
        Route::CreateToken => return access::create_token(visit).await,
        Route::CreateSignIn => return access::create_sign_in(visit).await,
        Route::Tokens => Command::Tokens,
        Route::RevokeToken => Command::RevokeToken { id },
        Route::SignOut => Command::SignOut,

        Route::AddChannel => return notify::add_channel(visit).await,
        Route::TestChannel => return notify::test_channel(visit, id).await,
        Route::Channels => Command::Channels,
        Route::SetPreferences => Command::SetPreferences(request.json().await?),
        Route::RemoveChannel => Command::RemoveChannel { id },

        Route::Export => return export(visit).await,
        Route::Import => import(visit).await?,
        Route::Erase => Command::Erase { confirm: request.query::<EraseQuery>()?.confirm },

        _ => {
            let tool = Tool::ALL.iter().find(|tool| tool.twin() == route);
            return twins::serve(
                visit,
                *tool.ok_or_else(|| Problem::defect("a gated route has no handler"))?,
            )
            .await;
        }
    };
    let response = visit.call(command).await?;
    Ok(if response.status() == 204 {
        Outgoing::empty(204)
    } else {
        Outgoing::new(200, JSON, response.body())
    })
}

async fn export(visit: &Visit) -> Result<Outgoing> {
    let after = visit.edge.request.query::<ExportQuery>()?.after;
    let page = visit.call(Command::Export { after }).await?;
    let next = page.headers().get(NEXT_HEADER).ok().flatten();
    let response = Outgoing::new(200, "application/x-ndjson", page.body());
    Ok(next.into_iter().fold(response, |response, next| response.with(NEXT_HEADER, next)))
}

async fn import(visit: &Visit) -> Result<Command> {
    let request = &visit.edge.request;
    let first_line = request.query::<ImportQuery>()?.first_line.unwrap_or(1);
    let lines = String::from_utf8(request.bytes().await?).map_err(|error| {
        let sound = error.as_bytes().iter().take(error.utf8_error().valid_up_to());
        let line = u64::from(first_line) + sound.filter(|&&byte| byte == b'\n').count() as u64;
        loopback_domain::Error::ImportInvalid { line, why: "it is not UTF-8 text.".into() }
    })?;
    Ok(Command::Import { first_line, lines })
}
