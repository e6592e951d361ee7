//! Stored tokens: named ones for agents and scripts, and one for each signed-in device.

use loopback_domain::{Error, secret_hash};
use loopback_protocol::{
    Code, EDIT, Level, Levels, LogEvent, NewToken, Problem, TokenInfo, TokenKind, TokenList,
    TokenRequest, limits::MINUTE_MS,
};

use super::{grants, lineage::Lineage};
use crate::{
    Caller, Result, TokenLabel,
    agent::waiters,
    bridge::link,
    log,
    notify::channels,
    random::{new_id, new_secret},
    sockets::{self, ALL_WAITS, CREDENTIAL_ENDED, RECONNECT},
    transaction::Transaction,
    wait::SpaceMessage,
};

/// How closely the use of a token by an agent's bridge and hooks is noted. They use it at every turn.
pub const AGENT_USE_MS: i64 = 60 * MINUTE_MS;

fn revoked() -> Problem {
    Error::Unauthorized("This token is unknown or has been revoked.".into()).into()
}

pub(super) fn holder(tx: &Transaction, hash: &str, is_agent: bool) -> Result<Caller> {
    let token = match tx.db.tokens().by_hash(hash)? {
        Some(token) => token,
        None => grants::opened_by(tx, hash)?.ok_or_else(revoked)?,
    };
    let precision_ms = if is_agent { AGENT_USE_MS } else { MINUTE_MS };
    let is_stale = token.last_used_at.is_none_or(|at| tx.now.since(at) >= precision_ms);
    if is_stale && tx.db.does_housekeeping() {
        tx.db.tokens().note_use(&token.id, tx.now, precision_ms)?;
    }
    Ok(as_caller(token))
}

pub(super) fn as_caller(TokenInfo { id, name, level, actor, expires_at, .. }: TokenInfo) -> Caller {
    Caller {
        actor,
        levels: level.into(),
        expires_at,
        token: Some(TokenLabel { id, name }),
        agent_id: None,
    }
}

pub fn create(tx: &Transaction, caller: &Caller, request: TokenRequest) -> Result<NewToken> {
    issue(tx, caller, TokenKind::Token, request.name, request.level)
}

/// A named token that ends with the credential that made it, as a device does.
pub fn create_dependent(
    tx: &Transaction,
    maker: &Caller,
    name: String,
    level: Level,
) -> Result<NewToken> {
    store(tx, maker, Some(maker), TokenKind::Token, name, level)
}

/// A device or a grant ends with the credential that made it; a named token stands alone.
pub(super) fn issue(
    tx: &Transaction,
    maker: &Caller,
    kind: TokenKind,
    name: String,
    level: Level,
) -> Result<NewToken> {
    let parent = matches!(kind, TokenKind::Device | TokenKind::Grant).then_some(maker);
    store(tx, maker, parent, kind, name, level)
}

fn store(
    tx: &Transaction,
    maker: &Caller,
    parent: Option<&Caller>,
    kind: TokenKind,
    name: String,
    level: Level,
) -> Result<NewToken> {
    let (id, secret) = (new_id(tx.platform)?, new_secret(tx.platform)?);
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
        dependents: None,
    };
    tx.db.tokens().delete_expired(tx.now)?;
    tx.db.tokens().insert(&token, &secret_hash(&secret), parent.and_then(Caller::token_id))?;
    log::credential(tx, LogEvent::Issued, Some(maker), &token)?;
    Ok(with_secret(tx, token, secret))
}

/// Signs a browser in again as the device that it is, if that is one of the maker's person. The
/// secret comes back empty unless the level changes: a copy of the old one must not gain by that.
pub(super) fn renew_device(
    tx: &mut Transaction,
    maker: &Caller,
    hash: &str,
    level: Level,
) -> Result<Option<NewToken>> {
    let is_theirs =
        |token: &TokenInfo| token.kind == TokenKind::Device && token.actor.id == maker.actor.id;
    let Some(device) = tx.db.tokens().by_hash(hash)?.filter(is_theirs) else { return Ok(None) };
    let lineage = Lineage::read(tx)?;
    // A link from the device itself, or from one that it paired, must not free it of its parent.
    let (parent_id, expires_at) = match maker.token_id() {
        Some(id) if lineage.self_and_ancestors(id).any(|id| id == device.id) => {
            (lineage.parent_of(&device.id), device.expires_at)
        }
        other => (other, maker.expires_at),
    };
    let secret = (device.level != level).then(|| new_secret(tx.platform)).transpose()?;
    let device = TokenInfo { level, expires_at, ..device };
    tx.db.tokens().renew(
        &device,
        &secret.as_deref().map_or(hash.into(), secret_hash),
        parent_id,
    )?;
    log::credential(tx, LogEvent::Issued, Some(maker), &device)?;
    if secret.is_some() {
        tx.db.people().end_invitations_by_token(&device.id)?;
        tx.db.tickets().delete_of_token(&device.id)?;
        let (why, used) =
            ("Signed in again; reconnect", |caller: &Caller| caller.token_id() == Some(&device.id));
        sockets::close_subscribers(tx, RECONNECT, why, |subscriber| used(&subscriber.caller));
        link::close_where(tx, RECONNECT, why, used);
    }
    if !Levels::from(level).overlaps(EDIT) {
        end_what_it_made(tx, &device.id)?;
    }
    Ok(Some(with_secret(tx, device, secret.unwrap_or_default())))
}

fn with_secret(
    tx: &Transaction,
    TokenInfo { id, name, level, .. }: TokenInfo,
    token: String,
) -> NewToken {
    NewToken { id, name, level, token, space: tx.state.name.clone() }
}

pub fn list(tx: &Transaction, caller: &Caller) -> Result<TokenList> {
    let mut items = tx.db.tokens().unexpired(tx.now)?;
    let mut dependents = Lineage::read(tx)?.dependents(tx, &items)?;
    // Grants have a list of their own, since a released client cannot read their kind.
    items.retain(|token| token.kind != TokenKind::Grant);
    for token in &mut items {
        token.dependents = dependents.remove(&token.id);
        token.current = (caller.token_id() == Some(&token.id)).then_some(true);
    }
    Ok(TokenList { items })
}

/// Ends a token, the devices that it signed in, and everything that any of them has open.
pub fn revoke(tx: &mut Transaction, caller: &Caller, id: String) -> Result<()> {
    if end(tx, Some(caller), &id)? {
        return Ok(());
    }
    Err(Problem::new(Code::NotFound, "There is no token with that id."))
}

/// As [`revoke`], also for when no caller is behind it. False if there is no such token.
pub fn end(tx: &mut Transaction, by: Option<&Caller>, id: &str) -> Result<bool> {
    for token in tx.db.tokens().family(id)? {
        log::credential(tx, LogEvent::Revoked, by, &token)?;
    }
    let ended = tx.db.tokens().delete_family(id)?;
    for id in &ended {
        end_what_it_made(tx, id)?;
        tx.db.tickets().delete_of_token(id)?;
        tx.db.uploads().spend_tickets_of_token(id)?;
    }
    disconnect(tx, &|caller| ended.iter().any(|id| caller.token_id() == Some(id)))?;
    Ok(!ended.is_empty())
}

/// With what they have open, or have yet to use, by a credential of the gate's.
pub fn end_all_of_person(tx: &mut Transaction, by: Option<&Caller>, actor_id: &str) -> Result<()> {
    for id in tx.db.tokens().ids_of_actor(actor_id)? {
        end(tx, by, &id)?;
    }
    tx.db.tickets().delete_of_actor(actor_id)?;
    tx.db.uploads().spend_tickets_of_uploader(actor_id)?;
    disconnect(tx, &|caller| caller.actor.id == actor_id && caller.token.is_none())
}

fn disconnect(tx: &mut Transaction, used: &dyn Fn(&Caller) -> bool) -> Result<()> {
    sockets::close_subscribers(tx, CREDENTIAL_ENDED, "The token was revoked", |subscriber| {
        used(&subscriber.caller)
    });
    link::close_where(tx, CREDENTIAL_ENDED, "The token was revoked", used);
    for (socket, wait) in sockets::waits(tx, ALL_WAITS).filter(|(_, wait)| used(&wait.caller)) {
        waiters::end(tx, &socket, &wait, &SpaceMessage::Refused(revoked()))?;
    }
    Ok(())
}

/// All that could go on answering in its name.
fn end_what_it_made(tx: &mut Transaction, token_id: &str) -> Result<()> {
    channels::remove_of_token(tx, token_id)?;
    tx.db.people().end_invitations_by_token(token_id)?;
    tx.db.standing_answers().delete_of_token(token_id)
}

/// Unlike a revocation, this leaves the devices that were paired from this one signed in.
pub fn sign_out(tx: &mut Transaction, caller: &Caller) -> Result<()> {
    let Some(id) = caller.token_id() else { return Ok(()) };
    let parent_id = tx.db.tokens().parent_of(id)?;
    tx.db.tokens().move_children(id, parent_id.as_deref())?;
    channels::pass_to_parent_token(tx, id, parent_id.as_deref())?;
    tx.db.standing_answers().move_to_token(id, parent_id.as_deref())?;
    tx.db.people().move_invitations_to_token(id, parent_id.as_deref())?;
    revoke(tx, caller, id.into())
}
