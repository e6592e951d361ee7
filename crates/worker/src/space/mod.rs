//! The Durable Object. It holds only hibernatable sockets and one alarm, so it sleeps while agents
//! wait.

mod outbox;
mod panes;
mod platform;
mod upgrades;

use std::rc::Rc;

use futures_util::FutureExt;
use loopback_protocol::Problem;
use loopback_space::{Answer, Call, Command, Socket, from_json, to_json};
use wasm_bindgen::prelude::*;
use worker::{js_sys::Promise, wasm_bindgen_futures::future_to_promise};

use crate::{
    Result,
    http::{JSON, Outgoing},
    inline,
    link::{CLOSED_WITH_MESSAGE, EVENTS_URL, NEXT_HEADER, WAIT_URL},
    runtime::{
        self,
        bindings::{ObjectState, WebSocket},
        bucket::Files,
        now, resolved,
    },
    settings::Settings,
};

/// The Durable Object class, one object for each space. A host exports it with
/// `pub use loopback_worker::Space;` and binds it as `SPACE`, with SQLite storage.
// Bound by hand: with the `durable_object` macro every socket event would pay for a promise.
#[wasm_bindgen]
pub struct Space(Rc<Awake>);

struct Awake {
    state: ObjectState,
    env: JsValue,
    space: loopback_space::Space,
    panes: panes::PaneHub,
}

/// The runtime calls these.
#[doc(hidden)]
#[wasm_bindgen]
impl Space {
    #[wasm_bindgen(constructor)]
    pub fn new(state: JsValue, env: JsValue) -> Self {
        let state: ObjectState = state.unchecked_into();
        let platform = Rc::new(platform::DurableObject::new(state.clone()));
        let mut settings = Settings::of(&env).space.clone();
        settings.notify.space_id = state.id().hex();
        let space = loopback_space::Space::new(platform, settings);
        Self(Rc::new(Awake { state, env, space, panes: panes::PaneHub::default() }))
    }

    pub fn fetch(&self, request: web_sys::Request) -> Result<JsValue, JsValue> {
        match request.url().as_str() {
            WAIT_URL => respond(self.0.accept_wait(&request.headers())),
            EVENTS_URL => respond(self.0.accept_feed(&request.headers())),
            _ => {
                let awake = Rc::clone(&self.0);
                let mut response = Box::pin(async move { respond(awake.call(&request).await) });
                // Most calls wait for nothing, and so need no promise.
                (&mut response)
                    .now_or_never()
                    .unwrap_or_else(|| Ok(future_to_promise(response).into()))
            }
        }
    }

    #[wasm_bindgen(js_name = webSocketMessage)]
    pub fn socket_message(&self, socket: JsValue, message: JsValue) {
        if let Some(text) = runtime::text(&message) {
            let socket: Rc<dyn Socket> = Rc::new(socket.unchecked_into::<WebSocket>());
            self.0.panes.notice(self.0.space.message(now(), &socket, &text));
        }
    }

    #[wasm_bindgen(js_name = webSocketClose)]
    pub fn socket_closed(&self, socket: JsValue, code: u16, reason: JsValue) {
        if code == CLOSED_WITH_MESSAGE {
            self.socket_message(socket.clone(), reason);
        }
        self.socket_gone(socket);
    }

    #[wasm_bindgen(js_name = webSocketError)]
    pub fn socket_gone(&self, socket: JsValue) {
        self.0.panes.notice(self.0.space.disconnected(now(), socket.unchecked_ref::<WebSocket>()));
    }

    pub fn alarm(&self) -> Promise {
        let awake = Rc::clone(&self.0);
        future_to_promise(async move {
            if let Err(problem) = awake.alarm().await {
                runtime::log(
                    "alarm.failed",
                    &[("space", &awake.state.id().hex()), ("detail", &problem.message)],
                );
                // The runtime's own retries give up after six.
                awake.state.storage().set_alarm(now().plus(ALARM_RETRY_MS).0 as f64)?;
            }
            Ok(JsValue::UNDEFINED)
        })
    }
}

const ALARM_RETRY_MS: i64 = 30_000;

impl Awake {
    async fn call(&self, request: &web_sys::Request) -> Result<Outgoing> {
        let call: Call = from_json(&match inline::read(&request.headers(), inline::REQUEST)? {
            Some(json) => json,
            None => runtime::text(&resolved(request.text()).await?).unwrap_or_default(),
        })?;
        let deletes =
            matches!(call, Call::Gated(_, Command::Erase { .. } | Command::DeleteAsk { .. }));
        let answer = self.space.call(now(), call)?;
        if deletes {
            self.empty_trash().await?;
        }
        Ok(match answer {
            Answer::Empty => Outgoing::empty(204),
            Answer::Json(json) => Outgoing::new(200, JSON, json),
            Answer::ExportPage { lines, next } => {
                next.into_iter().fold(Outgoing::new(200, "text/plain", lines), |page, next| {
                    page.with(NEXT_HEADER, next)
                })
            }
            Answer::Pane(wait) => {
                let reply = self.panes.reply_to(&wait).await?;
                Outgoing::json(200, &self.space.pane_replied(now(), wait, reply)?)?
            }
        })
    }

    async fn alarm(self: &Rc<Self>) -> Result<()> {
        self.space.alarm(now())?;
        self.drain_outbox()?;
        self.empty_trash().await
    }

    async fn empty_trash(&self) -> Result<()> {
        loop {
            let ids = self.space.take_trash(now())?;
            if ids.is_empty() {
                return Ok(());
            }
            // Without a bucket no file was ever stored.
            if let Ok(files) = Files::of(&self.env, self.state.id().hex()) {
                files.delete(&ids).await?;
            }
            self.space.emptied(now(), &ids)?;
        }
    }
}

/// A problem goes back whole. The Worker decides what the client sees of it.
fn respond(response: Result<Outgoing>) -> Result<JsValue, JsValue> {
    let refusal = |problem: Problem| {
        Outgoing::new(problem.code.status(), JSON, to_json(&problem).unwrap_or_default())
    };
    response.unwrap_or_else(refusal).build().map(Into::into)
}
