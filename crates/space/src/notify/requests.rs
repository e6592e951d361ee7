//! Making the request that carries a message over a channel.

use loopback_notify::{
    Endpoint, Request, Target, ntfy, webhook,
    webpush::{self, KeyPair, Recipient, Sender},
    wording,
};
use loopback_protocol::{
    Alert, ChannelType, Code, Problem, WebhookData, WebhookEvent, WebhookEventType,
};

use super::{Receipt, Sending, channels::Channel};
use crate::{Caller, Result, params, to_json, tx::Tx};

pub(super) enum Message {
    Alert(Alert),
    Clear { tag: String },
    Event { id: String, body: String },
}

pub(super) struct PushKey {
    secret: Vec<u8>,
    pub public: String,
}

impl Tx<'_> {
    /// A message to send at once, whatever the hour and whoever is looking.
    pub fn test_channel(&self, caller: &Caller, id: &str) -> Result<Sending> {
        let channel = self.channel_of(caller, id)?;
        let (id, url) = (self.new_id()?, channel.site.link(None));
        let message = if channel.r#type == ChannelType::Webhook {
            let data = WebhookData { space: self.meta.name.clone(), url, ask: None, entry: None };
            let event = WebhookEvent { r#type: WebhookEventType::Test, timestamp: self.now, data };
            Message::Event { id, body: to_json(&event)? }
        } else {
            Message::Alert(wording::test().into_alert(url, id))
        };
        let request = self.request(&channel, &message)?;
        Ok(Sending { request, receipt: Receipt { channel_id: channel.id, claim: None } })
    }

    pub(super) fn request(&self, channel: &Channel, message: &Message) -> Result<Request> {
        let damaged = || {
            Problem::new(
                Code::RequestInvalid,
                "This channel is damaged. Remove it and add it again.",
            )
        };
        let target = channel.target.as_ref().ok_or_else(damaged)?;
        // Checked again, since the operator may have stopped allowing private addresses.
        let endpoint = Endpoint::parse(&target.address(), self.settings.notify.allow_private)
            .map_err(|why| Problem::invalid("url", why))?;
        match (target, message) {
            (Target::WebPush { keys, .. }, Message::Alert(alert)) => {
                let sender = Sender {
                    identity: KeyPair::new(&self.push_key()?.secret)?,
                    site: &channel.site.origin,
                    fresh_key: KeyPair::new(&self.platform.random()?)?,
                    salt: self.platform.random()?.first_chunk().copied().unwrap_or_default(),
                };
                webpush::request(&endpoint, &Recipient::new(keys)?, &sender, alert, self.now)
            }
            (Target::Ntfy { url, topic, token }, _) => {
                let topic = ntfy::Topic { server: url, name: topic, token: token.as_deref() };
                match message {
                    Message::Alert(alert) => Ok(topic.publish(alert, &channel.site.origin)),
                    Message::Clear { tag } => Ok(topic.clear(tag)),
                    Message::Event { .. } => Err(damaged()),
                }
            }
            (Target::Webhook { url, .. }, Message::Event { id, body }) => {
                webhook::request(url, &channel.key, id, body, self.now)
            }
            _ => Err(damaged()),
        }
    }

    /// Made at first use. It never changes, since every subscription is tied to it.
    pub(super) fn push_key(&self) -> Result<PushKey> {
        if let Some(mut row) = self.first("SELECT secret, public FROM push_key", params![])? {
            return Ok(PushKey {
                secret: hex::decode(row.text()).unwrap_or_default(),
                public: row.text(),
            });
        }
        let secret = self.platform.random()?.to_vec();
        let public = KeyPair::new(&secret)?.public_key();
        self.execute(
            "INSERT INTO push_key VALUES (?, ?)",
            params![&hex::encode(&secret), &public],
        )?;
        Ok(PushKey { secret, public })
    }
}
