//! Where a client may have the browser sent, read by the same URL parser as a browser's.

use web_sys::Url;

use crate::http::guard::is_loopback;

pub struct Redirect(Url);

impl Redirect {
    /// `None` unless it is `https`, or `http` on loopback, with no credentials or fragment.
    pub fn parse(uri: &str) -> Option<Self> {
        let redirect = Self(Url::new(uri).ok().filter(|_| !uri.contains('#'))?);
        let Self(url) = &redirect;
        let is_safe =
            url.protocol() == "https:" || url.protocol() == "http:" && redirect.is_local();
        (is_safe && url.username().is_empty() && url.password().is_empty()).then_some(redirect)
    }

    pub fn host(&self) -> String {
        self.0.host()
    }

    pub fn is_local(&self) -> bool {
        is_loopback(self.0.hostname().trim_matches(['[', ']']))
    }
}

/// Exactly, but for the port on loopback, which a native client picks afresh each time (RFC 8252).
pub fn matches(registered: &str, requested: &str) -> bool {
    let without_port = |uri| {
        let Redirect(url) = Redirect::parse(uri).filter(Redirect::is_local)?;
        url.set_port("");
        Some(url.href())
    };
    registered == requested
        || without_port(registered).is_some_and(|own| Some(own) == without_port(requested))
}

/// The address that gives a client `answer`, with its `state` and who is answering (RFC 9207).
pub fn answering(uri: &str, answer: &[(&str, &str)], state: Option<&str>, issuer: &str) -> String {
    let query = form_urlencoded::Serializer::new(String::new())
        .extend_pairs(answer)
        .extend_pairs(state.map(|state| ("state", state)))
        .append_pair("iss", issuer)
        .finish();
    // As it was checked: spaces and controls at its end count for nothing only while they are at the end.
    let uri = Url::new(uri).map_or_else(|_| uri.into(), |url| url.href());
    format!("{uri}{}{query}", if uri.contains('?') { '&' } else { '?' })
}
