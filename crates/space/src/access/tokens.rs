//! Stored tokens: named ones for agents and scripts, and one for each signed-in device.

use loopback_domain::{Error, secret_hash};
use loopback_protocol::{
    Code, Level, NewToken, Problem, TokenInfo, TokenKind, TokenList, TokenRequest,
    limits::MINUTE_MS,
};

use crate::{
    Caller, Result, TokenLabel,
    agent::waiters,
    bridge::link,
    notify::channels,
    random::{new_id, new_secret},
    sockets::{self, ALL_WAITS, CREDENTIAL_ENDED},
    transaction::Transaction,
    wait::SpaceMessage,
};

fn revoked() -> Problem {
    Error::Unauthorized("This token is unknown or has been revoked.".into()).into()
}

pub(super) fn holder(tx: &Transaction, hash: &str) -> Result<Caller> {
    let token = tx.db.tokens().by_hash(hash)?.ok_or_else(revoked)?;
    let is_stale = token.last_used_at.is_none_or(|at| tx.now.since(at) >= MINUTE_MS);
    if is_stale && tx.db.does_housekeeping() {
        tx.db.tokens().set_last_used(&token.id, tx.now)?;
    }
    let TokenInfo { id, name, level, actor, expires_at, .. } = token;
    Ok(Caller {
        actor,
        levels: level.into(),
        expires_at,
        token: Some(TokenLabel { id, name }),
        agent_id: None,
    })
}

pub fn create(tx: &Transaction, caller: &Caller, request: TokenRequest) -> Result<NewToken> {
    issue(tx, caller, TokenKind::Token, request.name, request.level)
}

/// A device lasts only as long as the credential that signed it in; a named token stands alone.
pub(super) fn issue(
    tx: &Transaction,
    maker: &Caller,
    kind: TokenKind,
    name: String,
    level: Level,
) -> Result<NewToken> {
    let (id, secret) = (new_id(tx.platform)?, new_secret(tx.platform)?);
    let parent = (kind == TokenKind::Device).then_some(maker);
    let token = TokenInfo {
        id,
        name,
        level,
        kind,
        actor: maker.actor.clone(),
        created_at: tx.now,
        last_used_at: None,
        expires_at: parent.and_then(|parent| parent.expires_at),
        current: None,
    };
    tx.db.tokens().delete_expired(tx.now)?;
    tx.db.tokens().insert(&token, &secret_hash(&secret), parent.and_then(Caller::token_id))?;
    Ok(NewToken {
        id: token.id,
        name: token.name,
        level,
        token: secret,
        space: tx.state.name.clone(),
    })
}

pub fn list(tx: &Transaction, caller: &Caller) -> Result<TokenList> {
    let mut items = tx.db.tokens().unexpired(tx.now)?;
    for token in &mut items {
        token.current = (caller.token_id() == Some(&token.id)).then_some(true);
    }
    Ok(TokenList { items })
}

/// Ends a token, the devices that it signed in, and everything that any of them has open.
pub fn revoke(tx: &mut Transaction, _: &Caller, id: String) -> Result<()> {
    let ended = tx.db.tokens().delete_family(&id)?;
    if ended.is_empty() {
        return Err(Problem::new(Code::NotFound, "There is no token with that id."));
    }
    for id in &ended {
        channels::remove_of_token(tx, id)?;
        tx.db.tickets().delete_of_token(id)?;
        tx.db.uploads().spend_tickets_of_token(id)?;
    }
    let used = |caller: &Caller| ended.iter().any(|id| caller.token_id() == Some(id));
    sockets::close_subscribers(tx, CREDENTIAL_ENDED, "The token was revoked", |subscriber| {
        used(&subscriber.caller)
    });
    link::close_where(tx, CREDENTIAL_ENDED, "The token was revoked", used);
    for (socket, wait) in sockets::waits(tx, ALL_WAITS).filter(|(_, wait)| used(&wait.caller)) {
        waiters::end(tx, &socket, &wait, &SpaceMessage::Refused(revoked()))?;
    }
    Ok(())
}

/// Unlike a revocation, this leaves the devices that were paired from this one signed in.
pub fn sign_out(tx: &mut Transaction, caller: &Caller) -> Result<()> {
    let Some(id) = caller.token_id() else { return Ok(()) };
    let parent_id = tx.db.tokens().parent_of(id)?;
    tx.db.tokens().move_children(id, parent_id.as_deref())?;
    channels::pass_to_parent_token(tx, id, parent_id.as_deref())?;
    revoke(tx, caller, id.into())
}
