//! When a repeated opening is the same ask, and when an ask ends without a reply.

use super::support::*;

fn asked() -> Action {
    question(json!({}))
}

#[test]
fn a_repeat_joins_the_ask_of_the_same_person_client_token_and_agent() {
    let rig = Rig::new();
    let id = rig.open(from_client(asked(), "codex", "1"));
    let feed = rig.watch(1);
    let again = rig.check(from_client(question(json!({ "multiple": false })), "codex", "2"));
    assert_eq!((&again["askId"], &again["rejoined"]), (&json!(id), &json!(true)));
    assert!(feed.drain().is_empty());

    let token = rig.mint("ci", Level::Agent);
    for (authorization, client, more) in [
        (agent(), "gemini", json!({})),
        (signed_in("bea", Level::Agent), "codex", json!({})),
        (stored(&token), "codex", json!({})),
        (agent(), "codex", json!({ "agent": "second" })),
        (agent(), "codex", json!({ "project": "blog" })),
    ] {
        rig.check_as(authorization, from_client(question(more), client, "1")).unwrap();
    }
    assert_eq!(rig.rows("asks"), 6);
}

#[test]
fn a_repeat_is_a_new_ask_only_once_the_reply_is_delivered() {
    let rig = Rig::new();
    let id = rig.open(asked());
    rig.reply(&id, red());
    assert_eq!(rig.open(asked()), id);
    let fresh = rig.check(asked());
    assert_ne!(fresh["askId"], id);
    assert_eq!(fresh["state"], "pending");
}

#[test]
fn the_window_is_an_hour_from_the_last_wait_and_then_a_repeat_supersedes() {
    let rig = Rig::new();
    let id = rig.open(asked());
    for _ in 0..2 {
        rig.elapse(HOUR_MS);
        assert_eq!(rig.open(asked()), id);
    }
    rig.elapse(HOUR_MS + SECOND_MS);
    let earlier = rig.open(asked());
    assert_eq!(ids(&rig.get(ReadSnapshot {})["open"]), [&earlier]);
    let old = rig.check(collect(&[&id]));
    assert_eq!((&old["state"], &old["supersededBy"]), (&json!("superseded"), &json!(earlier)));
}

#[test]
fn a_long_wait_keeps_its_ask_inside_the_window_however_it_ends() {
    type End = fn(&Rig, OpenCall);
    let ends: [End; 4] = [
        |_, _still_attached| {},
        |_, call| call.cut(),
        |rig, call| {
            rig.send(&call.socket, &WorkerMessage::Touch);
            rig.restart();
        },
        |rig, mut call| {
            rig.reply(&call.id(), red());
            rig.restart();
        },
    ];
    for end in ends {
        let rig = Rig::new();
        let mut call = rig.block(asked());
        let id = call.id();
        rig.elapse(5 * HOUR_MS);
        end(&rig, call);
        rig.elapse(HOUR_MS);
        assert_eq!(rig.open(asked()), id);
    }
}

#[test]
fn a_key_is_the_same_ask_for_good_and_never_other_content() {
    let rig = Rig::new();
    let keyed = |more| review(with(json!({ "key": "deploy-7" }), more));
    let id = rig.open(keyed(json!({})));
    rig.reply(&id, approved());
    assert!(rig.check(keyed(json!({})))["redelivered"].is_null());
    rig.elapse(90 * DAY_MS);
    let more = json!({ "agent": "other", "expiresInSeconds": 5, "waitSeconds": 1 });
    let again = rig.check(from_client(keyed(more), "codex", "1"));
    assert_eq!((&again["askId"], &again["redelivered"]), (&json!(id), &json!(true)));

    refused(rig.try_check(keyed(json!({ "title": "Drop it" }))), Code::KeyReused, &id);
    assert_ne!(rig.open(keyed(json!({ "project": "blog" }))), id);
    assert_ne!(
        rig.check_as(signed_in("bea", Level::Agent), keyed(json!({}))).unwrap()["askId"],
        id
    );
}

#[test]
fn a_revision_supersedes_only_its_own_raisers_open_review() {
    let rig = Rig::new();
    let mut first = rig.block(review(json!({})));
    let id = first.id();
    let revision = || review(json!({ "revises": id }));
    rig.check_as(signed_in("bea", Level::Admin), revision()).unwrap();
    assert_eq!(rig.read(&id)["status"], "awaiting_human");
    refused(
        rig.check_as(signed_in("cy", Level::Agent), revision()),
        Code::ContentInvalid,
        "revises",
    );

    let second = rig.open(revision());
    assert_eq!(first.finish().unwrap()["supersededBy"], second);
    assert_eq!(rig.read(&second)["revises"], id);
    refused(rig.reply_at(&id, None, approved()), Code::AskClosed, "");
}

#[test]
fn a_revision_leaves_a_closed_review_alone_and_must_name_a_review() {
    let rig = Rig::new();
    let id = rig.open(review(json!({})));
    rig.reply(&id, json!({ "outcome": "changes_requested", "feedback": "Smaller." }));
    assert!(text(&rig.check(collect(&[&id]))["text"]).contains(&format!("revises: \"{id}\"")));
    let before = rig.read(&id);
    rig.open(review(json!({ "revises": id })));
    assert_eq!(rig.read(&id), before);
    for wrong in [rig.open(asked()), "unknown".into()] {
        refused(rig.try_check(review(json!({ "revises": wrong }))), Code::ContentInvalid, &wrong);
    }
}

#[test]
fn the_alarm_expires_an_ask_and_a_rejoin_does_not_put_it_off() {
    let rig = Rig::new();
    let mut call = rig.block(question(json!({ "expiresInSeconds": 60 })));
    rig.elapse(59 * SECOND_MS);
    assert_eq!(rig.open(question(json!({ "expiresInSeconds": 600 }))), call.id());
    rig.hibernate();
    rig.elapse(SECOND_MS);
    let result = call.finish().unwrap();
    assert_eq!((&result["state"], &result["reply"]), (&json!("expired"), &Value::Null));
    assert_eq!(rig.native.alarm.get(), None);
}

#[test]
fn a_late_alarm_lets_no_reply_through_and_the_refusal_does_not_undo_the_expiry() {
    let rig = Rig::new();
    let id = rig.open(review(json!({ "expiresInSeconds": 60 })));
    rig.jump(MINUTE_MS);
    refused(rig.reply_at(&id, Some(0), approved()), Code::AskClosed, "");
    assert_eq!(rig.number("SELECT count(*) FROM asks WHERE closed_reason = 'expired'"), 1);
    assert_eq!(rig.check(review(json!({})))["state"], "expired");
    assert_eq!(rig.check(review(json!({})))["state"], "pending");
}

#[test]
fn two_asks_that_expire_together_reach_one_call_one_at_a_time() {
    let rig = Rig::new();
    let expiring = |agent| rig.open(question(json!({ "agent": agent, "expiresInSeconds": 1 })));
    let (a, b) = (expiring("a"), expiring("b"));
    let call = rig.block(collect(&[&a, &b]));
    rig.elapse(SECOND_MS);
    assert_eq!(call.socket.frames.borrow().len(), 1);
    let (first, second) = (call.finish().unwrap(), rig.check(collect(&[&a, &b])));
    assert_ne!(first["askId"], second["askId"]);
    assert!(second["redelivered"].is_null());
}

#[test]
fn an_idle_space_sets_no_alarm() {
    let rig = Rig::new();
    let (_feed, mut call) = (rig.watch(2), rig.block(asked()));
    rig.get(CreateEventTicket {});
    assert_eq!(rig.native.alarm.get(), None);
    rig.reply(&call.id(), red());
    call.finish().unwrap();

    let id = rig.open(question(json!({ "expiresInSeconds": 60 })));
    assert_eq!(rig.native.alarm.get(), Some(START.plus(MINUTE_MS)));
    rig.reply(&id, red());
    assert_eq!(rig.native.alarm.get(), None);
}
