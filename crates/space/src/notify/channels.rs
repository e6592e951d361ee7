//! Adding, listing and removing channels.

use loopback_domain::Error;
use loopback_notify::{Site, Target, webhook};
use loopback_protocol::{
    ADMIN, Actor, ChannelInfo, ChannelList, ChannelRequest, ChannelType, Code, NewChannel,
    NotifyPreferences, Problem, Timestamp,
    limits::{CHANNELS_MAX, CHANNELS_PER_ACTOR_MAX},
};

use crate::{Caller, Param, Result, Row, from_json, params, to_json, tx::Tx};

pub(super) struct Channel {
    pub number: i64,
    pub id: String,
    pub name: String,
    /// Absent if the row is damaged. The channel can then still be listed and removed.
    pub target: Option<Target>,
    pub r#type: ChannelType,
    pub key: Vec<u8>,
    pub site: Site,
    pub actor: Actor,
    /// Those of its person.
    pub preferences: NotifyPreferences,
    pub resume_at: Timestamp,
    pub failures: i64,
}

macro_rules! select_channels {
    ($rest:literal) => {
        concat!(
            "SELECT number, id, name, target, type, key, site, actor_id, actor_name, json, resume_at,
                    failures, created_at, sent_at, error, error_at
             FROM channels LEFT JOIN notify_preferences USING (actor_id) ",
            $rest
        )
    };
}
pub(super) use select_channels;

impl Tx<'_> {
    fn read_channel(&self, row: &mut Row) -> Channel {
        let current = |site: Site| match &self.settings.notify.public_url {
            Some(origin) => site.moved_to(origin),
            None => site,
        };
        Channel {
            number: row.integer(),
            id: row.text(),
            name: row.text(),
            target: from_json(&row.text()).ok(),
            r#type: ChannelType::named(&row.text()).unwrap_or(ChannelType::Webhook),
            key: hex::decode(row.text()).unwrap_or_default(),
            site: current(from_json(&row.text()).unwrap_or_default()),
            actor: Actor { id: row.text(), name: row.maybe_text() },
            preferences: row
                .maybe_text()
                .and_then(|json| from_json(&json).ok())
                .unwrap_or_default(),
            resume_at: row.time(),
            failures: row.integer(),
        }
    }

    pub(super) fn channels(&self, sql: &str, params: &[Param]) -> Result<Vec<Channel>> {
        Ok(self.query(sql, params)?.iter_mut().map(|row| self.read_channel(row)).collect())
    }

    /// To anyone but an admin, a webhook or another person's channel is as unknown as none.
    pub(super) fn channel_of(&self, caller: &Caller, id: &str) -> Result<Channel> {
        let own = select_channels!(
            "WHERE id = ?1 AND (?2 IS NULL OR actor_id = ?2 AND type != 'webhook')"
        );
        (self.channels(own, params![id, caller.confined_to(ADMIN)])?.pop())
            .ok_or_else(|| Problem::new(Code::NotFound, "There is no channel with that id."))
    }

    pub fn add_channel(
        &mut self,
        caller: &Caller,
        request: ChannelRequest,
        site: &Site,
    ) -> Result<NewChannel> {
        if matches!(request, ChannelRequest::Webhook { .. }) && !caller.levels.overlaps(ADMIN) {
            return Err(Error::Forbidden(ADMIN).into());
        }
        let (target, name) = Target::check(request, self.settings.notify.allow_private)?;
        let (r#type, json, site) = (target.r#type(), to_json(&target)?, &to_json(site)?);
        let name = name.unwrap_or_else(|| default_name(caller, r#type));
        if let Some(id) = self.make_way(caller, &target)? {
            self.execute(
                "UPDATE channels SET name = ?, target = ?, site = ?, token_id = ? WHERE id = ?",
                params![&name, &json, site, caller.token_id(), &id],
            )?;
            return Ok(NewChannel { id, r#type, secret: None });
        }
        let (id, key) = (self.new_id()?, self.platform.random()?);
        self.execute(
            "INSERT INTO channels (id, type, name, target, key, site, actor_id, actor_name, token_id, created_at)
             VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            params![
                &id,
                r#type.as_str(),
                &name,
                &json,
                &hex::encode(key),
                site,
                &caller.actor.id,
                &caller.actor.name,
                caller.token_id(),
                self.now,
            ],
        )?;
        self.meta.has_channels = true;
        let secret = (r#type == ChannelType::Webhook).then(|| webhook::secret(&key));
        Ok(NewChannel { id, r#type, secret })
    }

    /// The id of the caller's channel to the same device, which must not be told twice. Otherwise
    /// checks that there is room for a new one. A second webhook to one URL is how a secret rotates.
    fn make_way(&mut self, caller: &Caller, target: &Target) -> Result<Option<String>> {
        let (all, r#type, address) =
            (self.channels(select_channels!(""), params![])?, target.r#type(), target.address());
        let is_own = |channel: &Channel| channel.actor.id == caller.actor.id;
        for same in all.iter().filter(|channel| {
            channel.r#type == r#type
                && channel.target.as_ref().is_some_and(|to| to.address() == address)
        }) {
            match r#type {
                ChannelType::WebPush | ChannelType::Ntfy if is_own(same) => {
                    return Ok(Some(same.id.clone()));
                }
                // Someone else has signed in on that browser.
                ChannelType::WebPush => self.delete_channel(same.number)?,
                _ => {}
            }
        }
        let own = all.iter().filter(|channel| is_own(channel)).count();
        if own >= CHANNELS_PER_ACTOR_MAX || all.len() >= CHANNELS_MAX {
            let message = format!(
                "A person may have {CHANNELS_PER_ACTOR_MAX} channels, and a space {CHANNELS_MAX}. Remove one first."
            );
            return Err(Problem::new(Code::SpaceFull, message));
        }
        Ok(None)
    }

    pub fn list_channels(&self, caller: &Caller) -> Result<ChannelList> {
        let visible = select_channels!(
            "WHERE ?1 IS NULL OR actor_id = ?1 AND type != 'webhook' ORDER BY number"
        );
        let mut items = Vec::new();
        for mut row in self.query(visible, params![caller.confined_to(ADMIN)])? {
            let Channel { number, id, name, target, r#type, actor, .. } =
                self.read_channel(&mut row);
            // Whoever knows a topic can press its buttons, and so answer in its person's name.
            let in_full = r#type != ChannelType::WebPush && actor.id == caller.actor.id;
            let pending =
                self.first("SELECT count(*) FROM outbox WHERE channel = ?", params![number])?;
            items.push(ChannelInfo {
                id,
                r#type,
                name,
                url: target
                    .map(|to| if in_full { to.address() } else { to.origin() })
                    .unwrap_or_default(),
                actor,
                created_at: row.time(),
                last_sent_at: row.maybe_time(),
                last_error: row.maybe_text(),
                last_error_at: row.maybe_time(),
                pending: pending.map_or(0, |mut row| row.integer() as u32),
            });
        }
        Ok(ChannelList {
            items,
            preferences: self.preferences(caller)?,
            push_key: self.push_key()?.public,
        })
    }

    pub fn remove_channel(&mut self, caller: &Caller, id: &str) -> Result<()> {
        self.delete_channel(self.channel_of(caller, id)?.number)
    }

    /// A revoked token must not go on hearing of asks, or answering them by button.
    pub fn remove_channels_of_token(&mut self, token_id: &str) -> Result<()> {
        let added =
            self.query("SELECT number FROM channels WHERE token_id = ?", params![token_id])?;
        added.into_iter().try_for_each(|mut row| self.delete_channel(row.integer()))
    }

    /// Signing out ends a browser's own pushes, but not the topics and webhooks that were added from it.
    pub fn bequeath_channels(&self, token_id: &str) -> Result<()> {
        self.execute(
            "UPDATE channels SET token_id = (SELECT parent_id FROM tokens WHERE id = ?1)
             WHERE token_id = ?1 AND type != 'webpush'",
            params![token_id],
        )
    }

    pub fn erase_channels(&mut self) -> Result<()> {
        self.meta.has_channels = false;
        self.platform.script(
            "DELETE FROM channels; DELETE FROM outbox; DELETE FROM announced;
             DELETE FROM notify_preferences; DELETE FROM push_key",
        )
    }

    pub(super) fn delete_channel(&mut self, number: i64) -> Result<()> {
        self.execute("DELETE FROM channels WHERE number = ?", params![number])?;
        self.execute("DELETE FROM outbox WHERE channel = ?", params![number])?;
        self.execute("DELETE FROM announced WHERE channel = ?", params![number])?;
        self.meta.has_channels = self.first("SELECT 1 FROM channels LIMIT 1", params![])?.is_some();
        self.dues_changed = true;
        Ok(())
    }
}

fn default_name(caller: &Caller, r#type: ChannelType) -> String {
    match r#type {
        ChannelType::WebPush => caller.token.as_ref().map_or("Browser", |token| &token.name).into(),
        ChannelType::Ntfy => "ntfy".into(),
        ChannelType::Webhook => "Webhook".into(),
    }
}
