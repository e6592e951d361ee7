//! Everything that goes wrong.

use loopback_protocol::AgentState;

use super::{
    World,
    link::{InFlight, Message},
    pick,
};
use crate::support::*;

impl World<'_> {
    /// False if there was nothing for the fault that was drawn to strike.
    pub fn inject_fault(&mut self) -> bool {
        let struck = match self.rng.u8(..100) {
            0..20 => self.kill_link(),
            20..45 => self.disturb_request(),
            45..62 => self.end_call_early(),
            62..72 => self.replace_agent(),
            72..84 => self.disturb_space(),
            84..90 => {
                self.rig.jump(self.rng.choice([-30, -1, 2, 10, 61, 600]).unwrap() * MINUTE_MS);
                Some("fault: the clock jumped")
            }
            _ => {
                self.rig.native.fail_after.set(Some(self.rng.u32(..16)));
                Some("fault: storage was set to fail")
            }
        };
        struck.map(|what| self.count(what)).is_some()
    }

    fn kill_link(&mut self) -> Option<&'static str> {
        self.rng.choice(&mut self.sockets)?.die(&mut self.rng);
        Some("fault: a link died silently")
    }

    fn disturb_request(&mut self) -> Option<&'static str> {
        let place = pick(&mut self.rng, &self.in_flight, |_| true)?;
        let InFlight { agent, is_awaited, message } = self.in_flight[place].clone();
        let (what, is_request) =
            (self.rng.u8(..3), matches!(message, Message::Call(..) | Message::Sync(_)));
        if what == 0 && is_request {
            self.in_flight.push(InFlight { agent, is_awaited: false, message });
            return Some("fault: a request arrived twice");
        }
        if let (true, Message::Call(call, ..) | Message::CallReply(call, _)) =
            (is_awaited, &message)
        {
            self.time_out(agent, &call.call_id);
        }
        if what == 1 && is_request {
            self.in_flight[place].is_awaited = false;
            return Some("fault: a request was given up, and still arrived");
        }
        self.in_flight.swap_remove(place);
        Some("fault: a request or its response was lost")
    }

    fn end_call_early(&mut self) -> Option<&'static str> {
        let index = self.pick_agent()?;
        let agent = &mut self.agents[index];
        let id = self.rng.choice(agent.calls.keys())?.clone();
        if self.rng.bool() {
            self.finish_call(index, &id);
            return Some("fault: a call ran out of time");
        }
        agent.calls.remove(&id);
        agent.courier.cancel_call(&id);
        Some("fault: a client cancelled")
    }

    /// The next one knows what it wanted to ask, and no id.
    fn replace_agent(&mut self) -> Option<&'static str> {
        let index = self.pick_agent()?;
        let agent = &mut self.agents[index];
        (agent.is_alive, agent.died_at_step) = (false, Some(self.step));
        let (folder, key) = (agent.folder, agent.key.clone());
        let words = agent.errands.iter().map(|errand| errand.words).collect();
        self.run_files[folder].push(agent.courier.as_ended(&key));
        let is_resumed = self.rng.u8(..3) == 0;
        if self.rng.bool() {
            agent.courier.report.state = AgentState::Gone;
            let goodbye = agent.courier.sync();
            self.post_sync(index, goodbye);
        }
        self.sockets
            .iter_mut()
            .filter(|socket| socket.agent == Some(index))
            .for_each(|socket| socket.agent = None);
        if is_resumed {
            self.count("agent: resumed");
        }
        self.start_agent(folder, is_resumed.then_some(key), words);
        Some("fault: an agent died")
    }

    fn disturb_space(&mut self) -> Option<&'static str> {
        if self.rng.u8(..3) > 0 {
            self.rig.hibernate();
            return Some("fault: the space hibernated");
        }
        self.rig.restart();
        self.sockets.iter_mut().for_each(|socket| socket.die(&mut self.rng));
        Some("fault: the space restarted")
    }
}
