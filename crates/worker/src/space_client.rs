//! The Worker's requests to one space.

use std::marker::PhantomData;

use loopback_protocol::{Code, Problem};
use loopback_space::{
    Authorization,
    commands::{Call, Command, GatedCommand, UngatedCommand},
    from_json, to_json,
    wait::SocketTags,
};
use serde::{Serialize, de::DeserializeOwned};
use wasm_bindgen::{JsCast, JsValue};
use worker::wasm_bindgen_futures::JsFuture;

use crate::{
    Result,
    http::{JSON, Outgoing},
    runtime::{
        self,
        bindings::{Fetcher, Namespace, ObjectId, Options, Response, WebSocket},
        bucket::Files,
        property, resolved, sleep, thrown,
    },
    space_wire::{
        COMMAND_URL, PING_URL, REQUESTED_SOCKET_URL, SOCKET_REQUEST_URL, SocketRequest,
        wait_socket_url,
    },
};

const RETRY_DELAYS_MS: [i64; 3] = [50, 200, 800];

#[derive(Clone)]
pub struct SpaceClient {
    namespace: Namespace,
    id: ObjectId,
}

/// Reaches one running instance of a space. Once that has failed, it only repeats why.
pub struct Stub(Fetcher);

/// A successful response whose body, the JSON of a `T`, is still unread.
pub struct UnreadReply<T>(Response, PhantomData<T>);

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

    /// Nothing was written, and what only reads will work if it is sent again as `read_only`.
    fn is_full_disk(&self) -> bool {
        self.problem().code == Code::StorageFull
    }

    fn thrown(exception: JsValue) -> Self {
        let overloaded = property(&exception, "overloaded").is_some_and(|flag| flag.is_truthy());
        Self::Unreachable { overloaded, problem: thrown(exception) }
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

impl SpaceClient {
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
        Ok(Self::by_id(env, id)?.map(|space| (space, loopback_domain::secret_hash(secret))))
    }

    pub fn space_id(&self) -> String {
        self.id.hex()
    }

    pub fn files(&self, env: &JsValue) -> Result<Files> {
        Files::of(env, self.space_id())
    }

    pub async fn send_gated<C: GatedCommand>(
        &self,
        authorization: Authorization,
        command: &C,
    ) -> Result<UnreadReply<C::Reply>> {
        self.send(Call::gated(authorization, command)?, command).await
    }

    pub async fn call_ungated<C: UngatedCommand>(&self, command: &C) -> Result<C::Reply> {
        self.send(Call::ungated(command)?, command).await?.read().await
    }

    pub async fn open_wait_socket(&self, tags: &SocketTags) -> Result<(WebSocket, Stub)> {
        let stub = self.stub()?;
        Ok((stub.upgrade(&wait_socket_url(tags)).await?, stub))
    }

    pub async fn open_socket(&self, mut request: SocketRequest) -> Result<WebSocket, Failure> {
        loop {
            let stub = self.stub()?;
            let handle: String = read(&stub.post(SOCKET_REQUEST_URL, &request).await?).await?;
            match stub.upgrade(&format!("{REQUESTED_SOCKET_URL}?{handle}")).await {
                Err(failure) if failure.is_full_disk() && !*request.read_only() => {
                    *request.read_only() = true;
                }
                other => return other,
            }
        }
    }

    async fn send<C: Command>(&self, call: Call, command: &C) -> Result<UnreadReply<C::Reply>> {
        Ok(UnreadReply(self.post_call(call, command.is_repeatable()).await?, PhantomData))
    }

    async fn post_call(&self, mut call: Call, is_repeatable: bool) -> Result<Response> {
        let mut delays = RETRY_DELAYS_MS.into_iter().filter(|_| is_repeatable);
        loop {
            match self.stub()?.post(COMMAND_URL, &call).await {
                Err(failure) if failure.is_full_disk() && !call.read_only => call.read_only = true,
                Err(Failure::Unreachable { overloaded: false, problem }) => {
                    sleep(delays.next().ok_or(problem)?).await;
                }
                other => return Ok(other?),
            }
        }
    }

    fn stub(&self) -> Result<Stub> {
        self.namespace.get(&self.id).map(Stub).map_err(thrown)
    }
}

impl Stub {
    /// What ended its instance, if that has ended. A socket that this closed is not told.
    pub async fn cause_of_failure(&self) -> Option<Problem> {
        self.fetch(PING_URL, &Options::new()).await.err().map(Problem::from)
    }

    async fn post(&self, url: &str, body: &impl Serialize) -> Result<Response, Failure> {
        let init = Options::new();
        init.set_method("POST");
        init.set_body(&to_json(body)?);
        self.fetch(url, &init).await
    }

    async fn upgrade(&self, url: &str) -> Result<WebSocket, Failure> {
        let init = Options::with_headers(&[("upgrade", "websocket".into())]).map_err(thrown)?;
        let socket = self.fetch(url, &init).await?.web_socket();
        Ok(socket.ok_or_else(|| Problem::defect("the space did not upgrade"))?)
    }

    async fn fetch(&self, url: &str, init: &Options) -> Result<Response, Failure> {
        let sent = self.0.fetch(&url.into(), init).map_err(Failure::thrown)?;
        let response: Response =
            JsFuture::from(sent).await.map_err(Failure::thrown)?.unchecked_into();
        if response.status() >= 400 {
            return Err(Failure::Refused(read(&response).await?));
        }
        Ok(response)
    }
}

impl<T: DeserializeOwned> UnreadReply<T> {
    pub async fn read(self) -> Result<T> {
        read(&self.0).await
    }

    /// For a reply that is the client's as it stands. The Worker holds none of it in memory.
    pub fn pass_on(self) -> Outgoing {
        Outgoing::new(200, JSON, self.0.body())
    }
}

async fn read<T: DeserializeOwned>(response: &Response) -> Result<T> {
    from_json(&runtime::text(&resolved(response.text()).await?).unwrap_or_default())
}

fn namespace(env: &JsValue) -> Result<Namespace> {
    let missing =
        || Problem::new(Code::NotConfigured, "Bind the Durable Object class Space as SPACE.");
    Ok(property(env, "SPACE").ok_or_else(missing)?.unchecked_into())
}
