//! Opening an ask, or finding that it is one which is already there.

use loopback_domain::{
    AskRecord, Asker, Delivery, Error, Opening, fingerprint, key_identity, last_agent_turn,
    undelivered,
};
use loopback_protocol::{
    ADMIN, AskHead, ClosedReason, Kind, Status,
    limits::{MINUTE_MS, OPEN_ASKS_MAX, SECOND_MS},
};

use super::waiting::{Attempt, Step};
use crate::{
    Caller, Result,
    inbox::broadcast::News,
    params,
    store::asks::select_asks,
    tx::Tx,
    wait::{Client, Following},
};

impl Tx<'_> {
    pub(super) fn open(
        &mut self,
        call: &Attempt,
        opening: Opening,
        client: Option<Client>,
    ) -> Result<Step> {
        let (caller, options) = (call.caller, &opening.options);
        let identity = match &options.key {
            Some(key) => key_identity(&caller.actor.id, &options.project, key),
            None => {
                let asker = Asker {
                    actor_id: &caller.actor.id,
                    client_name: client.as_ref().map(|client| client.name.as_str()),
                    token_id: caller.token_id(),
                    agent: options.agent.as_deref(),
                };
                fingerprint(asker, &opening.digest)
            }
        };
        let mut stale = Vec::new();
        let newest = select_asks!("identity = CAST(? AS TEXT) ORDER BY number DESC LIMIT 1");
        if let Some(newest) = self.records(newest, params![&identity])?.pop() {
            // This very call may have opened an ask before its socket was cut.
            if let Some(own) = self.find_record(call.call_id)? {
                let own = self.load_for(call, own)?;
                return Ok(own.map_or(Step::Busy, |ask| Step::follow(ask, 0, Following::default())));
            }
            let keyed = options.key.is_some();
            if keyed && newest.digest.as_ref() != Some(&opening.digest) {
                return Err(Error::KeyReused(newest.head.id).into());
            }
            if keyed || newest.in_reattach_window(self.now, self.has_call_attached(&newest)) {
                let Some(ask) = self.load_for(call, newest)? else { return Ok(Step::Busy) };
                let turn = last_agent_turn(&ask.thread);
                if keyed
                    || !ask.record.is_closed()
                    || undelivered(&ask.record, &ask.thread, turn).is_some()
                {
                    return Ok(Step::follow(
                        ask,
                        turn,
                        Following { rejoined: true, ..Following::default() },
                    ));
                }
            } else {
                stale.push(newest);
            }
        }

        self.check_uploads(
            caller,
            opening.upload_ids.iter().map(String::as_str),
            Error::ContentInvalid,
        )?;
        stale.extend(self.revised(caller, opening.revises.as_deref())?);
        for record in stale.into_iter().filter(|record| !record.is_closed()) {
            let mut ask = self.load(record)?;
            ask.record.head.superseded_by = Some(call.call_id.into());
            self.close(&mut ask, ClosedReason::Superseded, None)?;
        }
        self.check_room(caller)?;
        self.create(call, opening, client, identity).map(|ask| Step::Opened(Box::new(ask)))
    }

    /// The review that `revises` names, if it is the caller's own to supersede.
    fn revised(&self, caller: &Caller, revises: Option<&str>) -> Result<Option<AskRecord>> {
        let Some(id) = revises else { return Ok(None) };
        let confined = caller.confined_to(ADMIN);
        let reachable = |ask: &AskRecord| confined.is_none() || ask.raiser_id() == confined;
        match self.find_record(id)?.filter(|ask| ask.kind == Kind::Review && reachable(ask)) {
            Some(review) => Ok((review.raiser_id() == Some(&caller.actor.id)).then_some(review)),
            None => Err(Error::ContentInvalid(format!(
                "`revises` is \"{id:.80}\", which is no review here. Pass the askId of your earlier \
                 review, or leave it out."
            ))
            .into()),
        }
    }

    fn check_room(&self, caller: &Caller) -> Result<()> {
        if self.meta.open_count >= OPEN_ASKS_MAX {
            return Err(Error::SpaceFull.into());
        }
        if self.settings.asks_per_minute == 0 {
            return Ok(());
        }
        // A sliding window: the ask that is a whole allowance back must be a minute old.
        let oldest = self.first(
            "SELECT created_at FROM asks WHERE raiser_id = CAST(?1 AS TEXT) AND identity IS NOT NULL
               AND ordinal = 1 - ?2 + (SELECT max(ordinal) FROM asks WHERE raiser_id = CAST(?1 AS TEXT))",
            params![&caller.actor.id, self.settings.asks_per_minute],
        )?;
        match oldest.map(|mut row| self.now.since(row.time())) {
            Some(age @ 0..MINUTE_MS) => {
                let wait_ms = (MINUTE_MS - age) as u32;
                Err(Error::RateLimited(wait_ms.div_ceil(SECOND_MS as u32)).into())
            }
            _ => Ok(()),
        }
    }

    fn create(
        &mut self,
        call: &Attempt,
        opening: Opening,
        client: Option<Client>,
        identity: String,
    ) -> Result<AskRecord> {
        let Opening { kind, title, prompt, digest, upload_ids, revises, options } = opening;
        let head = AskHead {
            id: call.call_id.into(),
            status: Status::AwaitingHuman,
            waiting: false,
            revises,
            project: Some(options.project),
            agent: options.agent,
            client: match client {
                Some(Client { name, version: Some(version) }) => Some(format!("{name} {version}")),
                Some(Client { name, .. }) => Some(name),
                None => call.caller.token.as_ref().map(|token| token.name.clone()),
            },
            raised_by: Some(call.caller.actor.clone()),
            created_at: self.now,
            updated_at: self.now,
            expires_at: options
                .expires_in_seconds
                .map(|seconds| self.now.plus(i64::from(seconds) * SECOND_MS)),
            closed_at: None,
            closed_reason: None,
            closed_note: None,
            superseded_by: None,
        };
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
            identity: Some(identity),
            digest: options.key.map(|_| digest),
            wait_stamp: self.now,
            followed_until: None,
            changed: 0,
        };
        self.insert_record(&mut record, prompt.get())?;
        self.show_uploads(&record, upload_ids.iter().map(String::as_str))?;
        self.notify_opened(&record)?;
        self.news.push(News::Opened { record: record.clone(), prompt });
        Ok(record)
    }
}
