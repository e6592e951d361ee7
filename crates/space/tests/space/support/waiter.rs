//! The Worker's side of a wait, one step at a time.

use std::rc::Rc;

use loopback_domain::wording::Report;
use loopback_space::{
    Pass, Result,
    wait::{Action, Event, Message, Mode, Request, Start},
};
use serde_json::{Value, json};

use super::{FakeSocket, Rig, agent, with};

pub const CANCEL_KEY: &str = "session-1:request-7";

pub struct Waiter<'r> {
    rig: &'r Rig,
    pub socket: Rc<FakeSocket>,
    event: Event,
}

impl Rig {
    pub fn start(&self, mode: Mode, action: Action) -> Start {
        Start { call_id: self.native.new_id(), mode, insist: false, action }
    }

    /// Sends `start` on a new socket, and resumes elsewhere if the space says so.
    pub fn begin(&self, pass: Pass, start: Start) -> Waiter<'_> {
        let cancel_key = Some(CANCEL_KEY.into());
        let request = Request { pass: pass.clone(), ask_ids: start.ask_ids(), cancel_key };
        let socket = self.connect_wait(request).unwrap();
        self.send(&socket, &Message::Start(Box::new(start.clone())));
        match socket.next().unwrap() {
            Event::Accepted(accepted) if accepted.elsewhere => {
                self.cut(&socket);
                self.begin(pass, Start { action: Action::Resume(accepted.following), ..start })
            }
            event => Waiter { rig: self, socket, event },
        }
    }

    pub fn block(&self, action: Action) -> Waiter<'_> {
        self.begin(agent(), self.start(Mode::Block, action))
    }

    pub fn task(&self, action: Action) -> Waiter<'_> {
        self.begin(agent(), self.start(Mode::Task, action))
    }

    /// A whole call with `waitSeconds: 0`.
    pub fn check_as(&self, pass: Pass, action: Action) -> Result<Value> {
        self.begin(pass, self.start(Mode::Check, action)).finish()
    }

    pub fn try_check(&self, action: Action) -> Result<Value> {
        self.check_as(agent(), action)
    }

    #[track_caller]
    pub fn check(&self, action: Action) -> Value {
        self.try_check(action).unwrap()
    }

    /// Makes the call without waiting, and gives its ask's id.
    #[track_caller]
    pub fn open(&self, action: Action) -> String {
        super::text(&self.check(action)["askId"]).into()
    }
}

impl Waiter<'_> {
    /// The last thing that the space has said.
    pub fn event(&mut self) -> &Event {
        while let Some(event) = self.socket.next() {
            self.event = event;
        }
        &self.event
    }

    /// The tool's structured result as it stands, with its text under `text`.
    #[track_caller]
    pub fn result(&mut self) -> Result<Value> {
        let report: Report = match self.event().clone() {
            Event::Accepted(accepted) => accepted.pending,
            Event::Settled { report, .. } => *report,
            Event::Refused(problem) => return Err(problem),
            other => panic!("{other:?} is no result"),
        };
        let (result, text) = report.render("https://inbox.test/ask".into(), "/files/");
        Ok(with(json!(result), json!({ "text": text })))
    }

    #[track_caller]
    pub fn id(&mut self) -> String {
        super::text(&self.result().unwrap()["askId"]).into()
    }

    /// Passes on what there is, confirms it if it is a result, and hangs up.
    #[track_caller]
    pub fn finish(mut self) -> Result<Value> {
        let result = self.result();
        if matches!(self.event, Event::Settled { .. }) {
            self.rig.send(&self.socket, &Message::Confirm);
        }
        self.cut();
        result
    }

    pub fn cut(self) {
        self.rig.cut(&self.socket);
    }
}
