//! Who is calling. Everything gated passes through [`admit`].

pub mod authorizations;
pub mod grants;
mod lineage;
pub mod tickets;
pub mod tokens;

use loopback_domain::Error;
use loopback_protocol::{Actor, Levels, Timestamp};
use serde::{Deserialize, Serialize};

use crate::{
    Result, notify::buttons, people, store::tickets::TicketPurpose, transaction::Transaction,
};

/// Someone whom a gate, or the space itself, has recognised.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Caller {
    pub actor: Actor,
    pub levels: Levels,
    /// When the credential ends.
    pub expires_at: Option<Timestamp>,
    pub token: Option<TokenLabel>,
    /// The agent whose key it has shown.
    pub agent_id: Option<String>,
}

/// Which stored token a caller used.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TokenLabel {
    pub id: String,
    pub name: String,
}

impl Caller {
    pub(crate) fn token_id(&self) -> Option<&str> {
        self.token.as_ref().map(|token| token.id.as_str())
    }

    pub(crate) fn has_expired(&self, now: Timestamp) -> bool {
        self.expires_at.is_some_and(|at| at <= now)
    }

    /// The actor whose asks alone this caller may reach, unless it holds one of `wider`.
    pub(crate) fn confined_to(&self, wider: Levels) -> Option<&str> {
        (!self.levels.overlaps(wider)).then_some(self.actor.id.as_str())
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Identity {
    pub space: String,
    pub caller: Caller,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Credential {
    /// The Worker's gate has checked it.
    Verified(Identity),
    /// The hash of a stored token, which only the space can check.
    Stored(String),
    /// The hash of an event ticket.
    Ticket(String),
}

/// A credential, and the levels that the route table asks of it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Authorization {
    pub credential: Credential,
    pub need: Levels,
    /// The agent whose key came with it.
    pub agent_id: Option<String>,
}

/// A secret that was just made; the space keeps only its hash.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Secret {
    pub space: String,
    /// The upload that it is for, if any.
    pub upload_id: Option<String>,
    pub secret: String,
    pub expires_at: Timestamp,
}

pub fn admit(
    tx: &mut Transaction,
    Authorization { credential, need, agent_id }: Authorization,
) -> Result<Caller> {
    let caller = match credential {
        Credential::Verified(Identity { space, caller }) => {
            learn_name(tx, space)?;
            people::admit(tx, &caller)?;
            buttons::renew(tx, &caller)?;
            caller
        }
        Credential::Stored(hash) => tokens::holder(tx, &hash, agent_id.is_some())?,
        Credential::Ticket(hash) => tickets::spend(tx, &hash, TicketPurpose::Events)?,
    };
    if caller.has_expired(tx.now) {
        return Err(Error::Unauthorized("The credential has expired.".into()).into());
    }
    if !caller.levels.overlaps(need) {
        return Err(Error::Forbidden(need).into());
    }
    Ok(Caller { agent_id, ..caller })
}

pub fn identify(tx: &Transaction, caller: &Caller) -> Result<Identity> {
    Ok(Identity { space: tx.state.name.clone(), caller: caller.clone() })
}

/// The space learns its name from the first caller that a gate sends it.
fn learn_name(tx: &mut Transaction, name: String) -> Result<()> {
    if tx.state.name != name {
        tx.db.space().set_name(&name)?;
        tx.state.name = name;
        people::setting::apply(tx)?;
    }
    Ok(())
}
