//! Tokens and sign-ins. The space makes each secret; the Worker adds which space it opens.

use loopback_protocol::{Level, NewToken, Problem, RedeemRequest, SignIn, SignInRequest, Whoami};
use loopback_space::{Call, Command, Secret, UngatedCommand};

use crate::{
    Result,
    edge::Edge,
    http::Outgoing,
    link::{self, Link},
    visit::{STORED_TOKEN_PREFIX, Visit},
};

pub async fn whoami(visit: &Visit) -> Result<Outgoing> {
    let access = visit.access().await?;
    let whoami = Whoami { space: access.space.clone(), actor: access.actor.clone() };
    Ok(Outgoing::json(200, &whoami)?.with("loopback-level", access.levels.to_string()))
}

pub async fn create_token(visit: &Visit) -> Result<Outgoing> {
    created(&visit.link, visit.ask(Command::CreateToken(visit.edge.request.json().await?)).await?)
}

pub async fn create_sign_in(visit: &Visit) -> Result<Outgoing> {
    let level = visit.edge.request.json::<SignInRequest>().await?.level.unwrap_or(Level::Edit);
    let Secret { space, secret, expires_at, .. } =
        visit.ask(Command::CreateSignIn { level }).await?;
    let code = stored_form(&visit.link, &secret);
    // In the fragment, the code reaches no server, log or link preview.
    let url = format!("{}#code={code}", visit.edge.inbox_url(&space, None));
    Outgoing::json(201, &SignIn { url, code, expires_at })
}

pub async fn redeem_sign_in(edge: &Edge) -> Result<Outgoing> {
    let RedeemRequest { code, name } = edge.request.json().await?;
    let found = Link::by_secret(
        &edge.host.env,
        code.strip_prefix(STORED_TOKEN_PREFIX).unwrap_or_default(),
    )?;
    let (link, hash) = found
        .ok_or_else(|| Problem::unauthorized("`code` is not a sign-in code of this server."))?;
    let token = link.call(&Call::Ungated(UngatedCommand::RedeemSignIn { hash, name })).await?;
    created(&link, link::read(&token).await?)
}

fn created(link: &Link, new: NewToken) -> Result<Outgoing> {
    Outgoing::json(201, &NewToken { token: stored_form(link, &new.token), ..new })
}

fn stored_form(link: &Link, secret: &str) -> String {
    format!("{STORED_TOKEN_PREFIX}{}.{secret}", link.space_id())
}
