//! Where a channel leads, checked and in the form in which it is stored.

use loopback_protocol::{ChannelRequest, ChannelType, Problem, PushKeys};
use serde::{Deserialize, Serialize};

use crate::{Endpoint, Result, webpush};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Target {
    WebPush { url: String, keys: PushKeys },
    Ntfy { url: String, topic: String, token: Option<String> },
    Webhook { url: String, hide_text: bool },
}

impl Target {
    /// The target, and the name that was given to it.
    pub fn check(request: ChannelRequest, allow_private: bool) -> Result<(Self, Option<String>)> {
        let endpoint = |field, url: &str| {
            Endpoint::parse(url, allow_private).map_err(|why| Problem::invalid(field, why))
        };
        let (target, name) = match request {
            ChannelRequest::WebPush { subscription, name } => {
                let url = endpoint("subscription.endpoint", &subscription.endpoint)?.url();
                webpush::Recipient::new(&subscription.keys)?;
                (Self::WebPush { url, keys: subscription.keys }, name)
            }
            ChannelRequest::Ntfy { url, topic, token, name } => {
                (ntfy(endpoint("url", &url)?, topic, token)?, name)
            }
            ChannelRequest::Webhook { url, hide_text, name } => {
                let (url, hide_text) = (endpoint("url", &url)?.url(), hide_text.unwrap_or(false));
                (Self::Webhook { url, hide_text }, name)
            }
        };
        Ok((target, name.filter(|name| !name.is_empty())))
    }

    pub const fn r#type(&self) -> ChannelType {
        match self {
            Self::WebPush { .. } => ChannelType::WebPush,
            Self::Ntfy { .. } => ChannelType::Ntfy,
            Self::Webhook { .. } => ChannelType::Webhook,
        }
    }

    /// Its whole address. Two channels with the same one would tell the same device twice.
    pub fn address(&self) -> String {
        match self {
            Self::WebPush { url, .. } | Self::Webhook { url, .. } => url.clone(),
            Self::Ntfy { url, topic, .. } => format!("{url}/{topic}"),
        }
    }

    /// The part of the address that is no secret.
    pub fn origin(&self) -> String {
        Endpoint::parse(&self.address(), true).map(|endpoint| endpoint.origin).unwrap_or_default()
    }
}

fn ntfy(server: Endpoint, topic: String, token: Option<String>) -> Result<Target> {
    if topic.is_empty() || !topic.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c)) {
        return Err(Problem::invalid("topic", "may hold only letters, digits, - and _"));
    }
    if server.path.contains('?') {
        return Err(Problem::invalid("url", "must be the ntfy server's address, with no query"));
    }
    let token = token.filter(|token| !token.is_empty()).map(|token| match token.split_once(' ') {
        Some((scheme, rest)) if scheme.eq_ignore_ascii_case("bearer") => rest.trim().to_owned(),
        _ => token,
    });
    if token.as_ref().is_some_and(|token| !token.chars().all(|c| c.is_ascii_graphic())) {
        return Err(Problem::invalid("token", "must be an ntfy access token, such as tk_…"));
    }
    // The address that ntfy's apps show, and people copy, ends with the topic.
    let path = server.path.trim_end_matches('/');
    let path = path.strip_suffix(&format!("/{topic}")).unwrap_or(path);
    Ok(Target::Ntfy { url: [server.origin.as_str(), path].concat(), topic, token })
}
