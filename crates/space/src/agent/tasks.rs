//! Tasks: waits that the client polls. A task is an ask and a turn, so most need no row.

use loopback_domain::{AskRecord, Delivery, Error, Item, entry_at, poll_interval_ms, results};
use loopback_protocol::{Timestamp, limits::SECOND_MS};

use crate::{Caller, Result, TaskPhase, TaskState, params, store::threads::Loaded, tx::Tx};

/// How long past its next poll a task still counts as followed.
const FOLLOW_SLACK_MS: i64 = 10 * SECOND_MS;

impl Tx<'_> {
    pub fn poll_task(
        &mut self,
        caller: &Caller,
        id: &str,
        turn: u32,
        poll_ms: [u32; 3],
    ) -> Result<TaskState> {
        let (mut ask, created_at) = self.task(caller, id, turn)?;
        let poll_ms = poll_interval_ms(self.now.since(created_at), poll_ms);
        let row = self.first(
            "SELECT cancelled_at, redelivered FROM tasks WHERE ask = ? AND turn = ?",
            params![ask.record.number, turn],
        )?;
        let (cancelled_at, redelivered) =
            row.map_or((None, None), |mut row| (row.maybe_time(), row.maybe_integer()));

        let first_result = results(&ask.record, &ask.thread, turn).next();
        let (phase, updated_at) = match (first_result, cancelled_at) {
            (Some((item, delivery)), _) => {
                let mut report = self.report(&ask, item)?;
                // Polling again is the same call, so it gets the same result.
                report.redelivered =
                    redelivered.map_or(delivery != Delivery::Fresh, |flag| flag != 0);
                if redelivered.is_none() {
                    self.execute(
                        "INSERT OR REPLACE INTO tasks VALUES (?, ?, ?, ?)",
                        params![ask.record.number, turn, cancelled_at, report.redelivered],
                    )?;
                    self.confirm(&mut ask.record, item)?;
                }
                let at = match item {
                    Item::Reply(turn) => {
                        entry_at(&ask.thread, turn).map(|record| record.entry.at())
                    }
                    Item::Close => ask.record.head.closed_at,
                };
                (TaskPhase::Completed(report), at.unwrap_or(created_at))
            }
            (None, Some(at)) => (TaskPhase::Cancelled, at),
            (None, None) => {
                self.keep_following(&mut ask.record, i64::from(poll_ms) + FOLLOW_SLACK_MS)?;
                (TaskPhase::Working, created_at)
            }
        };
        Ok(TaskState { space: self.meta.name.clone(), created_at, updated_at, poll_ms, phase })
    }

    pub fn cancel_task(&mut self, caller: &Caller, id: &str, turn: u32) -> Result<()> {
        let (mut ask, _) = self.task(caller, id, turn)?;
        if results(&ask.record, &ask.thread, turn).next().is_some() {
            return Ok(());
        }
        self.execute(
            "INSERT OR IGNORE INTO tasks (ask, turn, cancelled_at) VALUES (?, ?, ?)",
            params![ask.record.number, turn, self.now],
        )?;
        self.follow_until(&mut ask.record, None)
    }

    /// A new call was given this task: an earlier call's cancellation or completion is not its own.
    pub(super) fn restart_task(&self, ask: &AskRecord, turn: u32) -> Result<()> {
        self.execute("DELETE FROM tasks WHERE ask = ? AND turn = ?", params![ask.number, turn])
    }

    /// Starts, extends or ends the time for which polls make this ask count as waited on.
    pub fn follow_until(&mut self, ask: &mut AskRecord, until: Option<Timestamp>) -> Result<()> {
        let was = self.is_waiting(ask);
        self.set_followed(ask, until)?;
        let (id, record) = (ask.head.id.clone(), Some(ask.clone()));
        self.news.push(crate::inbox::broadcast::News::Waiting { was, id, record });
        Ok(())
    }

    fn keep_following(&mut self, ask: &mut AskRecord, span_ms: i64) -> Result<()> {
        self.refresh_stamp(ask)?;
        if ask.followed_until.is_some_and(|until| until.since(self.now) >= span_ms / 2) {
            return Ok(());
        }
        self.follow_until(ask, Some(self.now.plus(span_ms)))
    }

    /// The task's ask, and the time of its turn.
    fn task(&self, caller: &Caller, id: &str, turn: u32) -> Result<(Loaded, Timestamp)> {
        let ask = self.load(self.own_record(caller, id)?)?;
        let at = match turn {
            0 => Some(ask.record.head.created_at),
            _ => entry_at(&ask.thread, turn)
                .and_then(|record| record.entry.agent())
                .map(|entry| entry.at),
        };
        Ok((ask, at.ok_or_else(|| Error::AskNotFound(format!("{id}:{turn}")))?))
    }
}
