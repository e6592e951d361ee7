//! Starting a turn in an idle agent that has mail.

use std::path::PathBuf;
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use loopback_courier::Courier;
use loopback_protocol::AgentState;

use super::agent::Agent;
use super::hooks::pass_mail;
use super::{Bridge, locked};
use crate::adapters::{Adapter, Waking, codex};
use crate::hook_link::{HookSocket, Wake};
use crate::terminal::is_closed_at_far_end;

/// How soon a plugin that has gone, or a change of the user's setting, shows in the roster.
const LOOK_INTERVAL: Duration = Duration::from_secs(1);
/// A plugin is away for a moment between two waits.
const PLUGIN_GRACE: Duration = Duration::from_secs(5);
/// Without its daemon, Codex looks at its queue only now and then.
const TURN_START_TIMEOUT: Duration = Duration::from_secs(60);

#[derive(Default)]
pub struct Attempts {
    is_watched: bool,
    /// No more is tried until a turn has begun by other means.
    pub has_failed: bool,
    pub codex_home: Option<PathBuf>,
}

/// The client's plugin, which waits for one [`Wake`] at a time.
#[derive(Default)]
pub struct Plugin {
    presence: Mutex<Presence>,
    returned: Condvar,
    /// Held from handing a wake over until the plugin has said what became of it.
    errand: Mutex<()>,
}

#[derive(Default)]
struct Presence {
    socket: Option<HookSocket>,
    seen_at: Option<Instant>,
    was_delivered: Option<bool>,
}

pub fn is_by_plugin(adapter: &Adapter) -> bool {
    adapter.waking == Waking::ByPlugin
}

impl Bridge {
    /// Watches the agent until it ends, unless that is being done.
    pub(super) fn keep_wakeable(self: &Arc<Self>, agent: &Arc<Agent>, conversation: &str) {
        if std::mem::replace(&mut locked(&agent.turn).waking.is_watched, true) {
            return;
        }
        let (bridge, agent) = (Arc::clone(self), Arc::clone(agent));
        let conversation = conversation.to_owned();
        thread::spawn(move || bridge.watch(&agent, &conversation));
    }

    fn watch(&self, agent: &Arc<Agent>, conversation: &str) {
        let waking = self.adapter().map_or(Waking::Impossible, |adapter| adapter.waking);
        let has_queue = waking == Waking::ByCodexQueue && codex::has_queue();
        while !agent.has_ended() {
            let can_wake = (has_queue || self.plugin.is_there())
                && !locked(&agent.turn).waking.has_failed
                && !self.target.home.no_waking().exists();
            if agent.courier().report.can_wake != can_wake {
                agent.update(|courier| courier.report.can_wake = can_wake);
            }
            if !agent.courier().should_wake() {
                agent.wait_until(LOOK_INTERVAL, Courier::should_wake);
            } else if has_queue {
                wake_by_queue(agent, conversation);
            } else {
                self.wake_by_plugin(agent, conversation);
            }
        }
    }

    fn wake_by_plugin(&self, agent: &Arc<Agent>, conversation: &str) {
        pass_mail(agent, true, |mail| {
            let Some(text) = mail else { return false };
            // Before the turn can begin, so that this cannot follow its end.
            change_state(agent, AgentState::Idle, AgentState::Working);
            let wake = Wake { conversation: conversation.into(), text: text.into() };
            let was_delivered = self.plugin.deliver(&wake);
            if was_delivered != Some(true) {
                give_up(agent, was_delivered.is_some());
            }
            was_delivered == Some(true)
        });
    }
}

/// The hook of the turn that this starts passes the mail on.
fn wake_by_queue(agent: &Agent, thread: &str) {
    let codex_home = locked(&agent.turn).waking.codex_home.clone();
    let stops = agent.courier().report.stops;
    change_state(agent, AgentState::Idle, AgentState::Working);
    let deadline = Instant::now() + TURN_START_TIMEOUT;
    let is_queued = codex::start_turn(thread, codex_home.as_deref());
    while is_queued && Instant::now() < deadline {
        let has_moved_on = |courier: &Courier| {
            courier.report.stops != stops || courier.report.state != AgentState::Working
        };
        if agent.wait_until(LOOK_INTERVAL, has_moved_on) || locked(&agent.turn).is_running {
            return;
        }
    }
    give_up(agent, true);
}

fn give_up(agent: &Agent, has_failed: bool) {
    let mut turn = locked(&agent.turn);
    turn.waking.has_failed = has_failed;
    if !turn.is_running {
        change_state(agent, AgentState::Working, AgentState::Idle);
    }
}

fn change_state(agent: &Agent, from: AgentState, to: AgentState) {
    agent.update(|courier| {
        if courier.report.state == from {
            courier.report.state = to;
        }
    });
}

impl Plugin {
    pub fn attend(&self, socket: HookSocket, was_delivered: Option<bool>) {
        *locked(&self.presence) =
            Presence { socket: Some(socket), seen_at: Some(Instant::now()), was_delivered };
        self.returned.notify_all();
    }

    fn is_there(&self) -> bool {
        let mut presence = locked(&self.presence);
        presence.socket.take_if(|socket| is_closed_at_far_end(socket.stream()));
        if presence.socket.is_some() {
            presence.seen_at = Some(Instant::now());
        }
        presence.seen_at.is_some_and(|at| at.elapsed() < PLUGIN_GRACE)
    }

    /// `None` if the plugin never had it, so that it can be tried again.
    fn deliver(&self, wake: &Wake) -> Option<bool> {
        let _errand = locked(&self.errand);
        let once_back = |timeout| {
            let is_away = |presence: &mut Presence| presence.socket.is_none();
            let waited = self.returned.wait_timeout_while(locked(&self.presence), timeout, is_away);
            waited.unwrap_or_else(PoisonError::into_inner).0
        };
        let socket = once_back(PLUGIN_GRACE).socket.take()?;
        socket.send(wake).ok()?;
        let presence = once_back(TURN_START_TIMEOUT);
        if presence.socket.is_some() { presence.was_delivered } else { Some(false) }
    }
}
