//! Everything that goes wrong.

use super::{World, agent::agent_authorization, call::Client, pick};
use crate::support::*;

impl World<'_> {
    /// False if there was nothing for the fault that was drawn to strike.
    pub fn inject_fault(&mut self) -> bool {
        let struck = match self.rng.u8(..100) {
            0..20 => self.break_wait_socket(),
            20..38 => self.lose_client(),
            38..48 => self.repeat_call(),
            48..54 => self.kill_call(),
            54..57 => self.restart_agent(),
            57..67 => self.disturb_request(),
            67..71 => self.break_feed(),
            71..82 => self.disturb_space(),
            82..90 => self.move_clock(),
            _ => {
                self.rig.native.fail_after.set(Some(self.rng.u32(..12)));
                return true;
            }
        };
        struck.map(|what| self.count(what)).is_some()
    }

    fn break_wait_socket(&mut self) -> Option<&'static str> {
        self.rng.choice(&self.wait_sockets)?.borrow_mut().sever(&mut self.rng);
        Some("fault: a wait socket broke")
    }

    fn lose_client(&mut self) -> Option<&'static str> {
        let index = pick(&mut self.rng, &self.calls, |call| call.client == Client::Listening)?;
        let call = &mut self.calls[index];
        let how = self.rng.u8(..4);
        call.client = if how < 2 { Client::Deaf } else { Client::Gone };
        if how > 0 {
            return Some("fault: a client went away");
        }
        let (authorization, key) = (agent_authorization(call.agent), call.start.call_id.clone());
        self.send_and_forget(authorization, CancelWait { key });
        Some("fault: a client cancelled")
    }

    fn repeat_call(&mut self) -> Option<&'static str> {
        let call = self.rng.choice(&self.calls)?;
        let copy = self.begin_call(
            call.agent,
            call.start.mode,
            call.start.action.clone(),
            call.purpose.clone(),
        );
        copy.client = Client::Gone;
        Some("fault: a request arrived twice")
    }

    fn kill_call(&mut self) -> Option<&'static str> {
        let index = pick(&mut self.rng, &self.calls, |_| true)?;
        self.calls.swap_remove(index).disconnect();
        Some("fault: the Worker died under a call")
    }

    fn restart_agent(&mut self) -> Option<&'static str> {
        let agent = self.rng.usize(..self.agents.len());
        self.agents[agent].restart();
        for call in &mut self.calls {
            if call.agent == agent && call.client == Client::Listening {
                call.client = Client::Gone;
            }
        }
        Some("fault: an agent forgot its ids")
    }

    fn disturb_request(&mut self) -> Option<&'static str> {
        let index = pick(&mut self.rng, &self.requests, |_| true)?;
        if self.rng.bool() {
            self.requests.swap_remove(index);
            return Some("fault: a request was lost");
        }
        self.requests.push(self.requests[index].clone());
        Some("fault: a request arrived twice")
    }

    fn break_feed(&mut self) -> Option<&'static str> {
        let feed = self.rng.choice(&mut self.people)?.feed.take()?;
        self.rig.cut(&feed);
        Some("fault: an event socket broke")
    }

    fn disturb_space(&mut self) -> Option<&'static str> {
        if self.rng.u8(..3) > 0 {
            self.rig.hibernate();
            return Some("fault: the space hibernated");
        }
        self.rig.restart();
        self.wait_sockets.drain(..).for_each(|socket| socket.borrow_mut().sever(&mut self.rng));
        if self.rng.bool() {
            return Some("fault: the space restarted");
        }
        self.calls.clear();
        self.requests.clear();
        Some("fault: the whole server restarted")
    }

    fn move_clock(&mut self) -> Option<&'static str> {
        let minutes = self.rng.choice([-30, -1, -1, 2, 2, 10, 61, 600])?;
        self.rig.jump(minutes * MINUTE_MS);
        Some("fault: the clock jumped")
    }
}
