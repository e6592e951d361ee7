//! The channel routes that do more than pass a command on.

use loopback_notify::{Button, Site};
use loopback_protocol::ButtonPress;
use loopback_space::{Call, Command, Sending, UngatedCommand, void_button};

use crate::{
    Result,
    edge::Edge,
    http::{JSON, Outgoing},
    link::Link,
    visit::Visit,
};

pub async fn add_channel(visit: &Visit) -> Result<Outgoing> {
    let (edge, space) = (&visit.edge, &visit.access().await?.space);
    let site = Site::new(edge.origin(), |ask_id| edge.inbox_url(space, ask_id));
    let request = Box::new(edge.request.json().await?);
    let added = visit.call(Command::AddChannel { request, site }).await?;
    Ok(Outgoing::new(201, JSON, added.body()))
}

/// Sent from here and not through the outbox, so that the caller learns how it went.
pub async fn test_channel(visit: &Visit, id: String) -> Result<Outgoing> {
    let Sending { request, receipt } = visit.ask(Command::TestChannel { id }).await?;
    let response = super::send(&request).await;
    let result =
        visit.link.call(&Call::Ungated(UngatedCommand::Sent { receipt, response })).await?;
    Ok(Outgoing::new(200, JSON, result.body()))
}

pub async fn press_button(edge: &Edge) -> Result<Outgoing> {
    let ButtonPress { token } = edge.request.json().await?;
    let button = Button::claimed_by(&token).ok_or_else(void_button)?;
    let link = Link::by_id(&edge.host.env, &button.space_id)?.ok_or_else(void_button)?;
    let receipt = link.call(&Call::Ungated(UngatedCommand::PressButton { token })).await?;
    Ok(Outgoing::new(200, JSON, receipt.body()))
}
