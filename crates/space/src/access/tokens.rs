//! Stored tokens: named ones for agents and scripts, and one for each signed-in device.

use loopback_domain::{Error, secret_hash};
use loopback_protocol::{
    Actor, Code, Level, NewToken, Problem, TokenInfo, TokenKind, TokenList, TokenRequest,
    limits::MINUTE_MS,
};

use crate::{
    Caller, Result, Row, TokenLabel, params,
    sockets::{CREDENTIAL_ENDED, WAITS},
    tx::Tx,
    wait::Event,
};

macro_rules! select_tokens {
    ($rest:literal) => {
        concat!(
            "SELECT id, name, level, kind, actor_id, actor_name, created_at, last_used_at, expires_at
             FROM tokens WHERE ",
            $rest
        )
    };
}

/// A token whose level cannot be read is no token.
fn read(mut row: Row) -> Option<TokenInfo> {
    Some(TokenInfo {
        id: row.text(),
        name: row.text(),
        level: Level::named(&row.text())?,
        kind: TokenKind::named(&row.text())?,
        actor: Actor { id: row.text(), name: row.maybe_text() },
        created_at: row.time(),
        last_used_at: row.maybe_time(),
        expires_at: row.maybe_time(),
        current: None,
    })
}

fn revoked() -> Problem {
    Error::Unauthorized("This token is unknown or has been revoked.".into()).into()
}

impl Tx<'_> {
    pub(super) fn token_holder(&self, hash: &str) -> Result<Caller> {
        let token = self
            .first(select_tokens!("hash = ?"), params![hash])?
            .and_then(read)
            .ok_or_else(revoked)?;
        if token.last_used_at.is_none_or(|at| self.now.since(at) >= MINUTE_MS) {
            self.execute(
                "UPDATE tokens SET last_used_at = ? WHERE id = ?",
                params![self.now, &token.id],
            )?;
        }
        let TokenInfo { id, name, level, actor, expires_at, .. } = token;
        Ok(Caller { actor, levels: level.into(), expires_at, token: Some(TokenLabel { id, name }) })
    }

    pub fn create_token(&self, caller: &Caller, request: TokenRequest) -> Result<NewToken> {
        self.insert_token(caller, TokenKind::Token, request.name, request.level)
    }

    /// A device lasts only as long as the credential that signed it in; a named token stands alone.
    pub(super) fn insert_token(
        &self,
        maker: &Caller,
        kind: TokenKind,
        name: String,
        level: Level,
    ) -> Result<NewToken> {
        let (id, token) = (self.new_id()?, self.new_secret()?);
        let parent = (kind == TokenKind::Device).then_some(maker);
        self.execute("DELETE FROM tokens WHERE expires_at <= ?", params![self.now])?;
        self.execute(
            "INSERT INTO tokens (id, hash, name, level, kind, actor_id, actor_name, parent_id, expires_at, created_at)
             VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            params![
                &id,
                &secret_hash(&token),
                &name,
                level.as_str(),
                kind.as_str(),
                &maker.actor.id,
                &maker.actor.name,
                parent.and_then(Caller::token_id),
                parent.and_then(|parent| parent.expires_at),
                self.now,
            ],
        )?;
        Ok(NewToken { id, name, level, token, space: self.meta.name.clone() })
    }

    pub fn tokens(&self, caller: &Caller) -> Result<TokenList> {
        let live = select_tokens!("expires_at IS NULL OR expires_at > ? ORDER BY rowid");
        let mut items: Vec<_> =
            self.query(live, params![self.now])?.into_iter().filter_map(read).collect();
        for token in &mut items {
            token.current = (caller.token_id() == Some(&token.id)).then_some(true);
        }
        Ok(TokenList { items })
    }

    /// Ends a token, the devices that it signed in, and everything that any of them has open.
    pub fn revoke_token(&mut self, id: &str) -> Result<()> {
        let ended = self.query(
            "WITH RECURSIVE family (id) AS (
               SELECT ? UNION SELECT tokens.id FROM tokens JOIN family ON parent_id = family.id)
             DELETE FROM tokens WHERE id IN family RETURNING id",
            params![id],
        )?;
        let ended: Vec<String> = ended.into_iter().map(|mut row| row.text()).collect();
        if ended.is_empty() {
            return Err(Problem::new(Code::NotFound, "There is no token with that id."));
        }
        for id in &ended {
            self.remove_channels_of_token(id)?;
            self.execute("DELETE FROM tickets WHERE token_id = ?", params![id])?;
            self.execute(
                "UPDATE uploads SET state = 'claimed' WHERE sweep_at IS NOT NULL AND token_id = ? AND state = 'pending'",
                params![id],
            )?;
        }
        let used = |caller: &Caller| ended.iter().any(|id| caller.token_id() == Some(id));
        self.end_feeds(CREDENTIAL_ENDED, "The token was revoked", |feed| used(&feed.caller));
        let mut waits = self.waits(WAITS).filter(|(_, wait)| used(&wait.caller));
        waits.try_for_each(|(socket, wait)| {
            self.end_wait(&socket, &wait, &Event::Refused(revoked()))
        })
    }

    /// Unlike a revocation, this leaves the devices that were paired from this one signed in.
    pub fn sign_out(&mut self, caller: &Caller) -> Result<()> {
        let Some(id) = caller.token_id() else { return Ok(()) };
        self.execute(
            "UPDATE tokens SET parent_id = (SELECT parent_id FROM tokens WHERE id = ?1) WHERE parent_id = ?1",
            params![id],
        )?;
        self.bequeath_channels(id)?;
        self.revoke_token(id)
    }
}
