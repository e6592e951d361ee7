//! Opening an ask, or finding that it is one which is already there.

use loopback_domain::{
    AskRecord, Asker, Delivery, Error, Opening, fingerprint, key_identity, last_agent_turn,
    undelivered,
};
use loopback_protocol::{ADMIN, AskHead, ClosedReason, Kind, Status, limits::SECOND_MS};

use super::{
    waiters,
    waiting::{AfterMove, StartingCall, load_unless_held},
};
use crate::{
    Caller, Result,
    asks::changes::{self, expire_if_overdue},
    inbox::broadcast::InboxUpdate,
    notify::enqueue,
    quotas,
    store::asks::Origin,
    transaction::Transaction,
    uploads,
    wait::{AwaitedAsks, Client},
};

/// The hashes by which a repeated call finds its ask.
struct Identities {
    exact: String,
    /// For a fingerprint that includes a stored token, the same without it.
    portable: Option<String>,
}

pub fn open(
    tx: &mut Transaction,
    call: &StartingCall,
    opening: Opening,
    client: Option<Client>,
) -> Result<AfterMove> {
    let (caller, is_keyed) = (call.caller(), opening.options.key.is_some());
    let identities = identities(caller, &opening, client.as_ref());
    let mut replaced = Vec::new();
    if let Some(newest) = newest_match(tx, &identities)? {
        // This very call may have opened an ask before its socket was cut.
        if let Some(own) = tx.db.asks().by_id(call.id())? {
            let own = expire_if_overdue(tx, own)?;
            let awaiting = |ask| AfterMove::awaiting(ask, 0, AwaitedAsks::default());
            return Ok(load_unless_held(tx, call, own)?.map_or(AfterMove::Busy, awaiting));
        }
        if is_keyed && newest.digest.as_ref() != Some(&opening.digest) {
            return Err(Error::KeyReused(newest.head.id).into());
        }
        let newest = expire_if_overdue(tx, newest)?;
        if is_keyed || newest.in_reattach_window(tx.now, waiters::has_call_attached(tx, &newest)) {
            let Some(ask) = load_unless_held(tx, call, newest)? else { return Ok(AfterMove::Busy) };
            let turn = last_agent_turn(&ask.thread);
            if is_keyed
                || !ask.record.is_closed()
                || undelivered(&ask.record, &ask.thread, turn).is_some()
            {
                let rejoined = AwaitedAsks { rejoined: true, ..AwaitedAsks::default() };
                return Ok(AfterMove::awaiting(ask, turn, rejoined));
            }
        } else {
            replaced.push(newest);
        }
    }

    let shown = opening.upload_ids.iter().map(String::as_str);
    uploads::check_readable(tx, caller, shown, Error::ContentInvalid)?;
    replaced.extend(revised(tx, caller, opening.revises.as_deref())?);
    for mut ask in replaced.into_iter().filter(|ask| !ask.is_closed()) {
        ask.head.superseded_by = Some(call.id().into());
        changes::close(tx, &mut ask, ClosedReason::Superseded, None)?;
    }
    create(tx, call, opening, client, identities).map(|ask| AfterMove::Opened(Box::new(ask)))
}

fn identities(caller: &Caller, opening: &Opening, client: Option<&Client>) -> Identities {
    let options = &opening.options;
    if let Some(key) = &options.key {
        return Identities {
            exact: key_identity(&caller.actor.id, &options.project, key),
            portable: None,
        };
    }
    let with_token = |token_id| {
        let asker = Asker {
            actor_id: &caller.actor.id,
            client_name: client.map(|client| client.name.as_str()),
            token_id,
            agent: options.agent.as_deref(),
        };
        fingerprint(asker, &opening.digest)
    };
    Identities {
        exact: with_token(caller.token_id()),
        portable: caller.token_id().map(|_| with_token(None)),
    }
}

/// Tokens do not move with an export, so an imported ask is found whichever token repeats it.
fn newest_match(tx: &Transaction, identities: &Identities) -> Result<Option<AskRecord>> {
    match (tx.db.asks().newest_with_identity(&identities.exact)?, &identities.portable) {
        (None, Some(portable)) => tx.db.asks().newest_imported_with_identity(portable),
        (found, _) => Ok(found),
    }
}

/// The review that `revises` names, if it is the caller's own to supersede.
fn revised(
    tx: &mut Transaction,
    caller: &Caller,
    revises: Option<&str>,
) -> Result<Option<AskRecord>> {
    let Some(id) = revises else { return Ok(None) };
    let confined = caller.confined_to(ADMIN);
    let reachable = |ask: &AskRecord| confined.is_none() || ask.raiser_id() == confined;
    match tx.db.asks().by_id(id)?.filter(|ask| ask.kind == Kind::Review && reachable(ask)) {
        Some(review) if review.raiser_id() == Some(&caller.actor.id) => {
            expire_if_overdue(tx, review).map(Some)
        }
        Some(_) => Ok(None),
        None => Err(Error::ContentInvalid(format!(
            "`revises` is \"{id:.80}\", which is no review here. Pass the askId of your earlier \
             review, or leave it out."
        ))
        .into()),
    }
}

fn create(
    tx: &mut Transaction,
    call: &StartingCall,
    opening: Opening,
    client: Option<Client>,
    identities: Identities,
) -> Result<AskRecord> {
    let Opening { kind, title, prompt, digest, upload_ids, revises, options } = opening;
    let (caller, now) = (call.caller(), tx.now);
    let head = AskHead {
        id: call.id().into(),
        status: Status::AwaitingHuman,
        waiting: false,
        revises,
        project: Some(options.project),
        agent: options.agent,
        client: match client {
            Some(Client { name, version: Some(version) }) => Some(format!("{name} {version}")),
            Some(Client { name, .. }) => Some(name),
            None => caller.token.as_ref().map(|token| token.name.clone()),
        },
        raised_by: Some(caller.actor.clone()),
        created_at: now,
        updated_at: now,
        expires_at: options
            .expires_in_seconds
            .map(|seconds| now.plus(i64::from(seconds) * SECOND_MS)),
        closed_at: None,
        closed_reason: None,
        closed_note: None,
        superseded_by: None,
    };
    quotas::check_open_asks(tx)?;
    quotas::check_storage(tx, prompt.get().len() as u64)?;
    quotas::check_ask_rate(tx, caller, &head)?;
    let mut record = AskRecord {
        number: 0,
        head,
        kind,
        title,
        turn: 0,
        thread_bytes: 0,
        outcome: None,
        reply_delivered: false,
        close_delivery: Delivery::Fresh,
        identity: Some(identities.exact),
        digest: options.key.map(|_| digest),
        portable_fingerprint: identities.portable,
        wait_stamp: now,
        polled_until: None,
        changed: 0,
        damaged: false,
    };
    changes::insert(tx, &mut record, prompt.get(), Origin::Opened { token_id: caller.token_id() })?;
    uploads::mark_shown(tx, &record, upload_ids.iter().map(String::as_str))?;
    enqueue::ask_opened(tx, &record)?;
    tx.inbox_updates.push(InboxUpdate::Opened { record: record.clone(), prompt });
    Ok(record)
}
