//! Publishing to an ntfy topic, as JSON so that no text travels in a header.

use loopback_protocol::{Alert, Route};
use serde_json::{Value, json};

use crate::Request;

pub struct Topic<'a> {
    pub server: &'a str,
    pub name: &'a str,
    pub token: Option<&'a str>,
}

impl Topic<'_> {
    /// `site` is the origin at which the phone reaches this server.
    pub fn publish(&self, alert: &Alert, site: &str) -> Request {
        let actions = alert.buttons.iter().map(|button| {
            json!({
                "action": "http",
                "label": literal(&button.label),
                "method": "POST",
                "url": format!("{site}{}", Route::PressButton.path()),
                "body": json!({ "token": button.token }).to_string(),
                "clear": true,
            })
        });
        let message = json!({
            "topic": self.name,
            "sequence_id": alert.tag,
            "title": literal(&alert.title),
            "message": alert.body,
            "click": alert.url,
            "priority": 4,
            "actions": actions.collect::<Value>(),
        });
        let request = Request::new("POST", format!("{}/", self.server), message.to_string());
        self.authorised(request.header("Content-Type", "application/json"))
    }

    /// Takes the notification with this tag off every subscriber's screen.
    pub fn clear(&self, tag: &str) -> Request {
        self.authorised(Request::new(
            "PUT",
            format!("{}/{}/{tag}/clear", self.server, self.name),
            "",
        ))
    }

    fn authorised(&self, request: Request) -> Request {
        match self.token {
            Some(token) => request.header("Authorization", format!("Bearer {token}")),
            None => request,
        }
    }
}

/// ntfy turns a title and the actions into headers of its own, and then decodes any `=?…?=` in them
/// (RFC 2047), which would let a label rewrite its button. A word joiner keeps it text.
fn literal(text: &str) -> String {
    text.replace("=?", "=\u{2060}?")
}
