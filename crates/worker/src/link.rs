//! The Worker's line to one space.

use loopback_protocol::{Code, Problem};
use loopback_space::{Call, from_json, to_json};
use serde::{Serialize, de::DeserializeOwned};
use wasm_bindgen::{JsCast, JsValue};
use worker::wasm_bindgen_futures::JsFuture;

use crate::{
    Result, inline,
    runtime::{
        bindings::{Namespace, ObjectId, Options, Response, WebSocket},
        bucket::Files,
        property, resolved, sleep, thrown,
    },
};

pub const CALL_URL: &str = "http://space/call";
pub const WAIT_URL: &str = "http://space/wait";
pub const EVENTS_URL: &str = "http://space/events";
pub const NEXT_HEADER: &str = "loopback-next";
/// Closes a wait socket whose close reason is its last message. That saves the space an event.
pub const CLOSED_WITH_MESSAGE: u16 = 4000;

const CALL_RETRY_DELAYS_MS: [i64; 3] = [50, 200, 800];

#[derive(Clone)]
pub struct Link {
    namespace: Namespace,
    id: ObjectId,
}

/// A socket, and the space's answer to the first frame if that came back with it. Otherwise the
/// frame may not have been taken.
pub type Upgraded = (WebSocket, Option<String>);

pub enum Failure {
    /// The space answered with this.
    Refused(Problem),
    /// It did not answer, and may or may not have acted.
    Unreachable { overloaded: bool, problem: Problem },
}

impl Failure {
    pub const fn problem(&self) -> &Problem {
        let (Self::Refused(problem) | Self::Unreachable { problem, .. }) = self;
        problem
    }
}

impl From<Failure> for Problem {
    fn from(failure: Failure) -> Self {
        failure.problem().clone()
    }
}

impl From<Problem> for Failure {
    fn from(problem: Problem) -> Self {
        Self::Unreachable { overloaded: false, problem }
    }
}

impl Link {
    pub fn by_name(env: &JsValue, name: &str) -> Result<Self> {
        let namespace = namespace(env)?;
        Ok(Self { id: namespace.id_from_name(name).map_err(thrown)?, namespace })
    }

    /// `None` unless the id is of this namespace, so a made-up one wakes nothing.
    pub fn by_id(env: &JsValue, id: &str) -> Result<Option<Self>> {
        let namespace = namespace(env)?;
        Ok(namespace.id_from_string(id).ok().map(|id| Self { namespace, id }))
    }

    /// The space of a `<spaceId>.<secret>`, and the secret's hash.
    pub fn by_secret(env: &JsValue, text: &str) -> Result<Option<(Self, String)>> {
        let Some((id, secret)) = text.split_once('.') else { return Ok(None) };
        Ok(Self::by_id(env, id)?.map(|link| (link, loopback_domain::secret_hash(secret))))
    }

    pub fn space_id(&self) -> String {
        self.id.hex()
    }

    pub fn files(&self, env: &JsValue) -> Result<Files> {
        Files::of(env, self.space_id())
    }

    /// The space's successful response, with its body unread.
    pub async fn call(&self, call: &Call) -> Result<Response> {
        let json = to_json(call)?;
        let header = inline::fits(&json).then(|| (inline::REQUEST, inline::encode(&json)));
        let init = Options::with_headers(header.as_slice()).map_err(thrown)?;
        init.set_method("POST");
        if header.is_none() {
            init.set_body(&json);
        }
        let mut delays = CALL_RETRY_DELAYS_MS.into_iter().filter(|_| call.is_repeatable());
        loop {
            match self.fetch(CALL_URL, &init).await {
                Err(Failure::Unreachable { overloaded: false, problem }) => {
                    sleep(delays.next().ok_or(problem)?).await
                }
                other => return Ok(other?),
            }
        }
    }

    pub async fn upgrade(
        &self,
        url: &str,
        request: &impl Serialize,
        first_frame: Option<&str>,
    ) -> Result<Upgraded, Failure> {
        let request = inline::encode(&to_json(request)?);
        let mut headers = vec![("upgrade", "websocket".into()), (inline::REQUEST, request)];
        let first_frame = first_frame.filter(|frame| inline::fits(frame));
        headers.extend(first_frame.map(|frame| (inline::FIRST_FRAME, inline::encode(frame))));
        let init = Options::with_headers(&headers).map_err(thrown)?;
        let response = self.fetch(url, &init).await?;
        let socket =
            response.web_socket().ok_or_else(|| Problem::defect("the space did not upgrade"))?;
        Ok((socket, inline::read(&response.headers(), inline::FIRST_FRAME)?))
    }

    async fn fetch(&self, url: &str, init: &Options) -> Result<Response, Failure> {
        let unreachable = |exception: JsValue| Failure::Unreachable {
            overloaded: property(&exception, "overloaded").is_some_and(|flag| flag.is_truthy()),
            problem: thrown(exception),
        };
        // A stub that has thrown may stay broken, so each attempt makes its own.
        let sent = self
            .namespace
            .get(&self.id)
            .and_then(|stub| stub.fetch(&url.into(), init))
            .map_err(unreachable)?;
        let response: Response = JsFuture::from(sent).await.map_err(unreachable)?.unchecked_into();
        if response.status() >= 400 {
            return Err(Failure::Refused(read(&response).await?));
        }
        Ok(response)
    }
}

/// A response's JSON.
pub async fn read<T: DeserializeOwned>(response: &Response) -> Result<T> {
    from_json(&resolved(response.text()).await?.as_string().unwrap_or_default())
}

fn namespace(env: &JsValue) -> Result<Namespace> {
    let missing =
        || Problem::new(Code::NotConfigured, "Bind the Durable Object class Space as SPACE.");
    Ok(property(env, "SPACE").ok_or_else(missing)?.unchecked_into())
}
