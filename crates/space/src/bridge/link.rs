//! An agent's one socket. It remembers its bridge's latest sync, and nothing else.

use std::{collections::BTreeSet, rc::Rc};

use loopback_domain::{AgentRecord, AskRecord, AskResult, wording::Report};
use loopback_notify::Site;
use loopback_protocol::{Acknowledgements, BridgeFrame, Problem, Timestamp};
use serde::{Deserialize, Serialize};

use super::{
    output_at,
    sync::{self, Listener},
};
use crate::{
    Authorization, Caller, Result, Socket, SocketAdmission, Space, access,
    agent::{results, waiters},
    roster::{Spell, presence},
    sockets::{self, ALL_BRIDGES, Attachment, CREDENTIAL_ENDED, NORMAL, attachment_of},
    to_json,
    transaction::Transaction,
    wait::{AwaitedAsks, WaitTerms},
};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct BridgeSocketRequest {
    pub authorization: Authorization,
    pub site: Site,
    /// Absent if each call must pass through the Worker.
    #[serde(default)]
    pub call_terms: Option<WaitTerms>,
    /// An attempt has met a full disk.
    pub read_only: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct BridgeLink {
    pub caller: Caller,
    pub site: Site,
    pub call_terms: Option<WaitTerms>,
    pub waits: Vec<CallInWait>,
    pub takes_messages: bool,
    pub spell: Option<Spell>,
    /// The stamp of its first sync, or of the latest that changed `spell`.
    #[serde(default)]
    pub changed: Option<i64>,
    pub heard_at: Timestamp,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct CallInWait {
    pub call_id: String,
    pub awaited: AwaitedAsks,
}

impl BridgeLink {
    pub fn awaited_ids(&self) -> impl Iterator<Item = &str> {
        self.waits.iter().flat_map(|wait| wait.awaited.ids())
    }

    pub(super) const fn listener(&self) -> Listener<'_> {
        Listener {
            site: &self.site,
            takes_messages: self.takes_messages,
            takes_calls: self.call_terms.is_some(),
        }
    }
}

impl Space {
    pub fn admit_bridge_socket(
        &self,
        now: Timestamp,
        request: BridgeSocketRequest,
    ) -> Result<SocketAdmission> {
        self.operate_or_read(now, request.read_only, |tx| {
            // Its frames could not be answered, and a bridge that polls still gets saved answers.
            if !tx.db.does_housekeeping() {
                return Err(Problem::storage_full());
            }
            let caller = access::admit(tx, request.authorization)?;
            let id = caller
                .agent_id
                .clone()
                .ok_or_else(|| Problem::defect("a bridge without an agent"))?;
            let is_theirs = |link: &BridgeLink| link.caller.actor.id == caller.actor.id;
            let mut spell = None;
            for (socket, link) in with_tag(tx, &tag_of(&id)).filter(|(_, link)| is_theirs(link)) {
                spell = link.spell;
                end(tx, socket, &link, NORMAL, "Replaced by a newer connection");
            }
            let link = BridgeLink {
                caller,
                site: request.site,
                call_terms: request.call_terms,
                waits: Vec::new(),
                spell,
                changed: None,
                takes_messages: false,
                heard_at: now,
            };
            let tags = vec![ALL_BRIDGES.into(), tag_of(&id)];
            Ok(SocketAdmission {
                tags,
                replaced: None,
                attachment: Attachment::Bridge(link),
                frames: Vec::new(),
            })
        })
    }
}

pub fn handle_close(space: &Space, now: Timestamp, link: &BridgeLink) {
    let noted = space.operate(now, |tx| {
        waiters::note_detached(tx, link.awaited_ids());
        let id = link.caller.agent_id.as_deref().filter(|_| tx.db.does_housekeeping());
        id.map_or(Ok(()), |id| presence::note_closed_socket(tx, id, link.spell))
    });
    if let Err(problem) = noted {
        space.platform.log("bridge.detach_failed", &problem.message);
    }
}

/// Hands a new result to every bridged call that waits for it. True if there was one.
pub fn serve(
    tx: &mut Transaction,
    ask: &AskRecord,
    result: AskResult,
    report: &Report,
) -> Result<bool> {
    let mut served = false;
    for (socket, link) in waiting_on(tx, ask) {
        if link.caller.has_expired(tx.now) {
            end(tx, socket, &link, CREDENTIAL_ENDED, "The credential expired");
            continue;
        }
        for CallInWait { call_id, awaited } in
            link.waits.iter().filter(|wait| wait.awaited.includes(&ask.head.id))
        {
            // Two of its asks may expire in one transaction, and it takes only one result.
            if awaited.asks.len() > 1 && !tx.served_calls.insert(call_id.clone()) {
                continue;
            }
            waiters::note_detached(tx, awaited.ids().filter(|id| *id != ask.head.id));
            let report = results::addressed(tx, &link.caller, ask, awaited, report.clone())?;
            let output = output_at(&link.site, report, result)?;
            send(tx, &socket, &[BridgeFrame::Result { call_id: call_id.clone(), output }])?;
            let (socket, call_id) = (Rc::clone(&socket), call_id.clone());
            tx.after_commit(move || forget_wait(socket.as_ref(), &call_id));
            served = true;
        }
    }
    Ok(served)
}

/// The sockets with a call that waits on this ask.
pub fn waiting_on(tx: &Transaction, ask: &AskRecord) -> Vec<(Rc<dyn Socket>, BridgeLink)> {
    let tag = if ask.has_guests {
        Some(ALL_BRIDGES.into())
    } else {
        ask.head.agent_id.as_deref().map(tag_of)
    };
    let links = tag.into_iter().flat_map(|tag| with_tag(tx, &tag));
    links.filter(|(_, link)| link.awaited_ids().any(|id| id == ask.head.id)).collect()
}

/// The asks that any bridged call waits on. It looks at every socket only once while the space is awake.
pub fn all_awaited_ids(tx: &Transaction) -> Vec<String> {
    let links: Vec<_> = match tx.state.waiting_agents.take() {
        Some(agents) => agents.iter().flat_map(|id| with_tag(tx, &tag_of(id))).collect(),
        None => all(tx).collect(),
    };
    let waiting = || links.iter().map(|(_, link)| link).filter(|link| !link.waits.is_empty());
    let agents: BTreeSet<_> = waiting().filter_map(|link| link.caller.agent_id.clone()).collect();
    tx.state.waiting_agents.replace(Some(agents));
    waiting().flat_map(BridgeLink::awaited_ids).map(String::from).collect()
}

/// Once committed, has the socket remember this.
pub(super) fn attach(
    tx: &mut Transaction,
    socket: &Rc<dyn Socket>,
    link: BridgeLink,
) -> Result<()> {
    let waiter = link.caller.agent_id.clone().filter(|_| !link.waits.is_empty());
    let (socket, attachment) = (Rc::clone(socket), to_json(&Attachment::Bridge(link))?);
    let waiting_agents = Rc::clone(&tx.state.waiting_agents);
    tx.after_commit(move || {
        socket.attach(&attachment);
        if let Some(agents) = waiting_agents.borrow_mut().as_mut() {
            agents.extend(waiter);
        }
    });
    Ok(())
}

/// Tells an agent's bridge that its messages, its uncollected answers or its person's absence changed.
pub fn send_news(tx: &mut Transaction, record: &AgentRecord) -> Result<()> {
    for (socket, link) in with_tag(tx, &tag_of(&record.agent.id)) {
        if link.caller.has_expired(tx.now) {
            end(tx, socket, &link, CREDENTIAL_ENDED, "The credential expired");
        } else if link.caller.actor.id == record.agent.person.id {
            let frames =
                sync::news(tx, record, link.listener(), Vec::new(), Acknowledgements::default())?;
            send(tx, &socket, &frames)?;
        }
    }
    Ok(())
}

pub fn send_news_by_id(tx: &mut Transaction, agent_id: &str) -> Result<()> {
    tx.db.agents().by_id(agent_id)?.map_or(Ok(()), |record| send_news(tx, &record))
}

pub fn send_news_to_agents_of(tx: &mut Transaction, actor_id: &str) -> Result<()> {
    let theirs = all(tx).filter(|(_, link)| link.caller.actor.id == actor_id);
    theirs.filter_map(|(_, link)| link.caller.agent_id).try_for_each(|id| send_news_by_id(tx, &id))
}

/// When its latest frame or ping came, if it has a socket.
pub fn last_heard_at(tx: &Transaction, agent_id: &str) -> Option<Timestamp> {
    latest_word(tx, agent_id).map(|(at, _)| at)
}

/// The same, with what its latest frame said of waiting.
pub fn latest_word(tx: &Transaction, agent_id: &str) -> Option<(Timestamp, Option<Spell>)> {
    let tag = tag_of(agent_id);
    let link = with_tag(tx, &tag).map(|(_, link)| link).max_by_key(|link| link.heard_at)?;
    Some((link.heard_at.max(tx.platform.last_ping(&tag).unwrap_or_default()), link.spell))
}

pub fn close(tx: &mut Transaction, agent_id: &str, reason: &'static str) {
    for (socket, link) in with_tag(tx, &tag_of(agent_id)) {
        end(tx, socket, &link, NORMAL, reason);
    }
}

/// Once committed, closes the sockets of the callers that `which` picks.
pub fn close_where(
    tx: &mut Transaction,
    code: u16,
    reason: &'static str,
    which: impl Fn(&Caller) -> bool,
) {
    for (socket, link) in all(tx).filter(|(_, link)| which(&link.caller)) {
        end(tx, socket, &link, code, reason);
    }
}

pub fn all(tx: &Transaction) -> impl Iterator<Item = (Rc<dyn Socket>, BridgeLink)> + use<> {
    with_tag(tx, ALL_BRIDGES)
}

fn end(
    tx: &mut Transaction,
    socket: Rc<dyn Socket>,
    link: &BridgeLink,
    code: u16,
    reason: &'static str,
) {
    waiters::note_detached(tx, link.awaited_ids());
    tx.after_commit(move || sockets::close(socket.as_ref(), code, reason));
}

pub(super) fn send(
    tx: &mut Transaction,
    socket: &Rc<dyn Socket>,
    frames: &[BridgeFrame],
) -> Result<()> {
    let (socket, frames) =
        (Rc::clone(socket), frames.iter().map(to_json).collect::<Result<Vec<_>>>()?);
    tx.after_commit(move || frames.iter().for_each(|frame| socket.send(frame)));
    Ok(())
}

fn forget_wait(socket: &dyn Socket, call_id: &str) {
    if let Attachment::Bridge(mut link) = attachment_of(socket) {
        link.waits.retain(|wait| wait.call_id != call_id);
        socket.attach(&to_json(&Attachment::Bridge(link)).unwrap_or_default());
    }
}

fn tag_of(agent_id: &str) -> String {
    format!("agent {agent_id}")
}

fn with_tag(
    tx: &Transaction,
    tag: &str,
) -> impl Iterator<Item = (Rc<dyn Socket>, BridgeLink)> + use<> {
    tx.platform.sockets(tag).into_iter().filter_map(|socket| match attachment_of(socket.as_ref()) {
        Attachment::Bridge(link) => Some((socket, link)),
        _ => None,
    })
}
