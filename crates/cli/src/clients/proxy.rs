//! A client that connects directly obeys the proxy variables, even for a server on this machine.

use ureq::Proxy;
use ureq::http::Uri;

use crate::home::setting;

const VARIABLES: [&str; 4] = ["HTTP_PROXY", "http_proxy", "ALL_PROXY", "all_proxy"];

/// What is wrong, if a request to `url` would show its token to a proxy.
pub fn exposure(url: &str) -> Option<String> {
    let uri = url.parse::<Uri>().ok().filter(|uri| uri.scheme_str() == Some("http"))?;
    let variable = VARIABLES.into_iter().find(|name| setting(name).is_some())?;
    let is_exempt = Proxy::try_from_env().is_some_and(|proxy| proxy.is_no_proxy(&uri));
    let host = uri.host().filter(|_| !is_exempt)?;
    Some(format!(
        "{variable} is set, so the client would send its token to that proxy unencrypted; add {host} to NO_PROXY, or use the bridge"
    ))
}
