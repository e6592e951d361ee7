//! Draining the outbox. A channel has one attempt under way at most, which keeps its messages in
//! order, and no channel waits for another.

use loopback_notify::Response;
use loopback_protocol::{
    ChannelTest, Timestamp,
    limits::{OUTBOX_KEPT_MS, SECOND_MS},
};

use super::{
    Claim, Kind, Receipt, SEND_TIMEOUT_MS, Sending,
    channels::{Channel, select_channels},
    requests::Message,
};
use crate::{Result, Space, params, tx::Tx};

/// The free plan allows 50 outgoing calls an alarm. The alarm comes straight back for more.
const SENDINGS_MAX: usize = 40;
const CLAIM_MS: i64 = SEND_TIMEOUT_MS + 5 * SECOND_MS;

impl Space {
    /// The requests to send now, each to be reported to [`Self::sent`].
    pub fn take_sendings(&self, now: Timestamp) -> Result<Vec<Sending>> {
        self.operate(now, |tx| {
            if !tx.meta.has_channels {
                return Ok(Vec::new());
            }
            let due = select_channels!(
                "WHERE resume_at <= ?1
                   AND EXISTS (SELECT 1 FROM outbox WHERE channel = channels.number AND due_at <= ?1)
                 ORDER BY resume_at LIMIT ?2"
            );
            let channels = tx.channels(due, params![now, SENDINGS_MAX])?;
            tx.dues_changed |= !channels.is_empty();
            channels.iter().filter_map(|channel| tx.take(channel).transpose()).collect()
        })
    }

    pub fn sent(&self, now: Timestamp, receipt: &Receipt, response: &Response) -> Result<()> {
        self.operate(now, |tx| tx.settle(receipt, response).map(drop))
    }
}

impl Tx<'_> {
    fn take(&mut self, channel: &Channel) -> Result<Option<Sending>> {
        let next = self.first(
            "SELECT created_at, number, id, kind, body FROM outbox
             WHERE channel = ? AND +due_at <= ? ORDER BY number LIMIT 1",
            params![channel.number, self.now],
        )?;
        let Some(mut row) = next else { return Ok(None) };
        let stale = self.now.plus(-OUTBOX_KEPT_MS);
        if row.time() <= stale {
            self.platform.log("notify.gave_up", &channel.id);
            self.execute(
                "DELETE FROM outbox WHERE channel = ? AND created_at <= ?",
                params![channel.number, stale],
            )?;
            return Ok(None);
        }
        let (number, id, kind, body) =
            (row.integer(), row.text(), Kind::named(&row.text()), row.text());
        let claim = Claim { id: self.new_id()?, kind, until: self.now.plus(CLAIM_MS) };
        let message = if kind == Kind::Alert {
            let Some(alert) = self.claim_alerts(channel, &claim, id)? else { return Ok(None) };
            Message::Alert(alert)
        } else {
            self.execute(
                "UPDATE outbox SET claim = ?, due_at = ?, attempts = attempts + 1 WHERE channel = ? AND number = ?",
                params![&claim.id, claim.until, channel.number, number],
            )?;
            if kind == Kind::Clear {
                Message::Clear { tag: body }
            } else {
                Message::Event { id, body }
            }
        };
        self.execute(
            "UPDATE channels SET resume_at = ? WHERE number = ?",
            params![claim.until, channel.number],
        )?;
        let receipt = Receipt { channel_id: channel.id.clone(), claim: Some(claim) };
        match self.request(channel, &message) {
            Ok(request) => Ok(Some(Sending { request, receipt })),
            Err(problem) => self.settle(&receipt, &Response::Unsent(problem.message)).map(|_| None),
        }
    }

    /// Records how an attempt went.
    pub fn settle(&mut self, receipt: &Receipt, response: &Response) -> Result<ChannelTest> {
        // An ntfy server before 2.16 cannot clear, which is no reason to drop or fault the channel.
        let is_clear = receipt.claim.as_ref().is_some_and(|claim| claim.kind == Kind::Clear);
        let (cannot_clear, error) = (is_clear && response.is_refusal(), response.error());
        let found =
            self.channels(select_channels!("WHERE id = ?"), params![&receipt.channel_id])?;
        if let Some(channel) = found.first() {
            self.dues_changed = true;
            if response.is_gone() && !cannot_clear {
                self.platform.log("notify.channel_gone", &channel.id);
                self.delete_channel(channel.number)?;
            } else {
                if !cannot_clear {
                    self.note_result(channel, error.as_deref())?;
                }
                match &receipt.claim {
                    Some(claim) => {
                        self.release(channel, claim, error.as_ref().map(|_| response))?
                    }
                    None if error.is_none() => self.revive(channel)?,
                    None => {}
                }
            }
        }
        Ok(ChannelTest { delivered: error.is_none(), error })
    }

    fn note_result(&self, channel: &Channel, error: Option<&str>) -> Result<()> {
        let sql = match error {
            Some(_) => "UPDATE channels SET error = ?, error_at = ? WHERE number = ?",
            None => "UPDATE channels SET error = ?, error_at = NULL, sent_at = ? WHERE number = ?",
        };
        self.execute(sql, params![error, self.now, channel.number])
    }

    /// Ends a claim: its rows go, or wait for another try. A webhook's are retried whatever the
    /// status, as a receiver that is being deployed can answer anything.
    fn release(&self, channel: &Channel, claim: &Claim, failure: Option<&Response>) -> Result<()> {
        let pace = self.settings.notify.pace;
        let rows = params![channel.number, claim.until, &claim.id];
        let (mut resume_at, mut failures) = (self.now, 0);
        match failure.filter(|response| claim.kind == Kind::Event || !response.is_refusal()) {
            None => self.execute(
                "DELETE FROM outbox WHERE channel = ? AND due_at = ? AND claim = ?",
                rows,
            )?,
            Some(response) => {
                failures = channel.failures + 1;
                resume_at = pace
                    .resume_at(failures, self.now)
                    .max(response.retry_at(self.now).unwrap_or(self.now));
                let attempts = self.first("SELECT min(attempts) FROM outbox WHERE channel = ? AND due_at = ? AND claim = ?", rows)?;
                let retry_at = pace.retry_at(attempts.map_or(1, |mut row| row.integer()), self.now);
                self.execute(
                    "UPDATE outbox SET claim = NULL, due_at = ? WHERE channel = ? AND due_at = ? AND claim = ?",
                    params![retry_at, channel.number, claim.until, &claim.id],
                )?;
            }
        }
        // A report that comes after its claim ran out must not free the attempt that followed.
        if channel.resume_at != claim.until {
            return Ok(());
        }
        self.execute(
            "UPDATE channels SET resume_at = ?, failures = ? WHERE number = ?",
            params![resume_at, failures, channel.number],
        )
    }

    /// A test has got through, so what has been failing need not sit out its backoff.
    fn revive(&self, channel: &Channel) -> Result<()> {
        let key = params![channel.number, self.now];
        let under_way =
            "SELECT 1 FROM outbox WHERE channel = ? AND due_at > ? AND claim IS NOT NULL LIMIT 1";
        if self.first(under_way, key)?.is_some() {
            return Ok(());
        }
        self.execute(
            "UPDATE outbox SET due_at = ?2 WHERE channel = ?1 AND due_at > ?2 AND attempts > 0",
            key,
        )?;
        self.execute("UPDATE channels SET resume_at = ?2, failures = 0 WHERE number = ?1", key)
    }
}
