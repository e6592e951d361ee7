//! Everything that happens at a time. Due times live in tables and fold into the one alarm, so an
//! idle space sets none.

use loopback_protocol::{ClosedReason, Timestamp, limits::MINUTE_MS};

use crate::{Result, params, store::asks::select_asks, tx::Tx};

impl Tx<'_> {
    pub fn run_due(&mut self) -> Result<()> {
        self.dues_changed = true;
        if self.next_due()?.is_none_or(|at| at > self.now) {
            return Ok(());
        }
        let expired = select_asks!("expires_at <= ? AND closed_at IS NULL ORDER BY expires_at");
        for record in self.records(expired, params![self.now])? {
            self.close(&mut self.load(record)?, ClosedReason::Expired, None)?;
        }
        for mut record in self.records(select_asks!("followed_until <= ?"), params![self.now])? {
            self.follow_until(&mut record, None)?;
        }
        self.expire_feeds()?;
        self.sweep_uploads()?;
        self.apply_retention()
    }

    pub fn next_due(&self) -> Result<Option<Timestamp>> {
        let row = self.first(
            "SELECT
               (SELECT min(closed_at) FROM asks WHERE closed_at IS NOT NULL AND revision <= 2),
               (SELECT min(expires_at) FROM asks INDEXED BY asks_by_expiry
                WHERE expires_at IS NOT NULL AND closed_at IS NULL AND revision <= 2),
               (SELECT min(followed_until) FROM asks WHERE followed_until IS NOT NULL AND revision <= 2),
               (SELECT min(sweep_at) FROM uploads WHERE sweep_at IS NOT NULL),
               (SELECT min(due_at) FROM trash),
               (SELECT min(max(resume_at, (SELECT min(due_at) FROM outbox WHERE channel = channels.number)))
                FROM channels),
               socket_due
             FROM space",
            params![],
        )?;
        let Some(mut row) = row else { return Ok(None) };
        // Each deletion makes every inbox reload, so they are gathered for up to an hour.
        let gathered = |kept_ms: i64| kept_ms + (kept_ms / 24).min(60 * MINUTE_MS);
        let retention = row
            .maybe_time()
            .zip(self.settings.retention_ms)
            .map(|(at, kept)| at.plus(gathered(kept)));
        Ok((0..6).filter_map(|_| row.maybe_time()).chain(retention).min())
    }
}
