//! Which server a verb talks to, and with what credential.

use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use ureq::http::Uri;

use crate::api::{Api, Refusal, Unreachable};
use crate::home::{Home, setting};
use crate::server::{self, Status};
use crate::{files, terminal};

/// How long a crashed server is left to its service manager before a waiting call starts it.
const RESTART_GRACE: Duration = Duration::from_secs(5);
const FIRST_PAUSE: Duration = Duration::from_millis(100);
const LONGEST_PAUSE: Duration = Duration::from_secs(2);

#[derive(Clone)]
pub struct Target {
    pub home: Home,
    /// The origin of a server elsewhere; without one it is the server that `home` holds.
    pub remote: Option<String>,
    pub token: Option<String>,
}

impl Target {
    pub fn from_environment(home: &Home) -> Result<Self> {
        let remote = setting("LOOPBACK_URL").map(|url| origin_of(&url)).transpose()?;
        Ok(Self {
            home: home.clone(),
            remote,
            token: setting("LOOPBACK_TOKEN").map(without_scheme),
        })
    }

    /// The local server, whatever `LOOPBACK_URL` says.
    pub fn local(home: &Home) -> Self {
        let token = setting("LOOPBACK_TOKEN").filter(|_| setting("LOOPBACK_URL").is_none());
        Self { home: home.clone(), remote: None, token: token.map(without_scheme) }
    }

    pub fn new(home: &Home, remote: Option<String>, token: String) -> Self {
        Self { home: home.clone(), remote, token: Some(token) }
    }

    /// A client, starting the local server if need be.
    pub fn api(&self) -> Result<Api> {
        match &self.remote {
            Some(_) => self.running_api(),
            None => self.local_api(&server::ensure_running(&self.home)?),
        }
    }

    /// A client, without starting anything. No credential goes to a local port until the server has proved itself.
    pub fn running_api(&self) -> Result<Api> {
        if let Some(origin) = &self.remote {
            let token =
                self.token.as_ref().context("LOOPBACK_URL is set, so set LOOPBACK_TOKEN too")?;
            return Ok(Api::new(origin, token));
        }
        let not_running =
            || Unreachable("the server is not running; `loopback open` starts it".to_owned());
        self.local_api(&server::find(&self.home)?.ok_or_else(not_running)?)
    }

    /// Repeats `attempt` until the server answers it or `deadline` passes. Repeating it must be harmless.
    pub fn retry_until_answered<T>(
        &self,
        deadline: Option<Instant>,
        mut attempt: impl FnMut(&Api) -> Result<T>,
    ) -> Result<T> {
        let mut outage: Option<Instant> = None;
        let mut pause = FIRST_PAUSE;
        loop {
            let crashed = outage.is_some_and(|since| since.elapsed() > RESTART_GRACE)
                && !self.home.stopped().exists();
            let api = if crashed { self.api() } else { self.running_api() };
            let began = Instant::now();
            let error = match api.and_then(|api| attempt(&api)) {
                Err(error)
                    if is_transient_failure(&error)
                        && deadline.is_none_or(|deadline| Instant::now() < deadline) =>
                {
                    error
                }
                outcome => return outcome,
            };
            // An attempt that lasted had a server, so this is a new outage.
            if outage.is_none() || began.elapsed() > RESTART_GRACE {
                pause = FIRST_PAUSE;
                terminal::note(format_args!("{error}; still waiting"));
                outage = Some(Instant::now());
            }
            thread::sleep(pause);
            pause = LONGEST_PAUSE.min(pause * 2);
        }
    }

    fn local_api(&self, status: &Status) -> Result<Api> {
        let token = match &self.token {
            Some(token) => token.clone(),
            None if status.own_token => files::read_value(&self.home.token())?
                .context("the server's token file is gone; `loopback stop` and `loopback start` make a new one")?,
            None => bail!("the server was started with a gate of its own, so set LOOPBACK_TOKEN to a credential for it"),
        };
        Ok(Api::new(&status.url, &token))
    }
}

/// Whether the same request may well work in a moment.
pub fn is_transient_failure(error: &anyhow::Error) -> bool {
    error.is::<Unreachable>()
        || error.downcast_ref::<Refusal>().is_some_and(|refusal| refusal.code == "server.defect")
}

/// People paste the inbox's address or the MCP endpoint as readily as the origin.
fn origin_of(url: &str) -> Result<String> {
    let malformed =
        || format!("LOOPBACK_URL must look like https://loopback.example.com, not {url}");
    let uri: Uri = url.parse().with_context(malformed)?;
    let (scheme, authority) = uri.scheme_str().zip(uri.authority()).with_context(malformed)?;
    let origin = format!("{scheme}://{authority}").to_lowercase();
    ensure!(origin.starts_with("http://") || origin.starts_with("https://"), malformed());
    Ok(origin)
}

fn without_scheme(credential: String) -> String {
    match credential.split_once(' ') {
        Some((scheme, token)) if scheme.eq_ignore_ascii_case("bearer") => token.trim().to_owned(),
        _ => credential,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_address_of_the_server_gives_its_origin() {
        for url in [
            "https://a.test:8",
            "HTTPS://A.test:8/",
            "https://a.test:8/mcp",
            "https://a.test:8/w/default#code=x",
        ] {
            assert_eq!(origin_of(url).unwrap(), "https://a.test:8");
        }
        for url in ["a.test", "ftp://a.test", "https://"] {
            assert!(origin_of(url).unwrap_err().to_string().contains("LOOPBACK_URL"));
        }
    }
}
