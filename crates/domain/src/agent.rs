//! An agent as it is stored, and whose ask is whose.

use loopback_protocol::{Agent, AgentState, Timestamp};
use serde::{Deserialize, Serialize};

/// A request does not outlive this many restarts of its client.
pub const ENDED_RUNS_KEPT: usize = 16;

#[derive(Clone, Debug, PartialEq)]
pub struct AgentRecord {
    pub agent: Agent,
    /// Its bridge's latest run.
    pub run: String,
    /// When that began, by its host's clock.
    pub run_started_at: Timestamp,
    pub stops: u32,
    /// The latest runs that are known to be over, and not merely out of touch.
    pub ended_runs: Vec<String>,
    /// While it has no socket: when it is taken to have gone.
    pub present_until: Option<Timestamp>,
    /// Those in its place that had stopped, leaving asks, when it started.
    pub predecessors: Vec<AgentRun>,
    pub is_listed: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct AgentRun {
    pub agent_id: String,
    pub run: String,
}

impl AgentRecord {
    pub fn is_gone(&self) -> bool {
        self.agent.state == AgentState::Gone
    }

    pub fn note_ended(&mut self, run: String) {
        if !self.ended_runs.contains(&run) {
            self.ended_runs.insert(0, run);
            self.ended_runs.truncate(ENDED_RUNS_KEPT);
        }
    }

    /// Whether it started in the other's place after that one had gone.
    pub fn succeeds(&self, other: &Self) -> bool {
        let is_other =
            |earlier: &AgentRun| earlier.agent_id == other.agent.id && earlier.run == other.run;
        other.is_gone() && self.predecessors.iter().any(is_other)
    }
}

/// A point among the calls of one run of a bridge.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CallPosition {
    pub run: String,
    pub calls_begun: u64,
}

impl CallPosition {
    pub fn is_before(&self, other: &Self) -> bool {
        self.run == other.run && self.calls_begun < other.calls_begun
    }
}
