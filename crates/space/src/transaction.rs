//! One transaction: read, decide and write with nothing in between, and only then send.

use std::collections::BTreeSet;

use loopback_protocol::{Problem, Timestamp};

use crate::{
    Platform, Result, Settings,
    inbox::broadcast::{self, InboxUpdate},
    search,
    sockets::{self, ALL_SUBSCRIBERS, RECONNECT},
    state::SpaceState,
    store::{Database, WritePolicy},
};

/// What every operation is given. Operations are plain functions over it.
pub struct Transaction<'a> {
    pub db: Database<'a>,
    pub platform: &'a dyn Platform,
    pub settings: &'a Settings,
    pub now: Timestamp,
    /// A working copy, which the space keeps only if the transaction commits.
    pub state: SpaceState,
    pub inbox_updates: Vec<InboxUpdate>,
    /// The calls on several asks that have been handed a result.
    pub served_calls: BTreeSet<String>,
    sends: Vec<Box<dyn FnOnce()>>,
}

impl<'a> Transaction<'a> {
    pub fn new(
        platform: &'a dyn Platform,
        settings: &'a Settings,
        now: Timestamp,
        state: SpaceState,
        policy: WritePolicy,
    ) -> Self {
        Self {
            db: Database::new(platform, policy),
            platform,
            settings,
            now,
            state,
            inbox_updates: Vec::new(),
            served_calls: BTreeSet::new(),
            sends: Vec::new(),
        }
    }

    /// Runs the operation and, if it commits, sends what it has to send.
    pub fn run<T>(&mut self, operation: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let (mut operation, mut value) = (Some(operation), None);
        self.commit_and_send(&mut |tx| {
            value = operation.take().map(|operation| operation(tx)).transpose()?;
            Ok(())
        })?;
        value.ok_or_else(|| Problem::defect("the transaction did not run"))
    }

    /// Puts off something that cannot be rolled back, such as a frame, until the commit.
    pub fn after_commit(&mut self, send: impl FnOnce() + 'static) {
        self.sends.push(Box::new(send));
    }

    fn commit_and_send(
        &mut self,
        operation: &mut dyn FnMut(&mut Self) -> Result<()>,
    ) -> Result<()> {
        let (platform, counter_before) = (self.platform, self.state.tally.counter);
        platform.transaction(&mut || {
            operation(self)?;
            search::index_backlog_if_long(self)?;
            if self.db.jobs().have_changed() {
                self.state.due_times = self.db.jobs().due_times()?;
            }
            Ok(())
        })?;
        // Waiting agents hear first; the inboxes then see the sockets as they have become.
        self.sends.drain(..).for_each(|send| send());
        if let Err(problem) = broadcast::send(self, counter_before) {
            platform.log("broadcast.failed", &problem.message);
            // A later frame's cursor would pass what they have missed.
            for socket in platform.sockets(ALL_SUBSCRIBERS) {
                sockets::close(socket.as_ref(), RECONNECT, "A change was not sent; reconnect");
            }
        }
        Ok(())
    }
}
