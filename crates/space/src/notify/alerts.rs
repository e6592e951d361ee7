//! Turning the asks that a channel has yet to announce into one notification, or holding them.

use loopback_notify::{
    manners::{Backlog, Verdict},
    quiet_until,
    wording::{self, PROJECTS_NAMED, Share, Turn},
};
use loopback_protocol::{Alert, READ, limits::MINUTE_MS};

use super::{Claim, channels::Channel};
use crate::{Result, params, store::asks::select_asks, tx::Tx};

/// A tab in use says so every 30 s. One that stops, like a laptop with its lid shut, is not in use.
const ACTIVE_MS: i64 = MINUTE_MS;

impl Tx<'_> {
    /// Claims the channel's alerts if it is time for them. `summary_tag` is for several together.
    pub(super) fn claim_alerts(
        &self,
        channel: &Channel,
        claim: &Claim,
        summary_tag: String,
    ) -> Result<Option<Alert>> {
        let cutoff = match self.settings.notify.pace.judge(self.backlog(channel)?, self.now) {
            Verdict::Announce(cutoff) => cutoff,
            Verdict::HoldUntil(at) => {
                self.execute(
                    "UPDATE outbox SET due_at = ?, claim = NULL WHERE channel = ? AND due_at <= ? AND kind = 'alert'",
                    params![at, channel.number, self.now],
                )?;
                return Ok(None);
            }
        };
        let mut asks = self.query(
            "UPDATE outbox SET claim = ?, due_at = ?, attempts = attempts + 1
             WHERE channel = ? AND kind = 'alert' AND created_at <= ? RETURNING ask",
            params![&claim.id, claim.until, channel.number, cutoff],
        )?;
        let single = match asks.as_mut_slice() {
            [only] => self.alert_of_one(channel, only.integer())?,
            _ => None,
        };
        let alert = match single {
            Some(alert) => alert,
            None => self.alert_of_many(channel, claim, asks.len(), summary_tag)?,
        };
        // Noted before it is sent, so that an answer which overtakes it still takes it down.
        self.execute(
            "INSERT OR REPLACE INTO announced SELECT channel, ask, ?, ? FROM outbox WHERE channel = ? AND claim = ?",
            params![&alert.tag, self.now, channel.number, &claim.id],
        )?;
        Ok(Some(alert))
    }

    fn backlog(&self, channel: &Channel) -> Result<Backlog> {
        // A retry is not a second notification, so it need not keep its distance from the first.
        let row = self.first(
            "SELECT min(created_at), max(created_at),
                    iif(max(attempts), NULL, (SELECT max(at) FROM announced WHERE channel = ?1))
             FROM outbox WHERE channel = ?1 AND kind = 'alert'",
            params![channel.number],
        )?;
        let mut row = row.unwrap_or_else(|| Vec::new().into());
        let quiet_hours = channel.preferences.quiet_hours.as_ref();
        Ok(Backlog {
            oldest: row.time(),
            newest: row.time(),
            last_shown: row.maybe_time(),
            person_is_active: self.is_active(&channel.actor.id),
            quiet_until: quiet_hours
                .and_then(|hours| quiet_until(hours, self.settings.notify.zone_offset, self.now)),
        })
    }

    /// Only a tab's own word counts. A connection alone may be an agent's, or a hidden tab's.
    fn is_active(&self, actor_id: &str) -> bool {
        self.feeds().any(|(_, feed)| {
            feed.active
                && feed.caller.actor.id == actor_id
                && feed.caller.levels.overlaps(READ)
                && feed.active_at.is_some_and(|at| self.now.since(at) < ACTIVE_MS)
        })
    }

    fn alert_of_one(&self, channel: &Channel, number: i64) -> Result<Option<Alert>> {
        let Some(record) = self.records(select_asks!("number = ?"), params![number])?.pop() else {
            return Ok(None);
        };
        let ask = self.load(record)?;
        let head = &ask.record.head;
        let turn = Turn {
            project: head.project.as_deref(),
            agent: head.agent.as_deref(),
            prompt: &ask.prompt,
            answer: ask.thread.last().and_then(|last| Some(last.entry.agent()?.answer.as_str())),
        };
        let words = wording::one_ask(&turn, channel.preferences.hide_text);
        let buttons = self.buttons(channel, &ask.record, &words.choices)?;
        let url = channel.site.link(Some(&head.id));
        Ok(Some(Alert {
            buttons,
            ..words.into_alert(url, format!("{}_{}", head.id, ask.record.turn))
        }))
    }

    fn alert_of_many(
        &self,
        channel: &Channel,
        claim: &Claim,
        asks: usize,
        tag: String,
    ) -> Result<Alert> {
        // Beside min(), SQLite takes the title from the row that has the minimum.
        let shares = self.query(
            "SELECT project, count(*), title, min(asks.number) FROM outbox JOIN asks ON asks.number = ask
             WHERE channel = ? AND claim = ? GROUP BY project ORDER BY 2 DESC, 4 LIMIT ?",
            params![channel.number, &claim.id, PROJECTS_NAMED],
        )?;
        let shares: Vec<_> = (shares.into_iter())
            .map(|mut row| Share {
                project: row.maybe_text(),
                asks: row.integer(),
                title: row.text(),
            })
            .collect();
        let words = wording::many_asks(asks as i64, &shares, channel.preferences.hide_text);
        Ok(words.into_alert(channel.site.link(None), tag))
    }
}
