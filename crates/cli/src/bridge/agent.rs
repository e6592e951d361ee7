//! One conversation, as this bridge runs it: a [`Courier`] that its calls and its link share.

use std::io::Write;
use std::os::unix::net::UnixStream;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError, mpsc};
use std::thread;
use std::time::Duration;

use anyhow::Result;
use loopback_courier::{Courier, ToolRequest};
use loopback_protocol::{
    AGENT_KEY_HEADER, Acknowledgements, AgentReport, AgentState, BridgeFrame, BridgeSync,
    BridgeSyncReply,
};
use serde::Serialize;
use serde::de::DeserializeOwned;
use ureq::http::Method;

use super::hooks::Turn;
use super::offers::{Offer, Offers};
use super::place::Place;
use super::run_file::RunFile;
use super::{link, locked};
use crate::api::Api;
use crate::target::Target;
use crate::{secret, terminal};

/// Clients kill a server that is slow to leave.
const GOODBYE_TIMEOUT: Duration = Duration::from_secs(1);
/// A socket may have died without a sign, and posting a call that it has carried does no harm.
const OFFER_TIMEOUT: Duration = Duration::from_secs(2);

pub struct Agent {
    /// Its secret.
    pub key: String,
    pub target: Target,
    pub place: Place,
    /// Locked before the courier, where both are.
    pub turn: Mutex<Turn>,
    pub offers: Offers,
    is_cut_off: AtomicBool,
    courier: Mutex<Courier>,
    changed: Condvar,
    /// A byte here rouses the link's thread.
    doorbell: UnixStream,
    /// Absent where the data folder cannot be written to.
    run_file: Option<RunFile>,
}

impl Agent {
    pub fn start(
        target: &Target,
        place: &Place,
        client: &str,
        conversation: Option<&str>,
        state: AgentState,
    ) -> Result<Arc<Self>> {
        let run = secret::random_id()?;
        let (run_file, key, neighbours, unconfirmed) =
            match RunFile::begin(target, place, client, conversation, &run) {
                Ok(begun) => {
                    (Some(begun.file), begun.key, Some(begun.neighbours), begun.unconfirmed)
                }
                Err(error) => {
                    terminal::note(format_args!(
                        "{error:#}; a resumed conversation will count as a new agent"
                    ));
                    (None, secret::random()?, None, Acknowledgements::default())
                }
            };
        let report = AgentReport {
            run,
            started_at: Some(crate::clock::now()),
            state,
            client: client.into(),
            host: place.host.clone(),
            folder: place.folder.to_string_lossy().into_owned(),
            project: place.project.clone(),
            branch: place.branch(),
            stops: 0,
            last_words: None,
            has_hooks: false,
            can_wake: false,
            neighbours,
        };
        let (doorbell, rung) = UnixStream::pair()?;
        doorbell.set_nonblocking(true)?;
        rung.set_nonblocking(true)?;
        let agent = Arc::new(Self {
            key,
            target: target.clone(),
            place: place.clone(),
            turn: Mutex::new(Turn::new(state)),
            offers: Offers::default(),
            is_cut_off: AtomicBool::new(false),
            courier: Mutex::new(Courier::new(report, unconfirmed)),
            changed: Condvar::new(),
            doorbell,
            run_file,
        });
        let linked = Arc::clone(&agent);
        thread::spawn(move || link::keep_up(&linked, &rung));
        Ok(agent)
    }

    /// For reading. A change goes through [`Self::update`].
    pub fn courier(&self) -> MutexGuard<'_, Courier> {
        locked(&self.courier)
    }

    /// Changes the courier, and tells everything that waits on it.
    pub fn update<T>(&self, change: impl FnOnce(&mut Courier) -> T) -> T {
        let value = self.change(change);
        self.ring();
        value
    }

    /// For the link's thread, which need not rouse itself.
    pub fn receive(&self, frame: BridgeFrame) {
        self.change(|courier| courier.receive(frame));
    }

    fn change<T>(&self, change: impl FnOnce(&mut Courier) -> T) -> T {
        let mut courier = self.courier();
        let (recorded, unreported) =
            (courier.as_ended(&self.key), courier.unreported_runs().to_vec());
        let value = change(&mut courier);
        if let Some(file) = &self.run_file {
            let current = courier.as_ended(&self.key);
            if current != recorded {
                // Otherwise the server has it in a moment.
                terminal::note_failure(file.record(&current, self.is_cut_off()));
            }
            if !unreported.is_empty() && courier.is_registered() {
                terminal::note_failure(file.forget(&unreported));
            }
        }
        drop(courier);
        self.changed.notify_all();
        value
    }

    /// Makes a call's move on the socket. If the call is still moving afterwards, it must be posted.
    pub fn offer(&self, call_id: &str, request: ToolRequest, budget_seconds: Option<u32>) {
        let (under_way, ended) = mpsc::channel();
        self.offers.add(Offer { call_id: call_id.into(), request, budget_seconds, under_way });
        self.ring();
        let _ = ended.recv_timeout(OFFER_TIMEOUT);
    }

    fn ring(&self) {
        // A full buffer means that it has been rung already.
        let _ = (&self.doorbell).write(&[0]);
    }

    /// Says whether `condition` came to hold in time.
    pub fn wait_until(&self, timeout: Duration, condition: impl Fn(&Courier) -> bool) -> bool {
        let waited =
            self.changed.wait_timeout_while(self.courier(), timeout, |courier| !condition(courier));
        !waited.unwrap_or_else(PoisonError::into_inner).1.timed_out()
    }

    pub fn has_ended(&self) -> bool {
        self.courier().report.state == AgentState::Gone
    }

    /// Whether the last try to reach the server failed.
    pub fn is_cut_off(&self) -> bool {
        self.is_cut_off.load(Ordering::Relaxed)
    }

    pub fn note_link(&self, is_up: bool) {
        self.is_cut_off.store(!is_up, Ordering::Relaxed);
    }

    pub fn post<T: DeserializeOwned>(
        &self,
        api: &Api,
        path: &str,
        body: &impl Serialize,
    ) -> Result<T> {
        let api = api.with_short_timeout();
        let request = api.route(Method::POST, path).header(AGENT_KEY_HEADER, &self.key);
        api.json(api.send(
            request.header("Content-Type", "application/json"),
            serde_json::to_string(body)?,
        )?)
    }

    /// One sync without the socket.
    pub fn poll(&self, api: &Api, sync: &BridgeSync) -> Result<()> {
        let BridgeSyncReply { frames } = self.post(api, "/agent/sync", sync)?;
        self.update(|courier| frames.into_iter().for_each(|frame| courier.receive(frame)));
        Ok(())
    }

    /// Says whether the sync was answered in time. A slower one goes on meanwhile.
    pub fn poll_within(self: &Arc<Self>, timeout: Duration, sync: BridgeSync) -> bool {
        let (agent, (done, outcome)) = (Arc::clone(self), mpsc::channel());
        thread::spawn(move || {
            done.send(agent.target.running_api().and_then(|api| agent.poll(&api, &sync)))
        });
        matches!(outcome.recv_timeout(timeout), Ok(Ok(())))
    }

    /// The server takes this run to be over, though it is not. It goes on as a new one.
    pub fn begin_new_run(&self) -> Result<()> {
        let run = secret::random_id()?;
        self.update(|courier| {
            if courier.report.state != AgentState::Gone {
                courier.report.run = run;
            }
        });
        Ok(())
    }

    /// Tells the server that it has gone. Failing that, the next bridge in this place will.
    pub fn end(self: &Arc<Self>) {
        let (sync, ended) = self.update(|courier| {
            courier.report.state = AgentState::Gone;
            (courier.sync(), courier.as_ended(&self.key))
        });
        if self.poll_within(GOODBYE_TIMEOUT, sync)
            && let Some(file) = &self.run_file
            && self.courier().unconfirmed().is_empty()
        {
            let _ = file.forget(&[ended]);
        }
        // The conversation may be resumed while this process lives.
        self.run_file.iter().for_each(RunFile::release);
    }
}
