//! What a change to an ask leaves in the outbox.

use loopback_domain::AskRecord;
use loopback_notify::Target;
use loopback_protocol::{
    ChannelType, HumanEntry, Status, Timestamp, WebhookData, WebhookEvent, WebhookEventType,
    limits::OUTBOX_EVENTS_MAX,
};

use super::{
    Kind,
    channels::{Channel, select_channels},
};
use crate::{Result, params, store::threads::Loaded, to_json, tx::Tx};

impl Tx<'_> {
    pub fn notify_opened(&mut self, ask: &AskRecord) -> Result<()> {
        for channel in self.listening()? {
            match channel.r#type {
                ChannelType::Webhook => {
                    self.enqueue_event(&channel, WebhookEventType::Opened, ask, None)?
                }
                _ => self.enqueue_alert(&channel, ask)?,
            }
        }
        Ok(())
    }

    /// For a reply, an agent's answer or a close.
    pub fn notify_changed(&mut self, Loaded { record: ask, thread, .. }: &Loaded) -> Result<()> {
        let reply = thread.last().and_then(|last| last.entry.human());
        for channel in self.listening()? {
            if channel.r#type != ChannelType::Webhook {
                self.retract(&channel, ask)?;
                self.enqueue_alert(&channel, ask)?;
                continue;
            }
            if reply.is_some() && ask.head.closed_reason.is_none() {
                self.enqueue_event(&channel, WebhookEventType::Replied, ask, reply)?;
            }
            if ask.is_closed() {
                self.enqueue_event(&channel, WebhookEventType::Closed, ask, None)?;
            }
        }
        Ok(())
    }

    fn listening(&self) -> Result<Vec<Channel>> {
        if self.meta.has_channels {
            self.channels(select_channels!(""), params![])
        } else {
            Ok(Vec::new())
        }
    }

    fn enqueue_alert(&mut self, channel: &Channel, ask: &AskRecord) -> Result<()> {
        let is_wanted = channel.preferences.all_asks || ask.raiser_id() == Some(&channel.actor.id);
        if is_wanted && ask.head.status == Status::AwaitingHuman {
            let due_at = self.settings.notify.pace.first_look(self.now);
            self.enqueue(channel, Kind::Alert, Some(ask.number), None, due_at)?;
        }
        Ok(())
    }

    /// Drops the ask's alert if it is unsent, and takes down a notification that has nothing left
    /// to announce. Web Push cannot: Safari ends a subscription whose push shows nothing.
    fn retract(&mut self, channel: &Channel, ask: &AskRecord) -> Result<()> {
        let key = params![channel.number, ask.number];
        let unsent = self.first(
            "DELETE FROM outbox INDEXED BY outbox_by_ask WHERE channel = ? AND ask = ? RETURNING number",
            key,
        )?;
        self.dues_changed |= unsent.is_some();
        let shown = self
            .first("DELETE FROM announced WHERE channel = ? AND ask = ? RETURNING tag, at", key)?;
        let Some(mut shown) = shown.filter(|_| channel.r#type == ChannelType::Ntfy) else {
            return Ok(());
        };
        let (tag, at) = (shown.text(), shown.time());
        let others = "SELECT 1 FROM announced WHERE channel = ? AND at = ? AND tag = ? LIMIT 1";
        if self.first(others, params![channel.number, at, &tag])?.is_none() {
            self.enqueue(channel, Kind::Clear, None, Some(&tag), self.now)?;
        }
        Ok(())
    }

    fn enqueue_event(
        &mut self,
        channel: &Channel,
        r#type: WebhookEventType,
        ask: &AskRecord,
        reply: Option<&HumanEntry>,
    ) -> Result<()> {
        let (mut summary, mut entry) = (ask.summary(), reply.cloned());
        if matches!(channel.target, Some(Target::Webhook { hide_text: true, .. })) {
            (summary.title, summary.agent, entry) = (String::new(), None, None);
        }
        let data = WebhookData {
            space: self.meta.name.clone(),
            url: channel.site.link(Some(&ask.head.id)),
            ask: Some(summary),
            entry,
        };
        let body = to_json(&WebhookEvent { r#type, timestamp: self.now, data })?;
        let number = self.enqueue(channel, Kind::Event, None, Some(&body), self.now)?;
        if number > OUTBOX_EVENTS_MAX {
            self.execute(
                "DELETE FROM outbox WHERE channel = ? AND number <= ?",
                params![channel.number, number - OUTBOX_EVENTS_MAX],
            )?;
        }
        Ok(())
    }

    /// Gives the row's place in the channel's queue.
    fn enqueue(
        &mut self,
        channel: &Channel,
        kind: Kind,
        ask: Option<i64>,
        body: Option<&str>,
        due_at: Timestamp,
    ) -> Result<i64> {
        self.dues_changed = true;
        let inserted = self.first(
            "INSERT INTO outbox (channel, id, kind, ask, body, created_at, due_at, number)
             VALUES (?1, ?, ?, ?, ?, ?, ?, 1 + coalesce((SELECT max(number) FROM outbox WHERE channel = ?1), 0))
             RETURNING number",
            params![channel.number, &self.new_id()?, kind.as_str(), ask, body, self.now, due_at],
        )?;
        Ok(inserted.map_or(0, |mut row| row.integer()))
    }
}
