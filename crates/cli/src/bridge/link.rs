//! Keeps an agent in touch with its space for as long as it runs: on a socket, and else by polling.

use std::collections::BTreeMap;
use std::io::Read;
use std::os::unix::net::UnixStream;
use std::time::{Duration, Instant};

use anyhow::{Result, bail, ensure};
use loopback_courier::Uplink;
use loopback_protocol::{BridgeFrame, BridgeSync, Code};
use rustix::event::{PollFd, PollFlags, Timespec, poll};

use super::agent::Agent;
use super::offers::Offer;
use super::socket::Socket;
use crate::api::{Api, as_problem, is_refusal, refusal_status};
use crate::target::RESTART_GRACE;

const PING_AFTER: Duration = Duration::from_secs(10);
/// A link that has brought nothing for this long after a ping or a sync is dead.
const ANSWER_TIMEOUT: Duration = Duration::from_secs(10);
const FIRST_PAUSE: Duration = Duration::from_millis(100);
/// Well within the time that the server gives an agent to come back.
const LONGEST_PAUSE: Duration = Duration::from_secs(3);
const POLL_WHILE_WAITING: Duration = Duration::from_secs(1);
const POLL_OTHERWISE: Duration = Duration::from_secs(3);
/// For what will not change soon: a socket that a proxy refuses, a server without agents, a refused credential.
const LONG_PAUSE: Duration = Duration::from_secs(60);
/// With the server answering polls meanwhile.
const SOCKET_FAILURES_MAX: u32 = 3;

pub fn keep_up(agent: &Agent, doorbell: &UnixStream) {
    let (mut pause, mut outage) = (FIRST_PAUSE, None::<Instant>);
    let (mut socket_failures, mut socket_tried_at) = (0, Instant::now());
    while !agent.has_ended() {
        if socket_failures < SOCKET_FAILURES_MAX || socket_tried_at.elapsed() > LONG_PAUSE {
            socket_tried_at = Instant::now();
            let mut was_answered = false;
            // Whatever ended it, the poll that follows finds out.
            let _ = agent
                .target
                .running_api()
                .and_then(|api| use_socket(agent, &api, doorbell, &mut was_answered));
            agent.offers.close();
            let has_lasted = was_answered && socket_tried_at.elapsed() > LONGEST_PAUSE;
            socket_failures = if has_lasted { 0 } else { socket_failures + 1 };
        }
        if agent.has_ended() {
            return;
        }
        let sync = agent.courier().sync();
        let polled = api_for(agent, &sync, outage).and_then(|api| agent.poll(&api, &sync));
        agent.note_link(polled.is_ok());
        let wait = match polled {
            Ok(()) => {
                (pause, outage) = (FIRST_PAUSE, None);
                match socket_failures {
                    ..SOCKET_FAILURES_MAX => FIRST_PAUSE * socket_failures,
                    _ if sync.waits.is_empty() => POLL_OTHERWISE,
                    _ => POLL_WHILE_WAITING,
                }
            }
            Err(error) if is_refusal(&error, Code::AgentEnded) && agent.begin_new_run().is_ok() => {
                FIRST_PAUSE
            }
            Err(error) => match (refusal_status(&error), as_problem(&error)) {
                (Some(400..=404), Some(problem)) => {
                    agent.update(|courier| courier.refuse_waits(&problem));
                    LONG_PAUSE
                }
                _ => {
                    (socket_failures, outage) = (0, outage.or(Some(Instant::now())));
                    pause = LONGEST_PAUSE.min(pause * 2);
                    pause
                }
            },
        };
        agent.wait_until(wait, |courier| courier.sync() != sync);
    }
}

/// A local server that has crashed is started again, but only for a call that is waiting.
fn api_for(agent: &Agent, sync: &BridgeSync, outage: Option<Instant>) -> Result<Api> {
    let target = &agent.target;
    let has_crashed = outage.is_some_and(|since| since.elapsed() > RESTART_GRACE)
        && target.home.is_meant_to_serve();
    if has_crashed && !sync.waits.is_empty() { target.api() } else { target.running_api() }
}

/// Returns once the socket has failed or the agent has ended.
fn use_socket(
    agent: &Agent,
    api: &Api,
    mut doorbell: &UnixStream,
    was_answered: &mut bool,
) -> Result<()> {
    let mut socket = Socket::open(api, &agent.key)?;
    let (mut uplink, mut carried) = (Uplink::default(), BTreeMap::new());
    let (mut heard_at, mut asked_at) = (Instant::now(), None::<Instant>);
    agent.offers.open();
    while !agent.has_ended() {
        while doorbell.read(&mut [0; 64]).is_ok_and(|count| count > 0) {}
        while let Some(text) = socket.receive()? {
            (heard_at, asked_at) = (Instant::now(), None);
            // What is not a frame is a pong.
            match serde_json::from_str(&text) {
                Ok(BridgeFrame::Refused { call_id: None, problem }) => bail!(problem),
                Ok(frame) => {
                    *was_answered = true;
                    agent.note_link(true);
                    uplink.note(&frame);
                    let answered = match &frame {
                        BridgeFrame::Moved { call_id, .. } | BridgeFrame::Declined { call_id } => {
                            carried.remove(call_id)
                        }
                        _ => None,
                    };
                    agent.receive(frame);
                    drop(answered);
                }
                Err(_) => {}
            }
        }
        let mut syncs = Vec::new();
        for Offer { call_id, request, budget_seconds, under_way } in agent.offers.take() {
            if let Some(sync) = uplink.carry(&agent.courier(), &call_id, request, budget_seconds) {
                syncs.push(sync);
                carried.insert(call_id, under_way);
            }
        }
        syncs.extend(uplink.next_sync(&agent.courier()));
        for sync in syncs {
            socket.send(serde_json::to_string(&sync)?)?;
            asked_at = asked_at.or(Some(Instant::now()));
        }
        if asked_at.is_none() && heard_at.elapsed() >= PING_AFTER {
            socket.send("ping".into())?;
            asked_at = Some(Instant::now());
        }
        socket.flush()?;
        ensure!(asked_at.is_none_or(|at| at.elapsed() < ANSWER_TIMEOUT), "the link is dead");

        let until = asked_at.map_or(heard_at + PING_AFTER, |at| at + ANSWER_TIMEOUT);
        let events =
            if socket.is_backed_up { PollFlags::IN | PollFlags::OUT } else { PollFlags::IN };
        let mut watched =
            [PollFd::new(&socket.connection, events), PollFd::new(&doorbell, PollFlags::IN)];
        let _ = poll(
            &mut watched,
            Some(&Timespec::try_from(until.saturating_duration_since(Instant::now()))?),
        );
    }
    Ok(())
}
