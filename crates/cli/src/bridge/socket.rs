//! An agent's WebSocket, which never blocks once it is open.

use std::io::{ErrorKind, Read, Write};
use std::net::{TcpStream, ToSocketAddrs};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail, ensure};
use loopback_protocol::AGENT_KEY_HEADER;
use rustls::{ClientConfig, ClientConnection, StreamOwned};
use rustls_platform_verifier::BuilderVerifierExt;
use tungstenite::client::IntoClientRequest;
use tungstenite::protocol::WebSocketConfig;
use tungstenite::{Error, Message, WebSocket};
use ureq::http::Method;

use crate::api::{Api, crypto_provider};

const HANDSHAKE_TIMEOUT: Duration = Duration::from_secs(8);
const READ_BUFFER_BYTES: usize = 8 * 1024;

trait Stream: Read + Write {}
impl<T: Read + Write> Stream for T {}

pub struct Socket {
    frames: WebSocket<Box<dyn Stream>>,
    /// To wait on.
    pub connection: TcpStream,
    /// Whether it holds bytes that the connection had no room for.
    pub is_backed_up: bool,
}

impl Socket {
    pub fn open(api: &Api, agent_key: &str) -> Result<Self> {
        ensure!(!api.is_proxied(), "requests go through a proxy");
        let (http, ()) = api
            .route(Method::GET, "/agent/socket")
            .header(AGENT_KEY_HEADER, agent_key)
            .body(())?
            .into_parts();
        let mut request = http.uri.to_string().replacen("http", "ws", 1).into_client_request()?;
        request.headers_mut().extend(http.headers);

        let is_secure = http.uri.scheme_str() == Some("https");
        let host =
            http.uri.host().context("the server's address has no host")?.trim_matches(['[', ']']);
        let port = http.uri.port_u16().unwrap_or(if is_secure { 443 } else { 80 });
        let mut addresses = (host, port).to_socket_addrs()?;
        let connection = (addresses
            .find_map(|address| TcpStream::connect_timeout(&address, HANDSHAKE_TIMEOUT).ok()))
        .context("cannot connect")?;
        connection.set_nodelay(true)?;
        connection.set_read_timeout(Some(HANDSHAKE_TIMEOUT))?;
        connection.set_write_timeout(Some(HANDSHAKE_TIMEOUT))?;
        let stream: Box<dyn Stream> = if is_secure {
            let config = ClientConfig::builder_with_provider(crypto_provider())
                .with_safe_default_protocol_versions()?
                .with_platform_verifier()?
                .with_no_client_auth();
            let tls = ClientConnection::new(Arc::new(config), host.to_owned().try_into()?)?;
            Box::new(StreamOwned::new(tls, connection.try_clone()?))
        } else {
            Box::new(connection.try_clone()?)
        };
        let config = WebSocketConfig::default().read_buffer_size(READ_BUFFER_BYTES);
        let (frames, _) = tungstenite::client::client_with_config(request, stream, Some(config))
            .map_err(|error| anyhow!("{error}"))?;
        connection.set_nonblocking(true)?;
        Ok(Self { frames, connection, is_backed_up: false })
    }

    pub fn send(&mut self, text: String) -> Result<()> {
        unless_blocked(self.frames.write(Message::text(text)))?;
        self.flush()
    }

    pub fn flush(&mut self) -> Result<()> {
        self.is_backed_up = unless_blocked(self.frames.flush())?.is_none();
        Ok(())
    }

    /// The next text frame, if one has come.
    pub fn receive(&mut self) -> Result<Option<String>> {
        loop {
            match unless_blocked(self.frames.read())? {
                Some(Message::Text(text)) => return Ok(Some(text.as_str().into())),
                Some(Message::Close(_)) => bail!("the server closed the socket"),
                Some(_) => {}
                None => return Ok(None),
            }
        }
    }
}

fn unless_blocked<T>(outcome: tungstenite::Result<T>) -> Result<Option<T>> {
    match outcome {
        Err(Error::Io(error)) if error.kind() == ErrorKind::WouldBlock => Ok(None),
        outcome => Ok(Some(outcome?)),
    }
}
