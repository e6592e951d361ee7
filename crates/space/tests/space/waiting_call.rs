//! The Worker's side of a wait, alone. The simulation runs it against a space.

use loopback_protocol::{Problem, Timestamp};
use loopback_space::wait::{CallInput, CallOutput, CallTiming, WaitingCall};

use super::support::*;

const TIMING: CallTiming =
    CallTiming { wait_ms: 50_000, keep_alive_ms: 15_000, hang_up_notice_ms: 250, jitter: 0 };

/// A blocking call, and what a real space says to it.
struct Script {
    call: WaitingCall,
    now: Timestamp,
    accepted: SpaceMessage,
    settled: SpaceMessage,
}

impl Script {
    /// It has sent its move.
    fn new() -> Self {
        let rig = Rig::new();
        let start = rig.start(agent(), Mode::Block, question(json!({})));
        let mut open = rig.begin(start.clone());
        let accepted = open.last_message().clone();
        rig.reply(&open.id(), red());
        let (settled, call) =
            (open.last_message().clone(), WaitingCall::new(START, start, None, TIMING));
        let mut script = Self { call, now: START, accepted, settled };
        assert_eq!(script.input(CallInput::Connected), ["connect", "send move"]);
        script
    }

    fn waiting() -> Self {
        let mut script = Self::new();
        assert_eq!(script.input(CallInput::Message(script.accepted.clone())), ["started"]);
        assert_eq!(script.input(CallInput::ResponseOpened), ["keep-alive"]);
        script
    }

    fn having_written_its_result() -> Self {
        let mut script = Self::waiting();
        assert_eq!(script.input(CallInput::Message(script.settled.clone())), ["write result"]);
        script.input(CallInput::EndingWritten);
        script
    }

    fn input(&mut self, input: CallInput) -> Vec<&'static str> {
        self.call.handle_input(self.now, input);
        self.outputs()
    }

    fn timer(&mut self) -> Vec<&'static str> {
        self.now = self.call.poll_timeout().unwrap();
        self.call.handle_timeout(self.now);
        self.outputs()
    }

    fn outputs(&mut self) -> Vec<&'static str> {
        std::iter::from_fn(|| self.call.poll_output()).map(name_of).collect()
    }
}

fn name_of(output: CallOutput) -> &'static str {
    use loopback_space::wait::CallEnding::{Pending, Refused, Result};
    match output {
        CallOutput::Connect(_) => "connect",
        CallOutput::Send(WorkerMessage::Start(start)) => match start.action {
            _ if start.read_only => "send read-only",
            _ if start.insist => "insist",
            Action::Resume(_) => "send resume",
            _ => "send move",
        },
        CallOutput::Send(WorkerMessage::Confirm) => "confirm",
        CallOutput::Send(WorkerMessage::Touch) => "touch",
        CallOutput::Disconnect => "disconnect",
        CallOutput::Started(Ok(_)) => "started",
        CallOutput::Started(Err(_)) => "refused",
        CallOutput::WriteKeepAlive(_) => "keep-alive",
        CallOutput::WriteEnding(Result { .. }) => "write result",
        CallOutput::WriteEnding(Pending { .. }) => "write pending",
        CallOutput::WriteEnding(Refused(_)) => "write refusal",
        CallOutput::EndResponse => "end",
    }
}

fn closed() -> CallInput {
    CallInput::Disconnected(Problem::defect("closed"))
}

#[test]
fn a_result_is_confirmed_only_after_its_response_has_ended() {
    let mut script = Script::having_written_its_result();
    let steps = [(); 3].map(|()| script.timer());
    assert_eq!(steps, [vec![], vec!["end"], vec!["confirm", "disconnect"]]);
    assert_eq!((script.call.is_finished(), script.now), (true, START.plus(250)));
}

#[test]
fn a_hang_up_or_a_cancellation_at_any_step_leaves_the_result_unconfirmed() {
    for steps in 0..3 {
        for input in [CallInput::ClientGone, CallInput::Message(SpaceMessage::Cancelled), closed()]
        {
            let mut script = Script::having_written_its_result();
            let mut outputs: Vec<_> = (0..steps).flat_map(|_| script.timer()).collect();
            outputs.extend(script.input(input));
            outputs.sort_unstable();
            assert_eq!((outputs, script.call.is_finished()), (vec!["disconnect", "end"], true));
        }
    }
}

#[test]
fn a_call_that_runs_out_of_time_lets_go_of_its_socket_before_it_says_pending() {
    let mut script = Script::waiting();
    assert_eq!([(); 3].map(|()| script.timer()), [["keep-alive"]; 3]);
    assert_eq!(script.timer(), ["disconnect", "write pending"]);
    assert_eq!(script.now, START.plus(50_000));
}

#[test]
fn a_lost_socket_is_replaced_and_an_accepted_move_is_not_made_again() {
    for (mut script, sent) in [(Script::new(), "send move"), (Script::waiting(), "send resume")] {
        assert_eq!(script.input(closed()), ["disconnect"]);
        assert_eq!(script.timer(), ["connect"]);
        assert_eq!(script.input(CallInput::Connected), [sent]);
    }
}

#[test]
fn keep_alives_go_on_while_every_reconnect_hangs() {
    let mut script = Script::waiting();
    script.input(closed());
    let mut written = Vec::new();
    while !written.contains(&"write pending") {
        written.extend(script.timer().into_iter().filter(|output| !output.contains("connect")));
    }
    assert_eq!(written, ["keep-alive", "keep-alive", "keep-alive", "write pending"]);
}

#[test]
fn a_move_that_is_never_answered_is_refused_before_the_client_gives_up() {
    let mut script = Script::new();
    assert_eq!(script.timer(), ["refused", "disconnect"]);
    assert_eq!(script.now, START.plus(45_000));
}

#[test]
fn after_a_full_disk_it_asks_once_more_without_writing() {
    let mut script = Script::new();
    let full = Problem::storage_full;
    assert_eq!(script.input(CallInput::Disconnected(full())), ["disconnect", "connect"]);
    assert_eq!(script.input(CallInput::Connected), ["send read-only"]);
    let refusal = CallInput::Message(SpaceMessage::Refused(full()));
    assert_eq!(script.input(refusal), ["refused", "disconnect"]);
}

#[test]
fn it_insists_once_another_call_has_held_the_result_for_longer_than_confirming_takes() {
    let mut script = Script::new();
    loop {
        script.input(CallInput::Message(SpaceMessage::Busy));
        if script.timer() == ["insist"] {
            break;
        }
    }
    assert!((TIMING.hang_up_notice_ms..SECOND_MS).contains(&script.now.since(START)));
}
