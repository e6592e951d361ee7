//! The space's front: each event from the runtime becomes one transaction.

use std::{cell::RefCell, rc::Rc};

use loopback_protocol::{Timestamp, limits::ASKS_PER_MINUTE_DEFAULT};
use serde::Serialize;

use crate::{
    Answer, Call, Caller, Command, Identity, NotifySettings, Platform, Result, UngatedCommand,
    store::{self, meta::Meta},
    to_json,
    tx::Tx,
};

#[derive(Clone, Debug)]
pub struct Settings {
    /// Names the running code. An event socket accepted by other code is closed.
    pub build: String,
    /// New asks per actor; 0 for no limit.
    pub asks_per_minute: u32,
    /// How long closed asks are kept, if not for good.
    pub retention_ms: Option<i64>,
    pub notify: NotifySettings,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            build: String::new(),
            asks_per_minute: ASKS_PER_MINUTE_DEFAULT,
            retention_ms: None,
            notify: NotifySettings::default(),
        }
    }
}

/// A space that is awake. It may be dropped between any two events: it holds only copies of what
/// is stored.
pub struct Space {
    pub(crate) platform: Rc<dyn Platform>,
    pub(crate) settings: Settings,
    meta: RefCell<Option<Meta>>,
}

impl Space {
    /// Touches no storage until the first event.
    pub fn new(platform: Rc<dyn Platform>, settings: Settings) -> Self {
        Self { platform, settings, meta: RefCell::default() }
    }

    pub fn call(&self, now: Timestamp, call: Call) -> Result<Answer> {
        self.operate(now, |tx| match call {
            Call::Gated(pass, command) => {
                let caller = tx.admit(pass)?;
                tx.gated(caller, command)
            }
            Call::Ungated(command) => tx.ungated(command),
        })
    }

    /// Does what has fallen due, and sets the alarm again.
    pub fn alarm(&self, now: Timestamp) -> Result<()> {
        // Waking afresh forgets the alarm that has just been spent.
        self.meta.take();
        self.operate(now, |_| Ok(()))
    }

    /// Runs an operation after whatever is due, which must last even if the operation is refused.
    pub(crate) fn operate<T>(
        &self,
        now: Timestamp,
        operation: impl FnOnce(&mut Tx) -> Result<T>,
    ) -> Result<T> {
        let is_due = |meta: &Meta| meta.alarm.is_some_and(|at| at <= now);
        if self.meta.borrow().as_ref().is_none_or(is_due) {
            self.transact(now, |tx| tx.run_due())?;
        }
        self.transact(now, operation)
    }

    fn transact<T>(
        &self,
        now: Timestamp,
        operation: impl FnOnce(&mut Tx) -> Result<T>,
    ) -> Result<T> {
        let known = self.meta.borrow().clone();
        let meta = known.map_or_else(|| store::meta::wake(self.platform.as_ref()), Ok)?;
        let mut tx = Tx::new(self, now, meta);
        let value = tx.run(operation)?;
        self.meta.replace(Some(tx.meta.clone()));
        tx.send();
        Ok(value)
    }
}

fn json(value: Result<impl Serialize>) -> Result<Answer> {
    to_json(&value?).map(Answer::Json)
}

fn empty(done: Result<()>) -> Result<Answer> {
    done.map(|()| Answer::Empty)
}

impl Tx<'_> {
    fn gated(&mut self, caller: Caller, command: Command) -> Result<Answer> {
        match command {
            Command::Identify => json(Ok(Identity { space: self.meta.name.clone(), caller })),
            Command::Snapshot => self.snapshot().map(Answer::Json),
            Command::History(query) => self.history(&query).map(Answer::Json),
            Command::Changes { since } => json(self.changes(since.as_deref())),
            Command::Ask { id } => self.read_ask(&id).map(Answer::Json),
            Command::Reply { id, turn, reply } => {
                self.reply(&caller, &id, turn, reply).map(Answer::Json)
            }
            Command::Close { id, turn, note } => self.abandon(&id, turn, note).map(Answer::Json),
            Command::Draft { id } => self.draft(&caller, &id).map(Answer::Json),
            Command::SaveDraft { id, draft } => empty(self.save_draft(&caller, &id, &draft)),
            Command::DropDraft { id } => {
                let ask = self.record(&id, None)?;
                empty(self.drop_draft(&caller, &ask))
            }
            Command::EventTicket => json(self.event_ticket(&caller)),
            Command::Activity => json(self.activity()),
            Command::Panes => json(Ok(self.panes(&caller))),
            Command::Pane { session, command } => {
                self.command_pane(caller, session.as_deref(), command).map(Answer::Pane)
            }

            Command::ListAsks(query) => json(self.list_asks(&caller, &query)),
            Command::CancelWait { key } => empty(self.cancel_wait(&caller, &key)),
            Command::PollTask { ask_id, turn, poll_ms } => {
                json(self.poll_task(&caller, &ask_id, turn, poll_ms))
            }
            Command::CancelTask { ask_id, turn } => empty(self.cancel_task(&caller, &ask_id, turn)),

            Command::CreateUpload { content_type, by_person } => {
                json(self.create_upload(&caller, content_type, by_person))
            }
            Command::File { id } => json(self.file(&caller, &id)),

            Command::CreateToken(request) => json(self.create_token(&caller, request)),
            Command::Tokens => json(self.tokens(&caller)),
            Command::RevokeToken { id } => empty(self.revoke_token(&id)),
            Command::SignOut => empty(self.sign_out(&caller)),
            Command::CreateSignIn { level } => json(self.create_sign_in(caller, level)),

            Command::AddChannel { request, site } => {
                json(self.add_channel(&caller, *request, &site))
            }
            Command::Channels => json(self.list_channels(&caller)),
            Command::SetPreferences(chosen) => json(self.set_preferences(&caller, chosen)),
            Command::TestChannel { id } => json(self.test_channel(&caller, &id)),
            Command::RemoveChannel { id } => empty(self.remove_channel(&caller, &id)),

            Command::Export { after } => self.export(after.as_deref()),
            Command::Import { first_line, lines } => json(self.import(first_line, &lines)),
            Command::ImportFile { id, content_type } => {
                json(self.import_file(&caller, &id, content_type))
            }
            Command::DeleteAsk { id } => empty(self.delete_ask(&id)),
            Command::Erase { confirm } => empty(self.erase(&confirm)),
        }
    }

    fn ungated(&mut self, command: UngatedCommand) -> Result<Answer> {
        match command {
            UngatedCommand::ClaimUpload { hash, content_type } => {
                json(self.claim_upload(&hash, content_type))
            }
            UngatedCommand::StoreUpload { id, size } => json(self.store_upload(&id, size)),
            UngatedCommand::Sent { receipt, response } => json(self.settle(&receipt, &response)),
            UngatedCommand::PressButton { token } => json(self.press_button(&token)),
            UngatedCommand::RedeemSignIn { hash, name } => json(self.redeem_sign_in(&hash, name)),
        }
    }
}
