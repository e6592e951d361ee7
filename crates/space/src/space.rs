//! The space's front: each event from the runtime becomes one transaction.

use std::{
    cell::{Cell, RefCell},
    rc::Rc,
};

use loopback_protocol::{Code, Problem, Timestamp, limits::SECOND_MS};

use crate::{
    NamedPeople, OutsideWork, Platform, ReplyBody, Result, Settings,
    asks::deleting,
    commands::{self, Call},
    jobs::{self, JOB_RETRY_MS},
    notes, people,
    state::SpaceState,
    store::{self, Database, WritePolicy, jobs::JobKind},
    transaction::Transaction,
};

/// On workerd each write that meets a full disk restarts the space and cuts its sockets. So for this
/// long after one, it writes only what a caller has asked for.
const FULL_DISK_PAUSE_MS: i64 = 30 * SECOND_MS;

/// A space that is awake. It may be dropped between any two events: it holds only copies of what
/// is stored.
pub struct Space {
    pub(crate) platform: Rc<dyn Platform>,
    settings: Settings,
    state: RefCell<Option<SpaceState>>,
    /// What this instance knows the alarm to be set to.
    alarm: Cell<Option<Timestamp>>,
    /// What it should have been left at when the space fell asleep.
    presumed_alarm: Cell<Option<Timestamp>>,
    disk_was_full_at: Cell<Option<Timestamp>>,
}

impl Space {
    /// Touches no storage until the first event.
    pub fn new(platform: Rc<dyn Platform>, settings: Settings) -> Self {
        Self {
            platform,
            settings,
            state: RefCell::default(),
            alarm: Cell::default(),
            presumed_alarm: Cell::default(),
            disk_was_full_at: Cell::default(),
        }
    }

    pub fn call(&self, now: Timestamp, call: Call) -> Result<ReplyBody> {
        self.operate_or_read(now, call.read_only, |tx| commands::dispatch(tx, call))
    }

    /// Runs one batch of each kind of job that is due, and sets the alarm again: at once if more
    /// are due. A kind that fails is tried again later, and holds up no other.
    pub fn alarm(&self, now: Timestamp) -> Result<Vec<OutsideWork>> {
        self.alarm.set(None);
        let has_slept = self.state.borrow().is_none();
        self.wake(now, WritePolicy::All)?;
        self.presumed_alarm.set(None);
        // It no longer knows whether this alarm is for a look at the pings.
        if let Some(state) = self.state.borrow_mut().as_mut().filter(|_| has_slept) {
            state.next_ping_watch = now;
        }
        let (mut work, mut failed) = (Vec::new(), Vec::new());
        for &kind in JobKind::ALL {
            match self.run_if_due(now, kind) {
                Ok(more) => work.extend(more),
                Err(_) => failed.push(kind),
            }
        }
        self.set_alarm(|kind, at| if failed.contains(&kind) { now.plus(JOB_RETRY_MS) } else { at });
        Ok(work)
    }

    /// The next files to delete from the bucket, without waiting for the alarm.
    pub fn take_file_deletions(&self, now: Timestamp) -> Result<Vec<OutsideWork>> {
        self.operate(now, |tx| jobs::run_batch(tx, JobKind::DeleteFile))
    }

    pub(crate) fn operate<T>(
        &self,
        now: Timestamp,
        operation: impl FnOnce(&mut Transaction) -> Result<T>,
    ) -> Result<T> {
        self.operate_or_read(now, false, operation)
    }

    /// Runs an operation after a batch of whatever is due, so that a late alarm does not show.
    /// Neither one's failure undoes the other.
    pub(crate) fn operate_or_read<T>(
        &self,
        now: Timestamp,
        read_only: bool,
        operation: impl FnOnce(&mut Transaction) -> Result<T>,
    ) -> Result<T> {
        if read_only {
            self.disk_was_full_at.set(Some(now));
        }
        let policy = || if read_only { WritePolicy::Refuse } else { self.write_policy(now) };
        self.wake(now, policy())?;
        for &kind in JobKind::ALL.iter().filter(|&&kind| !jobs::reaches_outside(kind)) {
            if policy() == WritePolicy::All {
                // A failure is logged, and the alarm tries again.
                let _ = self.run_if_due(now, kind);
            }
        }
        let value = self.transact(now, policy(), operation);
        if policy() == WritePolicy::All {
            self.set_alarm(|_, at| at);
        }
        value
    }

    /// For the later part of a request, which has nothing to write and has been admitted already.
    pub(crate) fn read<T>(
        &self,
        now: Timestamp,
        operation: impl FnOnce(&Transaction) -> Result<T>,
    ) -> Result<T> {
        self.wake(now, WritePolicy::Refuse)?;
        self.transact(now, WritePolicy::Refuse, |tx| operation(tx))
    }

    fn write_policy(&self, now: Timestamp) -> WritePolicy {
        match self.disk_was_full_at.get().map(|at| now.since(at)) {
            Some(0..FULL_DISK_PAUSE_MS) => WritePolicy::EssentialOnly,
            _ => WritePolicy::All,
        }
    }

    fn wake(&self, now: Timestamp, policy: WritePolicy) -> Result<()> {
        if self.state.borrow().is_some() {
            return Ok(());
        }
        let db = Database::new(self.platform.as_ref(), policy);
        self.platform.transaction(&mut || store::migrate(&db))?;
        let state = SpaceState::read(&db, now)?;
        let has_retention =
            self.settings.retention_ms.is_some() || state.due_at(JobKind::ApplyRetention).is_some();
        self.state.replace(Some(state));
        self.presumed_alarm.set(self.earliest_due(|_, at| at));
        // Before anything else can act, or be sent, in the name of someone who is no longer listed.
        if !matches!(self.settings.named_people, NamedPeople::Nobody) {
            self.transact(now, policy, people::setting::apply)
                .inspect_err(|_| drop(self.state.take()))?;
        }
        // The setting may have changed since the job was scheduled.
        if has_retention && policy == WritePolicy::All {
            self.transact(now, policy, |tx| {
                deleting::schedule_retention(tx).and_then(|()| notes::schedule_aging(tx))
            })
            .inspect_err(|_| drop(self.state.take()))?;
        }
        Ok(())
    }

    fn run_if_due(&self, now: Timestamp, kind: JobKind) -> Result<Vec<OutsideWork>> {
        let due_at = self.state.borrow().as_ref().and_then(|state| state.due_at(kind));
        if due_at.is_none_or(|at| at > now) {
            return Ok(Vec::new());
        }
        self.transact(now, WritePolicy::All, |tx| jobs::run_batch(tx, kind)).inspect_err(
            |problem| {
                self.platform.log("job.failed", &format!("{}: {}", kind.as_str(), problem.message));
            },
        )
    }

    fn transact<T>(
        &self,
        now: Timestamp,
        policy: WritePolicy,
        operation: impl FnOnce(&mut Transaction) -> Result<T>,
    ) -> Result<T> {
        let state =
            self.state.borrow().clone().ok_or_else(|| Problem::defect("the space is asleep"))?;
        let mut tx = Transaction::new(self.platform.as_ref(), &self.settings, now, state, policy);
        let value = tx.run(operation).inspect_err(|problem| {
            if problem.code == Code::StorageFull {
                self.disk_was_full_at.set(Some(now));
            }
        })?;
        if tx.db.has_written() {
            self.disk_was_full_at.set(None);
        }
        self.state.replace(Some(tx.state));
        Ok(value)
    }

    /// All jobs fold into the one alarm, so an idle space sets none.
    fn set_alarm(&self, adjust: impl Fn(JobKind, Timestamp) -> Timestamp) {
        let (earliest, presumed) = (self.earliest_due(adjust), self.presumed_alarm.take());
        match earliest {
            _ if self.alarm.replace(earliest) == earliest && presumed.is_none() => {}
            Some(at) if presumed == earliest => self.platform.confirm_alarm(at),
            _ => self.platform.set_alarm(earliest),
        }
    }

    fn earliest_due(&self, adjust: impl Fn(JobKind, Timestamp) -> Timestamp) -> Option<Timestamp> {
        let state = self.state.borrow();
        let state = state.as_ref()?;
        let kinds = state.due_times.iter().map(|&(kind, _)| kind);
        kinds.filter_map(|kind| Some(adjust(kind, state.due_at(kind)?))).min()
    }
}
