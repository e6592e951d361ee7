//! What is kept out of the database, or out of an index, to save rows written.

use loopback_protocol::{AgentState, Level, Tool};
use loopback_space::Authorization;

use crate::support::*;

#[test]
fn an_hour_of_pings_writes_nothing_and_still_notices_their_end() {
    let rig = Rig::new();
    let bridge = rig.bridge("/shop", None);
    let written = rig.native.db.total_changes();
    for minute in 0..60 {
        bridge.socket.pinged_at.set(Some(rig.now.get()));
        if minute % 2 == 0 {
            rig.hibernate();
        }
        rig.elapse(MINUTE_MS);
    }
    assert_eq!(rig.native.db.total_changes(), written);
    for _ in 0..6 {
        rig.hibernate();
        rig.elapse(MINUTE_MS);
    }
    assert_eq!(rig.number("SELECT count(*) FROM agents WHERE state = 'gone'"), 1);
    assert_eq!(rig.number("SELECT count(*) FROM jobs WHERE kind = 'watch_pings'"), 0);
}

#[test]
fn waiting_is_not_stored_until_the_socket_that_knew_of_it_closes() {
    let rig = Rig::new();
    let mut bridge = rig.bridge("/shop", None);
    let stored_as_waiting = || rig.number("SELECT count(*) FROM agents WHERE state = 'waiting'");
    rig.jump(SECOND_MS);
    bridge.carry(tool_request(Tool::AskQuestion, json!({ "project": "shop", "question": "Why?" })));
    let since = json!(rig.now.get());
    rig.jump(SECOND_MS);
    bridge.sync();
    assert_eq!((stored_as_waiting(), &rig.agent(&bridge.id)["stateSince"]), (0, &since));

    rig.cut(&bridge.socket);
    bridge.socket = rig.connect_bridge(&bridge.key).unwrap();
    bridge.sync();
    let agent = rig.agent(&bridge.id);
    assert_eq!((&agent["state"], &agent["stateSince"]), (&json!(AgentState::Waiting), &since));
}

#[test]
fn a_replay_has_every_change_in_order_however_long_its_ask_lay_still() {
    let rig = Rig::new();
    let ids: Vec<_> = (0..200).map(|number| rig.open(numbered(number))).collect();
    let since = text(&rig.get(ReadChanges { since: None, uncollected: None })["cursor"]).to_owned();
    let answered: Vec<_> = ids.iter().rev().step_by(2).collect();
    for id in &answered {
        rig.reply(id, red());
        rig.hibernate();
    }
    let changes = rig.get(ReadChanges { since: Some(since), uncollected: None });
    let replayed = changes["asks"].as_array().unwrap().iter().map(|ask| text(&ask["id"]));
    assert_eq!(replayed.collect::<Vec<_>>(), answered);
}

#[test]
fn a_prompt_of_any_length_reads_back_and_is_deleted_with_its_ask() {
    let rig = Rig::new();
    for length in [10, 1900, 2100, 50_000] {
        let context = "x".repeat(length);
        let id = rig.open(question(json!({ "context": context })));
        assert_eq!(rig.read(&id)["prompt"]["context"], context);
        rig.reply(&id, red());
        rig.get(DeleteAsk { id });
    }
    assert_eq!((rig.rows("asks"), rig.rows("prompts")), (0, 0));
}

#[test]
fn a_tokens_use_is_noted_by_the_hour_for_an_agent_and_by_the_minute_for_others() {
    let rig = Rig::new();
    let token = rig.mint("agents", Level::Agent);
    let writes_in_an_hour = |agent_id: Option<&str>| {
        let before = rig.native.db.total_changes();
        for _ in 0..12 {
            rig.jump(5 * MINUTE_MS);
            let caller = Authorization { agent_id: agent_id.map(String::from), ..stored(&token) };
            rig.call(caller, Identify {}).unwrap();
        }
        rig.native.db.total_changes() - before
    };
    assert_eq!((writes_in_an_hour(Some("one")), writes_in_an_hour(None)), (1, 12));
}

#[test]
fn another_job_on_the_same_alarm_does_not_put_off_the_look_at_the_pings() {
    let rig = Rig::new();
    rig.elapse(4 * MINUTE_MS - rig.now.get().0 % (4 * MINUTE_MS));
    let _silent = rig.bridge("/shop", None);
    rig.open(question(json!({ "expiresInSeconds": 240 })));
    rig.hibernate();
    rig.elapse(4 * MINUTE_MS);
    assert_eq!(rig.number("SELECT count(*) FROM agents WHERE state != 'gone'"), 0);
}
