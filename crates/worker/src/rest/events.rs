//! The event socket's upgrade. Once it is open, the Worker is out of its path.

use std::rc::Rc;

use loopback_domain::Error;
use loopback_protocol::{
    Code, EventTicket, EventsQuery, Levels, Problem, Route, SOCKET_TICKET_PREFIX, SOCKET_V1,
    SOCKET_V2, is_session_id,
};
use loopback_space::{
    Authorization, Credential, EventSocketRequest, Secret, commands::CreateEventTicket,
};

use crate::{
    Outcome, Result,
    gated_request::GatedRequest,
    http::Outgoing,
    request_context::RequestContext,
    runtime::bindings::WebSocket,
    space_client::{Failure, SpaceClient},
    space_wire::SocketRequest,
};

pub async fn ticket(gated: &GatedRequest) -> Result<Outgoing> {
    let Secret { secret, expires_at, .. } = gated.call(&CreateEventTicket {}).await?;
    Outgoing::json(
        201,
        &EventTicket { ticket: format!("{}.{secret}", gated.space.space_id()), expires_at },
    )
}

/// `instead` is what to do without a socket.
pub fn require_upgrade(context: &RequestContext, instead: &str) -> Result<()> {
    if context
        .request
        .header("upgrade")
        .is_some_and(|upgrade| upgrade.eq_ignore_ascii_case("websocket"))
    {
        return Ok(());
    }
    let message = format!("This is a WebSocket. Send `Upgrade: websocket`, or {instead}.");
    Err(Problem::new(Code::UpgradeRequired, message))
}

pub async fn connect(context: &Rc<RequestContext>, need: Levels) -> Result<Outgoing> {
    require_upgrade(context, "poll /changes")?;
    let offered = context.request.header("sec-websocket-protocol").unwrap_or_default();
    let offered = || offered.split(',').map(str::trim);
    let protocol =
        [SOCKET_V2, SOCKET_V1].into_iter().find(|name| offered().any(|offer| offer == *name));
    let version = if protocol == Some(SOCKET_V2) { 2 } else { 1 };

    let ticket = offered().find_map(|offer| offer.strip_prefix(SOCKET_TICKET_PREFIX));
    let socket = match ticket {
        Some(ticket) => match SpaceClient::by_secret(&context.host.env, ticket)? {
            Some((space, hash)) => {
                open(
                    context,
                    &space,
                    Authorization { credential: Credential::Ticket(hash), need, agent_id: None },
                    version,
                )
                .await
            }
            None => Err(Failure::Refused(Error::TicketInvalid.into())),
        },
        None => {
            let gated = GatedRequest::begin(Rc::clone(context), Route::Events, need).await?;
            gated.meter_before().await?;
            let socket = open(context, &gated.space, gated.authorization.clone(), version).await;
            gated
                .meter_after(socket.as_ref().map(|_| Outcome::Done).map_err(Failure::problem))
                .await;
            socket
        }
    };
    match socket {
        Ok(socket) => Ok(protocol
            .into_iter()
            .fold(Outgoing::upgrade(socket), |up, name| up.with("sec-websocket-protocol", name))),
        Err(Failure::Refused(problem)) if ticket.is_some() => {
            Ok(context.refusal_with(problem, false))
        }
        Err(Failure::Refused(problem)) => Err(problem),
        Err(Failure::Unreachable { .. }) => {
            Ok(Outgoing::new(503, "text/plain", "The space is restarting. Try again.")
                .with("retry-after", "1"))
        }
    }
}

async fn open(
    context: &RequestContext,
    space: &SpaceClient,
    authorization: Authorization,
    version: u8,
) -> Result<WebSocket, Failure> {
    // Version 1 has no parameters, and unknown ones are ignored.
    let query = if version > 1 {
        context.request.query().map_err(Failure::Refused)?
    } else {
        EventsQuery::default()
    };
    if query.session_id.as_deref().is_some_and(|id| !is_session_id(id)) {
        return Err(Failure::Refused(Problem::invalid(
            "session_id",
            "must be 1 to 32 of a-z, 0-9 and -",
        )));
    }
    let (since, session) = (query.since, query.session_id);
    space
        .open_socket(SocketRequest::Events(EventSocketRequest {
            authorization,
            version,
            since,
            uncollected: query.uncollected,
            roster: query.roster,
            session,
            read_only: false,
        }))
        .await
}
