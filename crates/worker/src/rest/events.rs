//! The event socket's upgrade. Once it is open, the Worker is out of its path.

use std::rc::Rc;

use loopback_domain::Error;
use loopback_protocol::{
    Code, EventTicket, EventsQuery, Levels, Problem, Route, SOCKET_TICKET_PREFIX, SOCKET_V1,
    SOCKET_V2, is_session_id,
};
use loopback_space::{Command, Credential, EventsRequest, Pass, Secret};

use crate::{
    Outcome, Result,
    edge::Edge,
    http::Outgoing,
    link::{EVENTS_URL, Failure, Link},
    runtime::bindings::WebSocket,
    visit::Visit,
};

pub async fn ticket(visit: &Visit) -> Result<Outgoing> {
    let Secret { secret, expires_at, .. } = visit.ask(Command::EventTicket).await?;
    Outgoing::json(
        201,
        &EventTicket { ticket: format!("{}.{secret}", visit.link.space_id()), expires_at },
    )
}

pub async fn connect(edge: &Rc<Edge>, need: Levels) -> Result<Outgoing> {
    if !edge
        .request
        .header("upgrade")
        .is_some_and(|upgrade| upgrade.eq_ignore_ascii_case("websocket"))
    {
        return Err(Problem::new(
            Code::UpgradeRequired,
            "This is a WebSocket. Send `Upgrade: websocket`, or poll /changes.",
        ));
    }
    let offered = edge.request.header("sec-websocket-protocol").unwrap_or_default();
    let offered = || offered.split(',').map(str::trim);
    let protocol =
        [SOCKET_V2, SOCKET_V1].into_iter().find(|name| offered().any(|offer| offer == *name));
    let version = if protocol == Some(SOCKET_V2) { 2 } else { 1 };

    let ticket = offered().find_map(|offer| offer.strip_prefix(SOCKET_TICKET_PREFIX));
    let socket = match ticket {
        Some(ticket) => match Link::by_secret(&edge.host.env, ticket)? {
            Some((link, hash)) => {
                open(edge, &link, Pass { credential: Credential::Ticket(hash), need }, version)
                    .await
            }
            None => Err(Failure::Refused(Error::TicketInvalid.into())),
        },
        None => {
            let visit = Visit::begin(Rc::clone(edge), Route::Events, need).await?;
            visit.before().await?;
            let socket = open(edge, &visit.link, visit.pass.clone(), version).await;
            visit.after(socket.as_ref().map(|_| Outcome::Done).map_err(Failure::problem)).await;
            socket
        }
    };
    match socket {
        Ok(socket) => Ok(protocol
            .into_iter()
            .fold(Outgoing::upgrade(socket), |up, name| up.with("sec-websocket-protocol", name))),
        Err(Failure::Refused(problem)) if ticket.is_some() => Ok(edge.refusal_with(problem, false)),
        Err(Failure::Refused(problem)) => Err(problem),
        Err(Failure::Unreachable { .. }) => {
            Ok(Outgoing::new(503, "text/plain", "The space is restarting. Try again.")
                .with("retry-after", "1"))
        }
    }
}

async fn open(edge: &Edge, link: &Link, pass: Pass, version: u8) -> Result<WebSocket, Failure> {
    // Version 1 has no parameters, and unknown ones are ignored.
    let query = if version > 1 {
        edge.request.query().map_err(Failure::Refused)?
    } else {
        EventsQuery::default()
    };
    if query.session_id.as_deref().is_some_and(|id| !is_session_id(id)) {
        return Err(Failure::Refused(Problem::invalid(
            "session_id",
            "must be 1 to 32 of a-z, 0-9 and -",
        )));
    }
    let request = EventsRequest { pass, version, since: query.since, session: query.session_id };
    Ok(link.upgrade(EVENTS_URL, &request, None).await?.0)
}
