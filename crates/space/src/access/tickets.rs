//! Secrets that are good once, for a minute: event tickets and sign-in codes.

use loopback_domain::{Error, secret_hash};
use loopback_protocol::{
    ADMIN, Level, NewToken, Problem, TokenKind,
    limits::{EVENT_TICKET_MS, SIGN_IN_MS},
};

use crate::{Caller, Result, Secret, from_json, params, to_json, tx::Tx};

pub(super) const EVENTS: &str = "events";
const SIGN_IN: &str = "sign-in";

impl Tx<'_> {
    pub fn event_ticket(&self, caller: &Caller) -> Result<Secret> {
        self.issue_ticket(caller, EVENTS, EVENT_TICKET_MS)
    }

    pub fn create_sign_in(&self, caller: Caller, level: Level) -> Result<Secret> {
        match level {
            Level::Agent => Err(Problem::invalid("level", "must be read, edit or admin")),
            Level::Admin if !caller.levels.has(Level::Admin) => Err(Error::Forbidden(ADMIN).into()),
            _ => self.issue_ticket(&Caller { levels: level.into(), ..caller }, SIGN_IN, SIGN_IN_MS),
        }
    }

    pub fn redeem_sign_in(&self, hash: &str, name: Option<String>) -> Result<NewToken> {
        let maker = self.spend_ticket(hash, SIGN_IN)?;
        let level = maker.levels.iter().next().ok_or(Error::TicketInvalid)?;
        let name = name.filter(|name| !name.is_empty()).unwrap_or_else(|| "Device".into());
        self.insert_token(&maker, TokenKind::Device, name, level)
    }

    pub(super) fn spend_ticket(&self, hash: &str, purpose: &str) -> Result<Caller> {
        let spent = self.first(
            "DELETE FROM tickets WHERE hash = ? AND purpose = ? AND expires_at > ? RETURNING caller",
            params![hash, purpose, self.now],
        )?;
        from_json(&spent.ok_or(Error::TicketInvalid)?.text())
    }

    fn issue_ticket(&self, holder: &Caller, purpose: &str, life_ms: i64) -> Result<Secret> {
        let secret = self.new_secret()?;
        let lapses = self.now.plus(life_ms);
        let expires_at = holder.expires_at.map_or(lapses, |at| at.min(lapses));
        self.execute("DELETE FROM tickets WHERE expires_at <= ?", params![self.now])?;
        self.execute(
            "INSERT INTO tickets VALUES (?, ?, ?, ?, ?)",
            params![
                &secret_hash(&secret),
                purpose,
                &to_json(holder)?,
                holder.token_id(),
                expires_at
            ],
        )?;
        Ok(Secret { space: self.meta.name.clone(), upload_id: None, secret, expires_at })
    }
}
