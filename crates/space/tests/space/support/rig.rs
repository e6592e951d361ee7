//! A space with a clock, reached as the Worker reaches it.

use std::{
    cell::{Cell, RefCell},
    rc::Rc,
};

use loopback_domain::secret_hash;
use loopback_protocol::{ANY, Actor, Code, ImageType, Level, Timestamp};
use loopback_space::{
    Authorization, Caller, Credential, EventSocketRequest, Identity, OutgoingNotification,
    OutsideWork, PaneNotice, ReplyBody, Result, Settings, Socket, SocketAdmission, Space,
    commands::*, wait::SocketTags,
};
use serde::{Serialize, de::DeserializeOwned};
use serde_json::Value;

use super::{FakeSocket, Native, text, typed};

pub const SPACE: &str = "default";
pub const START: Timestamp = Timestamp(1_800_000_000_000);

pub struct Rig {
    pub native: Rc<Native>,
    pub now: Cell<Timestamp>,
    pub settings: RefCell<Settings>,
    pub space: RefCell<Space>,
    /// The files that the space has had deleted from the bucket.
    pub deleted_files: RefCell<Vec<String>>,
    /// The notifications that the space has begun to send.
    pub sending: RefCell<Vec<OutgoingNotification>>,
}

pub fn caller(id: &str, level: Level) -> Caller {
    let actor = Actor { id: id.into(), name: None };
    Caller { actor, levels: level.into(), expires_at: None, token: None, agent_id: None }
}

pub fn authorization_of(caller: Caller) -> Authorization {
    Authorization {
        credential: Credential::Verified(Identity { space: SPACE.into(), caller }),
        need: ANY,
        agent_id: None,
    }
}

pub fn signed_in(id: &str, level: Level) -> Authorization {
    authorization_of(caller(id, level))
}

/// That of a stored token, given what its creation returned.
pub fn stored(token: &Value) -> Authorization {
    Authorization {
        credential: Credential::Stored(secret_hash(text(&token["token"]))),
        need: ANY,
        agent_id: None,
    }
}

/// Ada, at the inbox.
pub fn person() -> Authorization {
    signed_in("ada", Level::Admin)
}

/// Ada's agent.
pub fn agent() -> Authorization {
    signed_in("ada", Level::Agent)
}

/// Everything between the Worker and the space crosses as JSON.
fn crossed<T: Serialize + DeserializeOwned>(value: T) -> T {
    serde_json::from_str(&serde_json::to_string(&value).unwrap()).unwrap()
}

impl Rig {
    pub fn new() -> Self {
        Self::with(Settings::default())
    }

    pub fn with(settings: Settings) -> Self {
        Self::seeded(1, settings)
    }

    pub fn seeded(seed: u64, settings: Settings) -> Self {
        let native = Native::new(seed);
        Self {
            space: RefCell::new(Space::new(native.clone(), settings.clone())),
            settings: RefCell::new(settings),
            native,
            now: Cell::new(START),
            deleted_files: RefCell::default(),
            sending: RefCell::default(),
        }
    }

    /// The space loses its memory and keeps its sockets.
    pub fn hibernate(&self) {
        self.space.replace(Space::new(self.native.clone(), self.settings.borrow().clone()));
    }

    /// The space loses its memory and its sockets.
    pub fn restart(&self) {
        self.native.lose_sockets();
        self.hibernate();
    }

    /// Lets time pass, with each alarm firing when it is due.
    pub fn elapse(&self, ms: i64) {
        let end = self.now.get().plus(ms);
        let mut rings = 0;
        while let Some(at) = self.native.alarm.get().filter(|at| *at <= end) {
            self.now.set(at.max(self.now.get()));
            self.ring().unwrap();
            rings += 1;
            assert!(rings < 1000, "the alarm never settles");
        }
        self.now.set(end);
    }

    /// Lets time pass with the alarm running late.
    pub fn jump(&self, ms: i64) {
        self.now.set(self.now.get().plus(ms));
    }

    pub fn ring(&self) -> Result<()> {
        let (space, now) = (self.space.borrow(), self.now.get());
        self.native.alarm.set(None);
        for work in space.alarm(now)? {
            match work {
                OutsideWork::Send(notification) => self.sending.borrow_mut().push(*notification),
                OutsideWork::DeleteFiles(ids) => {
                    space.files_deleted(now, &ids)?;
                    self.deleted_files.borrow_mut().extend(ids);
                }
            }
        }
        Ok(())
    }

    /// After a full disk it asks once more, as the Worker does.
    pub fn answer(&self, call: Call) -> Result<ReplyBody> {
        let attempt = |call| self.space.borrow().call(self.now.get(), crossed(call));
        match attempt(call.clone()) {
            Err(problem) if problem.code == Code::StorageFull => {
                self.hibernate();
                let mut again = call;
                again.read_only = true;
                attempt(again)
            }
            answer => answer,
        }
    }

    pub fn json(&self, call: Call) -> Result<Value> {
        let json = match self.answer(call)? {
            ReplyBody::Whole(json) => json,
            ReplyBody::Piecewise(mut body) => {
                let mut json = String::new();
                while !body.is_finished() {
                    json += &self.space.borrow().next_piece(self.now.get(), &mut body)?;
                }
                json
            }
            ReplyBody::AfterDeletingFiles => "null".into(),
            other => panic!("{other:?} is not JSON"),
        };
        Ok(serde_json::from_str(&json).unwrap())
    }

    pub fn call(&self, authorization: Authorization, command: impl GatedCommand) -> Result<Value> {
        self.json(Call::gated(authorization, &command)?)
    }

    pub fn ungated(&self, command: impl UngatedCommand) -> Result<Value> {
        self.json(Call::ungated(&command)?)
    }

    /// A command of the person's that must succeed.
    #[track_caller]
    pub fn get(&self, command: impl GatedCommand) -> Value {
        self.call(person(), command).unwrap()
    }

    #[track_caller]
    pub fn read(&self, id: &str) -> Value {
        self.get(ReadAsk { id: id.into() })
    }

    /// What `list_asks` finds for Ada's agent.
    #[track_caller]
    pub fn list(&self, query: Value) -> Value {
        self.call(agent(), ListAsks { query: typed(query) }).unwrap()["items"].take()
    }

    pub fn reply_at(&self, id: &str, turn: Option<u32>, reply: Value) -> Result<Value> {
        self.call(
            person(),
            SendReply { id: id.into(), turn, reply: typed(reply), seen_drafts: None },
        )
    }

    #[track_caller]
    pub fn reply(&self, id: &str, reply: Value) -> Value {
        self.reply_at(id, None, reply).unwrap()
    }

    pub fn mint(&self, name: &str, level: Level) -> Value {
        self.get(CreateToken {
            request: loopback_protocol::TokenRequest { name: name.into(), level },
        })
    }

    pub fn upload_ticket(&self, authorization: Authorization, by_person: bool) -> Value {
        self.call(authorization, CreateUpload { content_type: ImageType::Png, by_person }).unwrap()
    }

    pub fn claim(&self, ticket: &Value, content_type: ImageType) -> Result<Value> {
        let (hash, content_type) = (secret_hash(text(&ticket["secret"])), Some(content_type));
        self.ungated(ClaimUpload { hash, content_type, size: 70 })
    }

    /// Stores an image and gives its id.
    pub fn upload(&self, authorization: Authorization, by_person: bool) -> String {
        let id = self.claim(&self.upload_ticket(authorization, by_person), ImageType::Png).unwrap();
        self.ungated(StoreUpload { id: text(&id).into(), size: 70 }).unwrap();
        text(&id).into()
    }

    pub fn connect_events(&self, request: EventSocketRequest) -> Result<Rc<FakeSocket>> {
        let admission = self.space.borrow().admit_event_socket(self.now.get(), crossed(request))?;
        self.connect(admission)
    }

    /// An event socket of the person's, with its opening frames already read.
    pub fn watch(&self, version: u8) -> Rc<FakeSocket> {
        let socket = self.connect_events(events(person(), version)).unwrap();
        socket.drain();
        socket
    }

    pub fn connect_wait(&self, tags: SocketTags) -> Rc<FakeSocket> {
        self.connect(self.space.borrow().admit_wait(tags)).unwrap()
    }

    pub(super) fn connect(&self, admission: SocketAdmission) -> Result<Rc<FakeSocket>> {
        let socket = self.native.accept(admission.tags.clone());
        self.space.borrow().connected(socket.as_ref(), admission)?;
        Ok(socket)
    }

    pub fn send(&self, socket: &Rc<FakeSocket>, message: &impl Serialize) -> Option<PaneNotice> {
        let (socket, text): (Rc<dyn Socket>, _) =
            (socket.clone(), serde_json::to_string(message).unwrap());
        self.space.borrow().message(self.now.get(), &socket, &text)
    }

    /// The other end goes, and the space is told.
    pub fn cut(&self, socket: &FakeSocket) -> Option<PaneNotice> {
        if socket.gone.replace(true) {
            return None;
        }
        self.space.borrow().disconnected(self.now.get(), socket)
    }

    /// Changes what is stored behind the space's back.
    pub fn tamper(&self, sql: &str) {
        self.native.db.execute_batch(sql).unwrap();
        self.hibernate();
    }

    /// The one number that a query gives.
    pub fn number(&self, sql: &str) -> i64 {
        self.native.db.query_row(sql, [], |row| row.get(0)).unwrap()
    }

    pub fn rows(&self, table: &str) -> i64 {
        self.number(&format!("SELECT count(*) FROM {table}"))
    }
}

pub fn events(authorization: Authorization, version: u8) -> EventSocketRequest {
    EventSocketRequest {
        authorization,
        version,
        since: None,
        uncollected: None,
        roster: None,
        session: None,
        read_only: false,
    }
}
