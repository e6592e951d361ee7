//! The Worker's line to one space.

use base64::{Engine, engine::general_purpose::STANDARD};
use loopback_protocol::{Code, Problem};
use loopback_space::{Call, from_json, to_json};
use serde::{Serialize, de::DeserializeOwned};
use wasm_bindgen::{JsCast, JsValue};
use worker::{
    js_sys::{Array, Promise},
    wasm_bindgen_futures::JsFuture,
};

use crate::{
    Result,
    runtime::{
        bindings::{self, Namespace, ObjectId, Response, WebSocket},
        bucket::Files,
        object, property, resolved, sleep, thrown,
    },
};

pub const CALL_URL: &str = "http://space/call";
pub const WAIT_URL: &str = "http://space/wait";
pub const EVENTS_URL: &str = "http://space/events";
/// Carries an upgrade's request. Cloudflare's logs hide the value of a header with `auth` in it.
pub const UPGRADE_HEADER: &str = "loopback-auth";
pub const NEXT_HEADER: &str = "loopback-next";

const CALL_RETRY_DELAYS_MS: [i64; 3] = [50, 200, 800];

#[derive(Clone)]
pub struct Link {
    namespace: Namespace,
    id: ObjectId,
}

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
        let init = object(&[("method", &"POST".into()), ("body", &to_json(call)?.into())]);
        let mut delays = CALL_RETRY_DELAYS_MS.into_iter().filter(|_| call.is_repeatable());
        loop {
            match self.fetch(CALL_URL, &init, None).await {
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
        timeout_ms: Option<i64>,
    ) -> Result<WebSocket, Failure> {
        let request = STANDARD.encode(to_json(request)?);
        let headers =
            object(&[("upgrade", &"websocket".into()), (UPGRADE_HEADER, &request.into())]);
        let response = self.fetch(url, &object(&[("headers", &headers)]), timeout_ms).await?;
        Ok(response.web_socket().ok_or_else(|| Problem::defect("the space did not upgrade"))?)
    }

    async fn fetch(
        &self,
        url: &str,
        init: &JsValue,
        timeout_ms: Option<i64>,
    ) -> Result<Response, Failure> {
        let unreachable = |exception: JsValue| Failure::Unreachable {
            overloaded: property(&exception, "overloaded").is_some_and(|flag| flag.is_truthy()),
            problem: thrown(exception),
        };
        // A stub that has thrown may stay broken, so each attempt makes its own.
        let mut sent = self
            .namespace
            .get(&self.id)
            .and_then(|stub| stub.fetch(&url.into(), init))
            .map_err(unreachable)?;
        if let Some(ms) = timeout_ms {
            sent = Promise::race(&Array::of2(&sent, &bindings::wait(ms as f64)));
        }
        let response = JsFuture::from(sent).await.map_err(unreachable)?;
        if response.is_undefined() {
            return Err(Problem::defect("the space did not answer in time").into());
        }
        let response: Response = response.unchecked_into();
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
