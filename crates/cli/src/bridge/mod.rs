//! `loopback mcp`: MCP over standard input and output, and the agent's side of Loopback.
//!
//! A tool call is made for the agent of its conversation. Anything else is relayed to the server's endpoint, and so
//! is a tool call when the server is too old to know agents.

mod agent;
mod conversation;
mod link;
mod output;
mod place;
mod relay;
mod run_file;
mod socket;
mod tool_call;

use std::collections::HashMap;
use std::io::{self, BufRead};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::Result;
use loopback_protocol::mcp::Client;
use serde_json::Value;
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use signal_hook::iterator::Signals;

use crate::api::Cancellation;
use crate::target::Target;
use crate::{credentials, terminal};
use agent::Agent;
use place::Place;

const TOKEN_NAME: &str = "stdio-bridge";
const PARSE_ERROR: i32 = -32700;
/// How long requests under way may still answer once the client has closed its end.
const SHUTDOWN_GRACE: Duration = Duration::from_secs(2);
const SHUTDOWN_POLL: Duration = Duration::from_millis(2);

pub struct Bridge {
    target: Target,
    wait_seconds: Option<u32>,
    /// `target`, with the token that tools are called with.
    agent_target: OnceLock<Target>,
    place: Place,
    /// What a client that opens with a handshake agreed, as the headers that must repeat it.
    session: Mutex<Vec<(&'static str, String)>>,
    /// As it last named itself.
    client: Mutex<Option<Client>>,
    /// By the client's id of their conversation, if it has one.
    agents: Mutex<HashMap<Option<String>, Arc<Agent>>>,
    /// Requests under way, by the JSON of their id.
    calls: Mutex<HashMap<String, Cancellation>>,
}

/// Serves until standard input ends.
pub fn run(target: Target, wait_seconds: Option<u32>) -> Result<()> {
    let bridge = Arc::new(Bridge {
        target,
        wait_seconds,
        agent_target: OnceLock::new(),
        place: Place::here()?,
        session: Mutex::default(),
        client: Mutex::default(),
        agents: Mutex::default(),
        calls: Mutex::default(),
    });
    let (mut signals, signalled) = (Signals::new([SIGHUP, SIGINT, SIGTERM])?, Arc::clone(&bridge));
    thread::spawn(move || {
        signals.forever().next();
        signalled.end_agents();
        std::process::exit(0);
    });
    for line in io::stdin()
        .lock()
        .split(b'\n')
        .map_while(Result::ok)
        .filter(|line| !line.trim_ascii().is_empty())
    {
        match serde_json::from_slice(&line) {
            Ok(message) => bridge.receive(message),
            Err(error) => {
                output::error(&Value::Null, PARSE_ERROR, &format!("That line is not JSON: {error}"))
            }
        }
    }
    let deadline = Instant::now() + SHUTDOWN_GRACE;
    // A relayed reply that was taken for a client that has died would count as delivered.
    while !locked(&bridge.calls).is_empty()
        && Instant::now() < deadline
        && !terminal::reader_has_left()
    {
        thread::sleep(SHUTDOWN_POLL);
    }
    bridge.end_agents();
    Ok(())
}

impl Bridge {
    fn receive(self: &Arc<Self>, message: Value) {
        let named = ["/params/clientInfo", "/params/_meta/io.modelcontextprotocol~1clientInfo"];
        let client = named.iter().find_map(|pointer| Client::from_info(message.pointer(pointer)?));
        if let Some(client) = &client {
            *locked(&self.client) = Some(client.clone());
        }
        if text_at(&message, "/method") == Some("notifications/cancelled")
            && let Some(cancellation) = message
                .pointer("/params/requestId")
                .and_then(|id| locked(&self.calls).remove(&id.to_string()))
        {
            cancellation.cancel();
            return locked(&self.agents).values().for_each(|agent| agent.update(|_| {}));
        }
        // Only a tool call can take long. The rest keep their order, which the handshake needs.
        if !relay::may_hold_tool_call(&message) {
            self.relay(&message, &Cancellation::default());
            // The roster shows an agent from its start, and not only from its first call.
            if client.is_some_and(|client| conversation::is_whole_process(&client))
                && self.agent_target.get().is_some()
            {
                self.agent_for(&message)
                    .err()
                    .iter()
                    .for_each(|error| terminal::note(format_args!("{error:#}")));
            }
            return;
        }
        let id = message.get("id").unwrap_or(&message).to_string();
        let cancellation = Cancellation::default();
        locked(&self.calls).insert(id.clone(), cancellation.clone());
        let bridge = Arc::clone(self);
        thread::spawn(move || {
            bridge.call_tool(message, &cancellation);
            locked(&bridge.calls).remove(&id);
        });
    }

    /// Without a credential of its own, the bridge gives agents an agent's token and never the admin's.
    fn agent_target(&self) -> Result<&Target> {
        if let Some(target) = self.agent_target.get() {
            return Ok(target);
        }
        let target = &self.target;
        let token = match &target.token {
            Some(token) => token.clone(),
            None => credentials::reuse_or_mint(target, &target.api()?, TOKEN_NAME)?,
        };
        Ok(self.agent_target.get_or_init(|| Target { token: Some(token), ..target.clone() }))
    }

    /// The agent of the conversation that a request belongs to, which is started if it is new.
    fn agent_for(&self, message: &Value) -> Result<Arc<Agent>> {
        let (target, client) = (self.agent_target()?, locked(&self.client).clone());
        let conversation = client.as_ref().and_then(|client| conversation::id_of(client, message));
        let mut agents = locked(&self.agents);
        if let Some(agent) = agents.get(&conversation) {
            return Ok(Arc::clone(agent));
        }
        let name = client.as_ref().map_or("unknown", |client| &client.name);
        let agent = Agent::start(target, &self.place, name, conversation.as_deref())?;
        agents.insert(conversation, Arc::clone(&agent));
        Ok(agent)
    }

    fn end_agents(&self) {
        let agents = locked(&self.agents);
        thread::scope(|scope| agents.values().for_each(|agent| drop(scope.spawn(|| agent.end()))));
    }
}

fn text_at<'a>(message: &'a Value, pointer: &str) -> Option<&'a str> {
    message.pointer(pointer)?.as_str()
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
