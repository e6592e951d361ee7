//! Resuming the roster from a cursor. The bridged simulation checks that what an inbox then holds is right.

use loopback_protocol::Tool;
use loopback_space::EventSocketRequest;

use crate::support::*;

/// A cursor that is past every change to an agent so far.
fn cursor(rig: &Rig, number: usize) -> String {
    rig.open(numbered(number));
    text(&rig.get(ReadChanges { since: None, uncollected: None })["cursor"]).into()
}

/// The names of the agents that are sent, and the last frame.
fn resume(rig: &Rig, roster: &str) -> (Vec<String>, Value) {
    let request = EventSocketRequest { roster: Some(roster.into()), ..events(person(), 2) };
    let mut frames = rig.connect_events(request).unwrap().drain();
    let parts = frames.iter().filter(|frame| frame["type"] == "agents");
    let agents = parts.flat_map(|part| part["items"].as_array().unwrap());
    let mut names: Vec<String> = agents.map(|agent| text(&agent["name"]).into()).collect();
    names.sort();
    (names, frames.pop().unwrap())
}

fn ready(resumed: bool, removed: &[&String]) -> Value {
    json!({ "type": "roster.ready", "resumed": resumed, "removed": removed })
}

#[test]
fn only_what_changed_is_sent_whether_or_not_the_space_has_slept() {
    let rig = Rig::new();
    let [_still, mut stopper, mut asker, renamed, leaver] =
        ["/still", "/stopper", "/asker", "/renamed", "/leaver"]
            .map(|folder| rig.bridge(folder, None));
    let (since, leaver_id) = (cursor(&rig, 0), leaver.id.clone());
    assert_eq!(resume(&rig, &since), (vec![], ready(true, &[])));

    stopper.stop("Done");
    asker.carry(tool_request(Tool::AskQuestion, json!({ "project": "shop", "question": "Why?" })));
    rig.get(RenameAgent { id: renamed.id.clone(), name: "other".into() });
    leaver.end();
    rig.get(RemoveAgent { id: leaver_id.clone() });
    let changed = ["asker", "other", "stopper"].map(String::from).to_vec();
    let later = cursor(&rig, 1);
    for _ in 0..2 {
        assert_eq!(resume(&rig, &since), (changed.clone(), ready(true, &[&leaver_id])));
        assert_eq!(resume(&rig, &later), (vec![], ready(true, &[])));
        rig.hibernate();
    }
}

#[test]
fn the_whole_roster_is_sent_for_a_cursor_that_cannot_resume() {
    let rig = Rig::new();
    let _still = rig.bridge("/still", None);
    let since = cursor(&rig, 0);
    for _ in 0..201 {
        let leaver = rig.bridge("/leaver", None);
        let id = leaver.id.clone();
        leaver.end();
        rig.get(RemoveAgent { id });
    }
    let later = cursor(&rig, 1);
    for cursor in ["new", "", "000000000000.1", &since] {
        assert_eq!(resume(&rig, cursor), (vec!["still".into()], ready(false, &[])), "{cursor}");
    }
    assert_eq!(resume(&rig, &later), (vec![], ready(true, &[])));
    assert_eq!(rig.rows("removed_agents"), 200);
}

#[test]
fn a_wait_that_ended_with_its_socket_is_announced_by_the_next() {
    let rig = Rig::new();
    let mut bridge = rig.bridge("/shop", None);
    let call = bridge
        .carry(tool_request(Tool::AskQuestion, json!({ "project": "shop", "question": "Why?" })));
    let feed = rig.watch(2);
    bridge.courier.cancel_call(&call);
    bridge.socket = rig.connect_bridge(&bridge.key).unwrap();
    bridge.sync();
    let frames = feed.drain();
    let latest = frames.iter().rfind(|frame| frame["type"] == "agent.changed");
    assert_eq!(latest.unwrap()["agent"]["state"], "working");
}
