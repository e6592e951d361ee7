//! A blocking client for one server.

mod blobs;
mod transport;

use std::fmt;
use std::io::{self, ErrorKind};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use anyhow::{Context, Result};
use loopback_protocol::{AGENT_KEY_HEADER, Code, Health, Problem};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use ureq::http::{Method, Request, Response, request};
use ureq::tls::{RootCerts, TlsConfig};
use ureq::{Agent, AsSendBody, Body};

pub use blobs::{BlobBatches, ShownBy};
pub use transport::Cancellation;
use transport::{LONGEST_SILENCE, WaitLimits};

/// Each connection has two, and every bridge keeps some connections. It must hold a response's headers.
const BUFFER_BYTES: usize = 32 * 1024;
const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
const SHORT_TIMEOUT: Duration = Duration::from_secs(8);

/// A command talks to one server.
static HAS_BEEN_ANSWERED: AtomicBool = AtomicBool::new(false);

#[derive(Clone)]
pub struct Api {
    pub origin: String,
    token: String,
    /// Sent as `Loopback-Wait`.
    wait_seconds: Option<u32>,
    agent_key: Option<String>,
    agent: Agent,
}

/// The server answered, and said no.
#[derive(Debug, Deserialize)]
pub struct Refusal {
    #[serde(skip)]
    pub status: u16,
    pub code: String,
    pub message: String,
}

/// No whole answer came. The same request may work later.
#[derive(Debug)]
pub struct Unreachable(pub String);

impl Api {
    pub fn new(origin: &str, token: &str) -> Self {
        let tls = TlsConfig::builder()
            .unversioned_rustls_crypto_provider(crypto_provider())
            .root_certs(RootCerts::PlatformVerifier)
            .build();
        let mut config = Agent::config_builder()
            .user_agent(concat!("loopback/", env!("CARGO_PKG_VERSION")))
            .http_status_as_error(false)
            .max_redirects(0)
            .tls_config(tls)
            .input_buffer_size(BUFFER_BYTES)
            .output_buffer_size(BUFFER_BYTES)
            .timeout_connect(Some(CONNECT_TIMEOUT));
        // A proxy would see the token of any request that is not encrypted.
        if !origin.starts_with("https:") {
            config = config.proxy(None);
        }
        Self {
            origin: origin.to_owned(),
            token: token.to_owned(),
            wait_seconds: None,
            agent_key: None,
            agent: transport::agent(
                config.build(),
                WaitLimits {
                    cancellation: Cancellation::default(),
                    longest_silence: LONGEST_SILENCE,
                },
            ),
        }
    }

    pub fn with_token(&self, token: &str) -> Self {
        Self { token: token.to_owned(), ..self.clone() }
    }

    pub fn with_agent_key(self, agent_key: Option<String>) -> Self {
        Self { agent_key, ..self }
    }

    pub fn with_wait_seconds(&self, wait_seconds: Option<u32>) -> Self {
        Self { wait_seconds, ..self.clone() }
    }

    /// Whether the environment names a proxy for this server.
    pub fn is_proxied(&self) -> bool {
        let proxy = self.agent.config().proxy();
        proxy.is_some_and(|proxy| !self.origin.parse().is_ok_and(|uri| proxy.is_no_proxy(&uri)))
    }

    /// A client whose requests end as soon as `cancellation` is cancelled.
    pub fn with_cancellation(&self, cancellation: &Cancellation) -> Self {
        self.with_limits(WaitLimits {
            cancellation: cancellation.clone(),
            longest_silence: LONGEST_SILENCE,
        })
    }

    /// A client for requests that never wait, which soon gives up on a server that says nothing.
    pub fn with_short_timeout(&self) -> Self {
        self.with_limits(WaitLimits {
            cancellation: Cancellation::default(),
            longest_silence: SHORT_TIMEOUT,
        })
    }

    fn with_limits(&self, limits: WaitLimits) -> Self {
        Self { agent: transport::agent(self.agent.config().clone(), limits), ..self.clone() }
    }

    pub fn health(&self) -> Result<Health> {
        self.json(self.with_short_timeout().send(self.at_root(Method::GET, "/healthz"), ())?)
    }

    pub fn get<T: DeserializeOwned>(&self, path: &str) -> Result<T> {
        self.json(self.send(self.route(Method::GET, path), ())?)
    }

    /// `None` from a server that is older than the route, or that keeps it from this token.
    pub fn get_if_offered<T: DeserializeOwned>(&self, path: &str) -> Result<Option<T>> {
        match self.get(path) {
            Err(error) if matches!(refusal_status(&error), Some(403..=405)) => Ok(None),
            outcome => outcome.map(Some),
        }
    }

    pub fn post<T: DeserializeOwned>(&self, path: &str, body: &Value) -> Result<T> {
        self.send_json(Method::POST, path, body)
    }

    pub fn send_json<T: DeserializeOwned>(
        &self,
        method: Method,
        path: &str,
        body: &Value,
    ) -> Result<T> {
        let request = self.route(method, path).header("Content-Type", "application/json");
        self.json(self.send(request, body.to_string())?)
    }

    pub fn delete(&self, path: &str) -> Result<()> {
        self.send(self.route(Method::DELETE, path), ()).map(drop)
    }

    /// A request for `path` under `/api/v1`.
    pub fn route(&self, method: Method, path: &str) -> request::Builder {
        self.at_root(method, &format!("/api/v1{path}"))
    }

    pub fn at_root(&self, method: Method, path: &str) -> request::Builder {
        let request = Request::builder().method(method).uri(format!("{}{path}", self.origin));
        let request = self
            .wait_seconds
            .into_iter()
            .fold(request, |request, seconds| request.header("Loopback-Wait", seconds));
        let request = self
            .agent_key
            .iter()
            .fold(request, |request, key| request.header(AGENT_KEY_HEADER, key));
        request.header("Authorization", format!("Bearer {}", self.token))
    }

    /// Sends a request; any status but a success is an error.
    pub fn send(&self, request: request::Builder, body: impl AsSendBody) -> Result<Response<Body>> {
        let response = self.exchange(request, body)?;
        if response.status().is_success() { Ok(response) } else { Err(self.failure(response)) }
    }

    /// Sends a request, leaving the status to the caller.
    pub fn exchange(
        &self,
        request: request::Builder,
        body: impl AsSendBody,
    ) -> Result<Response<Body>> {
        let request =
            request.body(body).context("the server's address or the token is malformed")?;
        let response = self.agent.run(request).map_err(|error| self.unreachable(error))?;
        HAS_BEEN_ANSWERED.fetch_or(response.status().is_success(), Ordering::Relaxed);
        Ok(response)
    }

    pub fn unreachable(&self, cause: impl fmt::Display) -> anyhow::Error {
        Unreachable(format!("no answer from {}: {cause}", self.origin)).into()
    }

    pub fn json<T: DeserializeOwned>(&self, mut response: Response<Body>) -> Result<T> {
        let bytes = response.body_mut().read_to_vec().map_err(|error| self.unreachable(error))?;
        serde_json::from_slice(&bytes).map_err(|error| match error.is_eof() {
            true => self.unreachable("the response was cut short"),
            false => anyhow::anyhow!("{} did not answer as Loopback does: {error}", self.origin),
        })
    }

    pub fn failure(&self, mut response: Response<Body>) -> anyhow::Error {
        let status = response.status();
        let body = response.body_mut().read_to_vec().unwrap_or_default();
        match serde_json::from_slice::<Refusal>(&body) {
            Ok(refusal) => Refusal { status: status.as_u16(), ..refusal }.into(),
            // A proxy in front of a server that is restarting.
            Err(_) if status.is_server_error() => self.unreachable(status),
            Err(_) => anyhow::anyhow!("{} did not answer as Loopback does: {status}", self.origin),
        }
    }
}

#[expect(deprecated, reason = "the other provider adds minutes of C to every install from source")]
pub fn crypto_provider() -> Arc<rustls::crypto::CryptoProvider> {
    Arc::new(rustls::crypto::ring::default_provider())
}

/// The status with which the server refused, if that is what `error` is.
pub fn refusal_status(error: &anyhow::Error) -> Option<u16> {
    error.downcast_ref::<Refusal>().map(|refusal| refusal.status)
}

/// For a route that never answers 404 or 405 where the server has it.
pub fn too_old_for(feature: &str) -> impl Fn(anyhow::Error) -> anyhow::Error {
    move |error| match refusal_status(&error) {
        Some(404 | 405) => anyhow::anyhow!("this Loopback server is too old for {feature}"),
        _ => error,
    }
}

/// Whether any request of this process has succeeded, which shows that the server's address is right.
pub fn has_been_answered() -> bool {
    HAS_BEEN_ANSWERED.load(Ordering::Relaxed)
}

/// The server's refusal, if that is what `error` is. A code of a later release counts as a plain one.
pub fn as_problem(error: &anyhow::Error) -> Option<Problem> {
    let refusal = error.downcast_ref::<Refusal>()?;
    Some(Problem::new(Code::named(&refusal.code).unwrap_or(Code::RequestInvalid), &refusal.message))
}

/// Whether `error` is the server's refusal with this code.
pub fn is_refusal(error: &anyhow::Error, code: Code) -> bool {
    error.downcast_ref::<Refusal>().is_some_and(|refusal| refusal.code == code.as_str())
}

/// Whether `error` is that of a plain socket whose time ran out.
pub fn is_timeout(error: &anyhow::Error) -> bool {
    let kind = error.downcast_ref::<io::Error>().map(io::Error::kind);
    matches!(kind, Some(ErrorKind::WouldBlock | ErrorKind::TimedOut))
}

/// `text` as one path segment or query value.
pub fn encoded(text: &str) -> impl fmt::Display {
    const RESERVED: &percent_encoding::AsciiSet =
        &percent_encoding::NON_ALPHANUMERIC.remove(b'-').remove(b'_');
    percent_encoding::utf8_percent_encode(text, RESERVED)
}

impl fmt::Display for Refusal {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} ({})", self.message, self.code)
    }
}

impl fmt::Display for Unreachable {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

impl std::error::Error for Refusal {}
impl std::error::Error for Unreachable {}
