//! One transaction: read, decide and write with nothing in between, and only then send.

use std::collections::BTreeSet;

use base64::{Engine, engine::general_purpose::URL_SAFE_NO_PAD};
use loopback_protocol::{Problem, Timestamp};

use crate::{
    Param, Platform, Result, Row, Settings, Space, inbox::broadcast::News, store::meta::Meta,
};

pub(crate) struct Tx<'a> {
    pub platform: &'a dyn Platform,
    pub settings: &'a Settings,
    pub now: Timestamp,
    /// A working copy, which the space keeps only if the transaction commits.
    pub meta: Meta,
    pub counter_before: i64,
    /// Set by whatever adds or removes a due time.
    pub dues_changed: bool,
    pub news: Vec<News>,
    /// The calls on several asks that have been handed a result.
    pub served: BTreeSet<u32>,
    sends: Vec<Box<dyn FnOnce()>>,
}

impl<'a> Tx<'a> {
    pub fn new(space: &'a Space, now: Timestamp, meta: Meta) -> Self {
        let (platform, settings) = (space.platform.as_ref(), &space.settings);
        Self {
            platform,
            settings,
            now,
            counter_before: meta.counter,
            meta,
            dues_changed: false,
            news: vec![],
            served: BTreeSet::new(),
            sends: vec![],
        }
    }

    pub fn run<T>(&mut self, operation: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let (mut operation, mut value) = (Some(operation), None);
        self.commit(&mut |tx| {
            value = operation.take().map(|operation| operation(tx)).transpose()?;
            Ok(())
        })?;
        value.ok_or_else(|| Problem::defect("the transaction did not run"))
    }

    fn commit(&mut self, operation: &mut dyn FnMut(&mut Self) -> Result<()>) -> Result<()> {
        let (platform, alarm) = (self.platform, self.meta.alarm);
        platform.transaction(&mut || {
            operation(self)?;
            self.index_backlog()?;
            if self.dues_changed {
                self.meta.alarm = self.next_due()?;
            }
            Ok(())
        })?;
        if self.meta.alarm != alarm {
            platform.set_alarm(self.meta.alarm);
        }
        Ok(())
    }

    /// Puts off something that cannot be rolled back, such as a frame, until the commit.
    pub fn after_commit(&mut self, send: impl FnOnce() + 'static) {
        self.sends.push(Box::new(send));
    }

    /// Waiting agents hear first; the inboxes then see the sockets as they have become.
    pub fn send(mut self) {
        self.sends.drain(..).for_each(|send| send());
        if let Err(problem) = self.broadcast() {
            self.platform.log("broadcast.failed", &problem.message);
        }
    }

    pub fn query(&self, sql: &str, params: &[Param]) -> Result<Vec<Row>> {
        self.platform.query(sql, params)
    }

    pub fn first(&self, sql: &str, params: &[Param]) -> Result<Option<Row>> {
        Ok(self.query(sql, params)?.into_iter().next())
    }

    pub fn execute(&self, sql: &str, params: &[Param]) -> Result<()> {
        self.query(sql, params).map(drop)
    }

    pub fn new_id(&self) -> Result<String> {
        let bytes = self.platform.random()?.first_chunk().copied().unwrap_or_default();
        Ok(uuid::Builder::from_random_bytes(bytes).into_uuid().to_string())
    }

    pub fn new_secret(&self) -> Result<String> {
        Ok(URL_SAFE_NO_PAD.encode(self.platform.random()?))
    }
}

/// Whether this is an id as we make them.
pub(crate) fn is_id(id: &str) -> bool {
    id.len() == 36 && uuid::Uuid::try_parse(id).is_ok() && !id.contains(char::is_uppercase)
}
