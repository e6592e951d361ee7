//! A waiting call's socket, its timer and its client's hang-up, read as one queue.

use std::rc::Rc;

use futures_channel::mpsc::{UnboundedReceiver, UnboundedSender, unbounded};
use futures_util::StreamExt;
use loopback_protocol::Problem;
use loopback_space::{
    from_json, to_json,
    wait::{CallInput, SocketTags, SpaceMessage, WaitingCall, WorkerMessage},
};
use worker::js_sys::Uint8Array;

use crate::{
    Result,
    gated_request::GatedRequest,
    runtime::{self, bindings::WebSocket, listener::Listener, now, thrown, within},
    space_client::Stub,
};

/// A stub that has failed says why at once.
const CAUSE_TIMEOUT_MS: i64 = 1000;

pub struct CallIo {
    pub gated: Rc<GatedRequest>,
    /// Numbers the sockets, so that news of an earlier one is ignored.
    attempt: u32,
    socket: Option<WaitSocket>,
    sender: UnboundedSender<Event>,
    events: UnboundedReceiver<Event>,
    _hang_up: Listener,
}

enum Event {
    Socket { attempt: u32, event: SocketEvent },
    ClientHungUp,
}

enum SocketEvent {
    Opened(Result<WaitSocket>),
    Frame(String),
    Closed,
}

/// Dropping it closes it.
struct WaitSocket {
    socket: WebSocket,
    stub: Stub,
    _listener: Listener,
}

impl CallIo {
    pub fn new(gated: Rc<GatedRequest>) -> Self {
        let (sender, events) = unbounded();
        let hung_up = sender.clone();
        let hang_up = Listener::new(&gated.context.request.raw().signal(), &["abort"], move |_| {
            let _ = hung_up.unbounded_send(Event::ClientHungUp);
        });
        Self { gated, attempt: 0, socket: None, sender, events, _hang_up: hang_up }
    }

    /// Goes on by itself, so that a slow space holds up no keep-alive.
    pub fn connect(&self, tags: SocketTags) {
        let (space, attempt, sender) =
            (self.gated.space.clone(), self.attempt, self.sender.clone());
        let report = move |event| drop(sender.unbounded_send(Event::Socket { attempt, event }));
        self.gated.context.spawn(async move {
            let opened = space.open_wait_socket(&tags).await;
            let accept = |(socket, stub)| WaitSocket::accept(socket, stub, report.clone());
            report(SocketEvent::Opened(opened.and_then(accept)));
        });
    }

    pub fn disconnect(&mut self) {
        self.socket = None;
        self.attempt = self.attempt.wrapping_add(1);
    }

    /// As bytes, which neither end need decode. A failure shows as the socket's close.
    pub fn send(&self, message: &WorkerMessage) {
        if let (Some(open), Ok(frame)) = (&self.socket, to_json(message)) {
            let _ = open.socket.send_bytes(&Uint8Array::from(frame.as_bytes()));
        }
    }

    /// Waits for the next thing to happen, and tells the call.
    pub async fn advance(&mut self, call: &mut WaitingCall) {
        let event = match call.poll_timeout() {
            _ if self.is_client_gone() => None,
            Some(at) => within(at.since(now()).max(0), self.events.next()).await.flatten(),
            None => self.events.next().await,
        };
        let input = match event {
            Some(Event::ClientHungUp) => CallInput::ClientGone,
            _ if self.is_client_gone() => CallInput::ClientGone,
            None => return call.handle_timeout(now()),
            Some(Event::Socket { attempt, .. }) if attempt != self.attempt => return,
            Some(Event::Socket { event, .. }) => match event {
                SocketEvent::Opened(Ok(socket)) => {
                    self.socket = Some(socket);
                    CallInput::Connected
                }
                SocketEvent::Opened(Err(problem)) => CallInput::Disconnected(problem),
                SocketEvent::Frame(frame) => {
                    CallInput::Message(from_json(&frame).unwrap_or_else(SpaceMessage::Refused))
                }
                // Boxed, or every waiting call would keep room for it.
                SocketEvent::Closed => {
                    CallInput::Disconnected(Box::pin(self.cause_of_close(call)).await)
                }
            },
        };
        call.handle_input(now(), input);
    }

    fn is_client_gone(&self) -> bool {
        self.gated.context.request.is_gone()
    }

    /// A move that met a full disk shows only as a closed socket.
    async fn cause_of_close(&self, call: &WaitingCall) -> Problem {
        let cause = match &self.socket {
            Some(closed) if call.awaits_answer() => {
                within(CAUSE_TIMEOUT_MS, closed.stub.cause_of_failure()).await.flatten()
            }
            _ => None,
        };
        cause.unwrap_or_else(|| Problem::defect("the wait socket closed"))
    }
}

impl WaitSocket {
    fn accept(
        socket: WebSocket,
        stub: Stub,
        report: impl Fn(SocketEvent) + 'static,
    ) -> Result<Self> {
        let listener = Listener::new(&socket, &["message", "close", "error"], move |event| {
            report(runtime::text(&event.data()).map_or(SocketEvent::Closed, SocketEvent::Frame));
        });
        socket.accept().map_err(thrown)?;
        Ok(Self { socket, stub, _listener: listener })
    }
}

impl Drop for WaitSocket {
    fn drop(&mut self) {
        let _ = self.socket.close(1000, "");
    }
}
