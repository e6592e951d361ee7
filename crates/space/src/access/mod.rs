//! Who is calling. Every gated command passes through [`Tx::admit`].

mod tickets;
mod tokens;

use loopback_domain::Error;

use crate::{Caller, Credential, Pass, Result, tx::Tx};

impl Tx<'_> {
    pub fn admit(&mut self, Pass { credential, need }: Pass) -> Result<Caller> {
        let caller = match credential {
            Credential::Verified(identity) => {
                self.learn_name(identity.space)?;
                identity.caller
            }
            Credential::Stored(hash) => self.token_holder(&hash)?,
            Credential::Ticket(hash) => self.spend_ticket(&hash, tickets::EVENTS)?,
        };
        if caller.has_expired(self.now) {
            return Err(Error::Unauthorized("The credential has expired.".into()).into());
        }
        if !caller.levels.overlaps(need) {
            return Err(Error::Forbidden(need).into());
        }
        Ok(caller)
    }
}
