//! A gated request: its credential, its space, and the host's hooks round each operation.

use std::{
    cell::{Cell, OnceCell},
    rc::Rc,
};

use loopback_domain::Error;
use loopback_protocol::{Code, Levels, Problem, Route};
use loopback_space::{Call, Command, Credential, Identity, Pass};
use serde::de::DeserializeOwned;

use crate::{
    Access, Operation, Outcome, Result,
    edge::Edge,
    gate,
    link::{self, Link},
    runtime::{self, bindings::Response},
};

pub const STORED_TOKEN_PREFIX: &str = "lb_";

pub struct Visit {
    pub edge: Rc<Edge>,
    pub link: Link,
    pub pass: Pass,
    /// The operation under way. On `/mcp` each tool sets its own.
    pub route: Cell<Route>,
    /// Known at once from a gate; for a stored token, only after asking the space.
    access: OnceCell<Access>,
    /// Whether anyone has checked the credential yet.
    checked: Cell<bool>,
}

impl Visit {
    pub async fn begin(edge: Rc<Edge>, route: Route, need: Levels) -> Result<Self> {
        edge.settings.fault.clone().map_or(Ok(()), Err)?;
        edge.budgets().check()?;
        let (link, credential, access) = match recognise(&edge).await? {
            Recognised::Stored(link, hash) => (link, Credential::Stored(hash), OnceCell::new()),
            Recognised::Known(access) if !access.levels.overlaps(need) => {
                return Err(Error::Forbidden(need).into());
            }
            Recognised::Known(access) if access.space.is_empty() || access.actor.id.is_empty() => {
                return Err(Problem::defect("the gate gave an empty space or actor"));
            }
            Recognised::Known(access) => {
                (Link::by_name(&edge.host.env, &access.space)?, access.credential(), access.into())
            }
        };
        let checked = Cell::new(access.get().is_some());
        let visit = Self {
            edge,
            link,
            pass: Pass { credential, need },
            route: route.into(),
            access,
            checked,
        };
        visit.limit().await?;
        Ok(visit)
    }

    /// Costs a request to the space for a stored token, so the main paths do without it.
    pub async fn access(&self) -> Result<&Access> {
        if let Some(access) = self.access.get() {
            return Ok(access);
        }
        let identity: Identity = link::read(&self.send(Command::Identify).await?).await?;
        Ok(self.access.get_or_init(|| identity.into()))
    }

    /// No answer may leave before this, or a made-up stored token would get one.
    pub async fn ensure_checked(&self) -> Result<()> {
        if self.checked.get() { Ok(()) } else { self.access().await.map(drop) }
    }

    /// The space has admitted the credential.
    pub fn admitted(&self) {
        self.checked.set(true);
    }

    /// One metered operation, whose response is passed on unread.
    pub async fn call(&self, command: Command) -> Result<Response> {
        self.before().await?;
        let response = self.send(command).await;
        self.after(response.as_ref().map(|_| Outcome::Done)).await;
        response
    }

    pub async fn ask<T: DeserializeOwned>(&self, command: Command) -> Result<T> {
        link::read(&self.call(command).await?).await
    }

    pub async fn before(&self) -> Result<()> {
        let Some(meter) = &self.edge.host.meter else { return Ok(()) };
        meter
            .before(
                Operation { access: self.access().await?, route: self.route.get() },
                &self.edge.host.env,
            )
            .await
    }

    pub async fn after(&self, outcome: Result<Outcome, &Problem>) {
        if let (Some(meter), Some(access)) = (&self.edge.host.meter, self.access.get()) {
            let outcome = outcome.unwrap_or_else(|problem| Outcome::Refused(problem.code));
            meter
                .after(Operation { access, route: self.route.get() }, outcome, &self.edge.host.env)
                .await;
        }
    }

    async fn send(&self, command: Command) -> Result<Response> {
        let response = self.link.call(&Call::Gated(self.pass.clone(), command)).await;
        // A defect gives nothing away, and asking again would only replace it with another.
        if !matches!(&response, Err(Problem { code: Code::Unauthorized | Code::Forbidden, .. })) {
            self.admitted();
        }
        response
    }

    async fn limit(&self) -> Result<()> {
        let Some(limiter) = &self.edge.host.limiter else { return Ok(()) };
        match limiter.retry_after(self.access().await?, &self.edge.host.env).await {
            Ok(Some(seconds)) => return Err(Problem::rate_limited(seconds)),
            Ok(None) => {}
            Err(error) => runtime::log("limiter.failed", &[("detail", &error.to_string())]),
        }
        Ok(())
    }
}

enum Recognised {
    Known(Access),
    /// The space that it names, and its hash.
    Stored(Link, String),
}

async fn recognise(edge: &Edge) -> Result<Recognised> {
    if let Some(access) = gate::vouched(&edge.context().props())? {
        return Ok(Recognised::Known(access));
    }
    let gate = edge.gate()?;
    let bearer = edge.request.bearer();
    if let Some(token) = bearer.as_deref().and_then(|token| token.strip_prefix(STORED_TOKEN_PREFIX))
        && let Some((link, hash)) = Link::by_secret(&edge.host.env, token)?
    {
        return Ok(Recognised::Stored(link, hash));
    }
    gate.admit(&edge.request, &edge.host.env).await.map(Recognised::Known)
}
