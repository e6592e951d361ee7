//! What a person tells an agent, and what wakes one.

use loopback_protocol::{Acknowledgements, BridgeSync};

use super::support::*;

fn tell(rig: &Rig, bridge: &Bridge, words: &str) -> String {
    text(&rig.tell(person(), &bridge.id, json!({ "text": words })).unwrap()["id"]).into()
}

fn states(rig: &Rig, agent_id: &str) -> Vec<String> {
    let items: Vec<Value> =
        typed(rig.get(ListMessages { agent_id: agent_id.into() })["items"].take());
    items.iter().map(|message| text(&message["state"]).into()).collect()
}

#[test]
fn only_an_agents_own_person_or_an_admin_steers_it() {
    let rig = Rig::new();
    let bridge = rig.bridge("/shop", None);
    let (other, hello) = (|| signed_in("bea", Level::Edit), || json!({ "text": "Hello" }));
    let own = rig.tell(signed_in("ada", Level::Edit), &bridge.id, hello()).unwrap();
    refused(rig.tell(other(), &bridge.id, hello()), Code::Forbidden, "admin");
    let take_back = TakeBackMessage { agent_id: bridge.id.clone(), id: text(&own["id"]).into() };
    refused(rig.call(other(), take_back), Code::Forbidden, "admin");
    refused(
        rig.call(other(), RenameAgent { id: bridge.id.clone(), name: "Mine".into() }),
        Code::Forbidden,
        "admin",
    );
    assert_eq!(
        rig.tell(signed_in("bea", Level::Admin), &bridge.id, hello()).unwrap()["by"]["id"],
        "bea"
    );
}

#[test]
fn no_other_agent_reads_or_acknowledges_it() {
    let rig = Rig::new();
    let (addressee, mut other) = (rig.bridge("/shop", None), rig.bridge("/shop", None));
    let id = tell(&rig, &addressee, "For you");
    assert!(other.check(question(json!({})))["messages"].is_null());
    let acknowledgements = Acknowledgements { results: vec![], messages: vec![id] };
    rig.post_sync(&other.key, BridgeSync { acknowledgements, ..other.courier.sync() }).unwrap();
    assert_eq!(states(&rig, &addressee.id), ["saved"]);
}

#[test]
fn a_message_that_is_sent_twice_is_one_and_bad_ones_are_refused() {
    let rig = Rig::new();
    let (bridge, id) = (rig.bridge("/shop", None), rig.native.new_id());
    let send = |request| rig.tell(person(), &bridge.id, request);
    assert_eq!(send(json!({ "text": "Hi", "id": id })), send(json!({ "text": "Hi", "id": id })));
    refused(send(json!({ "text": "Other", "id": id })), Code::KeyReused, "id");
    refused(send(json!({ "text": " \r\n" })), Code::RequestInvalid, "text");
    refused(send(json!({ "text": "", "images": [id] })), Code::ContentInvalid, "image");
    (1..100).for_each(|_| drop(send(json!({ "text": "More" })).unwrap()));
    refused(send(json!({ "text": "Too many" })), Code::SpaceFull, "100");
}

#[test]
fn an_idle_agent_is_woken_for_a_message_or_a_late_answer_once() {
    let rig = Rig::new();
    let mut bridge = rig.bridge("/shop", None);
    let id = bridge.open(question(json!({})));
    bridge.stop("Done.");
    tell(&rig, &bridge, "One");
    bridge.read();
    assert_eq!(
        (bridge.courier.should_wake(), states(&rig, &bridge.id)),
        (false, vec!["saved".into()])
    );

    bridge.courier.report.can_wake = true;
    bridge.sync();
    let mut wake = |said: &str| {
        bridge.read();
        assert!(bridge.courier.should_wake());
        let mail = bridge.courier.lend_mail().unwrap();
        assert!(mail.text().contains(said), "{}", mail.text());
        bridge.courier.return_mail(mail, true);
        bridge.sync();
        assert!(!bridge.courier.should_wake());
    };
    wake("One");
    rig.reply(&id, red());
    wake(&format!("call wait_for_reply with askIds: [\"{id}\"]"));
    rig.get(ChangeReply {
        id: id.clone(),
        turn: None,
        reply: typed(dismissed()),
        seen_drafts: None,
    });
    wake("wait_for_reply");
    assert_eq!(states(&rig, &bridge.id), ["delivered"]);
}

#[test]
fn long_messages_are_spread_over_results_in_order() {
    let rig = Rig::new();
    let mut bridge = rig.bridge("/shop", None);
    let sent: Vec<_> =
        (0..3).map(|number| tell(&rig, &bridge, &number.to_string().repeat(4000))).collect();
    let results = [(); 3].map(|()| bridge.check(question(json!({})))["messages"].take());
    assert_eq!((ids(&results[0]), ids(&results[1])), (vec![&*sent[0], &sent[1]], vec![&*sent[2]]));
    assert!(results[2].is_null());
}

#[test]
fn a_gone_agent_keeps_its_messages_and_their_images_for_a_month() {
    let rig = Rig::new();
    let (bridge, picture) =
        (rig.bridge("/shop", None), rig.upload(signed_in("bea", Level::Admin), true));
    let id = bridge.id.clone();
    bridge.end();
    rig.tell(signed_in("bea", Level::Admin), &id, json!({ "text": "", "images": [picture] }))
        .unwrap();
    rig.elapse(30 * DAY_MS - 1);
    rig.call(agent(), FindFile { id: picture.clone() }).unwrap();
    rig.elapse(1);
    assert_eq!((rig.rows("agents"), rig.rows("messages")), (0, 0));
    assert_eq!((rig.deleted_files.take(), rig.native.alarm.get()), (vec![picture], None));
}

#[test]
fn an_agent_and_its_messages_carry_on_after_a_move() {
    let (from, to) = (Rig::new(), Rig::seeded(2, Settings::default()));
    let mut bridge = from.bridge("/shop", None);
    let id = bridge.open(question(json!({})));
    from.reply(&id, red());
    tell(&from, &bridge, "Moved");
    let lines: String = typed(from.get(Export { after: None })["lines"].take());
    for _ in 0..2 {
        to.get(Import { first_line: 1, lines: lines.clone() });
    }
    let call_id = to.native.new_id();
    bridge.courier.begin_call(&call_id);
    let call = bridge.courier.request(&call_id, &any_request()).unwrap();
    let reply = to.post_call(&bridge.key, &call, question(json!({})), true).unwrap();
    assert_eq!((&reply.output.structured["reply"], reply.messages.len()), (&red(), 1));
}

#[test]
fn away_is_one_persons_and_ends_by_itself() {
    let rig = Rig::new();
    let (mut bridge, tab) = (rig.bridge("/shop", None), rig.watch(2));
    let set = |ms| {
        rig.call(person(), SetAway { away: typed(json!({ "until": START.plus(ms), "note": " " })) })
    };
    refused(set(0), Code::RequestInvalid, "until");
    let away = set(HOUR_MS).unwrap()["away"].take();
    bridge.read();
    assert_eq!([json!(bridge.courier.away), tab.drain()[0]["away"].take()], [away.clone(), away]);
    assert_eq!(rig.call(signed_in("bea", Level::Agent), ReadAway {}).unwrap(), json!({}));
    rig.jump(HOUR_MS);
    assert_eq!(rig.get(ReadAway {}), json!({}));
}
