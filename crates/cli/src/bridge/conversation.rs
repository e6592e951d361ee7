//! Which of a client's conversations a request or a hook belongs to, and the agent of each.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;
use std::thread;

use anyhow::Result;
use loopback_protocol::AgentState;
use serde_json::Value;

use super::agent::Agent;
use super::{Bridge, locked, text_at};
use crate::adapters::{Adapter, Conversations};
use crate::home::setting;
use crate::hook_link::{Happening, HookReport};

#[derive(Default)]
pub struct Agents {
    /// By the client's id of their conversation, if it has one.
    by_conversation: HashMap<Option<String>, Arc<Agent>>,
    /// Of conversations that take turns, the one that a hook last named.
    current: Option<String>,
}

impl Bridge {
    pub(super) fn adapter(&self) -> Option<&'static Adapter> {
        Adapter::named(&locked(&self.client).as_ref()?.name)
    }

    fn conversations(&self) -> Conversations {
        let is_vs_code = locked(&self.client)
            .as_ref()
            .is_some_and(|client| client.name.starts_with("Visual Studio Code"));
        match self.adapter() {
            Some(adapter) => adapter.conversations,
            None if is_vs_code => {
                Conversations::NamedInCall { pointer: "/params/_meta/vscode.conversationId" }
            }
            None => Conversations::InTurn { variable: None },
        }
    }

    /// Whether there is an agent to show before any call or hook.
    pub(super) fn has_conversation_from_start(&self) -> bool {
        !matches!(self.conversations(), Conversations::NamedInCall { .. })
    }

    /// The id that a call carries, which is taken out if it is among the tool's arguments.
    pub(super) fn take_conversation(&self, message: &mut Value) -> Option<String> {
        match self.conversations() {
            Conversations::NamedInCall { pointer } => text_at(message, pointer).map(str::to_owned),
            Conversations::NamedInArgument { argument } => {
                let arguments = message.pointer_mut("/params/arguments")?.as_object_mut()?;
                arguments.remove(argument)?.as_str().map(str::to_owned)
            }
            _ => None,
        }
    }

    /// The agent of a call that carried this id or none. It is started if it is new.
    pub(super) fn agent_for(&self, carried: Option<String>) -> Result<Arc<Agent>> {
        let conversations = self.conversations();
        let mut agents = locked(&self.agents);
        let conversation = match conversations {
            Conversations::InTurn { variable } => {
                agents.current.clone().or_else(|| setting(variable?))
            }
            Conversations::NamedAtStart { variable } => setting(variable),
            _ => carried,
        };
        self.running_agent(&mut agents, conversation, AgentState::Working)
    }

    /// `None` if the conversation is another bridge's, or is over.
    pub(super) fn agent_for_hook(&self, report: &HookReport) -> Result<Option<Arc<Agent>>> {
        let (conversations, id) = (self.conversations(), Some(report.conversation.clone()));
        let mut agents = locked(&self.agents);
        let known = agents.by_conversation.get(&id).cloned();
        let begins = matches!(report.happening, Happening::Started | Happening::TurnBegan);
        if known.as_ref().is_some_and(|agent| agent.has_ended()) && !begins {
            return Ok(None);
        }
        let is_ours = match conversations {
            _ if report.happening == Happening::Ended => return Ok(known),
            Conversations::InTurn { .. } => {
                if agents.current != id && (begins || agents.current.is_none()) {
                    agents.change_to(&report.conversation);
                }
                agents.current == id
            }
            Conversations::NamedAtStart { variable } => setting(variable) == id,
            Conversations::NamedInCall { .. } => known.is_some(),
            Conversations::NamedInArgument { .. } => self.serves_folder(&report.folder),
        };
        let has_started = report.happening == Happening::Started;
        let state = if has_started { AgentState::Idle } else { AgentState::Working };
        is_ours.then(|| self.running_agent(&mut agents, id, state)).transpose()
    }

    /// A client that works in several folders has a bridge in each.
    pub(super) fn serves_folder(&self, folder: &Path) -> bool {
        !matches!(self.conversations(), Conversations::NamedInArgument { .. })
            || folder.canonicalize().is_ok_and(|folder| folder == self.place.folder)
    }

    pub(super) fn all_agents(&self) -> Vec<Arc<Agent>> {
        locked(&self.agents).by_conversation.values().cloned().collect()
    }

    fn running_agent(
        &self,
        agents: &mut Agents,
        conversation: Option<String>,
        state: AgentState,
    ) -> Result<Arc<Agent>> {
        let known = agents.by_conversation.get(&conversation);
        if let Some(agent) = known.filter(|agent| !agent.has_ended()) {
            return Ok(Arc::clone(agent));
        }
        let named = locked(&self.client).as_ref().map(|client| client.name.clone());
        let client = self.adapter().map(|adapter| adapter.name).or(named.as_deref());
        let (target, client) = (self.agent_target()?, client.unwrap_or("unknown"));
        let agent = Agent::start(target, &self.place, client, conversation.as_deref(), state)?;
        agents.by_conversation.insert(conversation, Arc::clone(&agent));
        Ok(agent)
    }
}

impl Agents {
    /// An agent that had no id yet was this conversation all along. Any other is over.
    fn change_to(&mut self, conversation: &str) {
        self.current = Some(conversation.to_owned());
        if let Some(agent) = self.by_conversation.remove(&None) {
            self.by_conversation.insert(self.current.clone(), agent);
        }
        for (_, agent) in self.by_conversation.extract_if(|id, _| *id != self.current) {
            thread::spawn(move || agent.end());
        }
    }
}
