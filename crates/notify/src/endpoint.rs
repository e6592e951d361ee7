//! Which addresses a space may be told to call.
//!
//! Only plain spellings of a host pass, so the runtime's URL parser cannot read one differently. A
//! public name that resolves to a private address is stopped later, by the runtime's network rules.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use http::Uri;

const PRIVATE_SUFFIXES: [&str; 6] =
    [".localhost", ".local", ".localdomain", ".internal", ".lan", ".home.arpa"];
const SETTING: &str = "unless the server has LOOPBACK_ALLOW_PRIVATE_ENDPOINTS=true";

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Endpoint {
    /// In lower case, and without a default port.
    pub origin: String,
    /// The path and the query.
    pub path: String,
}

impl Endpoint {
    /// The error completes a sentence that starts with the field's name.
    pub fn parse(url: &str, allow_private: bool) -> Result<Self, String> {
        let malformed = "must be a whole URL in ASCII, such as https://example.com/path";
        let uri: Uri = url.trim().parse().map_err(|_| malformed)?;
        let (scheme, authority) = uri.scheme_str().zip(uri.authority()).ok_or(malformed)?;
        let default_port = match scheme {
            "https" => 443,
            "http" if allow_private => 80,
            "http" => return Err(format!("must start with https://, {SETTING}")),
            _ => return Err("must start with https://".into()),
        };
        if authority.as_str().contains('@') {
            return Err("must not hold a user name or password".into());
        }
        let host = authority.host().to_ascii_lowercase();
        let port = match authority.port_u16() {
            None if authority.as_str().len() == host.len() => default_port,
            Some(port @ 1..) => port,
            _ => return Err("must have a port from 1 to 65535".into()),
        };
        if !is_public(&host).ok_or("must have a host name or a plainly written IP address")?
            && !allow_private
        {
            return Err(format!("must not be a private or loopback address, {SETTING}"));
        }
        let port = if port == default_port { String::new() } else { format!(":{port}") };
        let query = uri.query().map(|query| format!("?{query}")).unwrap_or_default();
        Ok(Self { origin: format!("{scheme}://{host}{port}"), path: [uri.path(), &query].concat() })
    }

    pub fn url(&self) -> String {
        [self.origin.as_str(), &self.path].concat()
    }
}

/// `None` if it is neither a name nor an address in its usual spelling.
fn is_public(host: &str) -> Option<bool> {
    match host.trim_start_matches('[').trim_end_matches(']').parse() {
        Ok(IpAddr::V4(address)) => return Some(is_public_v4(address)),
        Ok(IpAddr::V6(address)) => return Some(is_public_v6(address)),
        Err(_) => {}
    }
    let name = host.strip_suffix('.').unwrap_or(host);
    let is_label = |label: &str| {
        !label.is_empty() && label.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c))
    };
    // To a URL parser, a host that ends in a number is an address: 127.1, 0x7f000001, 2130706433.
    let ends_in_word = name.rsplit('.').next()?.starts_with(|c: char| c.is_ascii_alphabetic());
    (ends_in_word && name.split('.').all(is_label))
        .then(|| name.contains('.') && !PRIVATE_SUFFIXES.iter().any(|end| name.ends_with(end)))
}

fn is_public_v4(address: Ipv4Addr) -> bool {
    // "This network", carrier NAT, protocol assignments, benchmarks, and multicast upwards.
    let reserved = matches!(
        address.octets(),
        [0 | 224.., ..] | [100, 64..128, ..] | [192, 0, 0, _] | [198, 18 | 19, ..]
    );
    !(reserved
        || address.is_loopback()
        || address.is_private()
        || address.is_link_local()
        || address.is_documentation())
}

/// Global unicast, less the ranges that are reserved or wrap an IPv4 address.
fn is_public_v6(address: Ipv6Addr) -> bool {
    let [first, second, ..] = address.segments();
    (0x2000..0x3fff).contains(&first)
        && !matches!((first, second), (0x2001, ..0x200 | 0xdb8) | (0x2002, _))
}
