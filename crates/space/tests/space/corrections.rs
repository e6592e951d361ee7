//! Changing and taking back a reply.

use super::support::*;

fn take_back(id: &str, turn: u32) -> TakeBackReply {
    TakeBackReply { id: id.into(), turn: Some(turn) }
}

#[test]
fn a_changed_reply_stays_in_the_thread_and_only_the_new_one_reaches_the_agent() {
    let rig = Rig::new();
    let id = rig.open(review(json!({})));
    rig.reply(&id, approved());
    let change = || ChangeReply {
        id: id.clone(),
        turn: Some(1),
        reply: typed(dismissed()),
        seen_drafts: None,
    };
    let changed = rig.get(change());
    assert_eq!(rig.get(change()), changed);
    let thread = &changed["thread"];
    assert_eq!((&thread[0]["reply"], &thread[0]["takenBackAt"]), (&approved(), &json!(START)));
    assert_eq!(rig.list(json!({}))[0]["lastReply"], dismissed());
    assert_eq!(rig.check(review(json!({})))["reply"], dismissed());
    refused(rig.call(person(), take_back(&id, 2)), Code::ReplyCollected, "message");
}

#[test]
fn taking_back_reopens_the_ask_and_a_resent_reply_does_not_answer_it_again() {
    let rig = Rig::new();
    let id = rig.open(question(json!({ "expiresInSeconds": 60 })));
    rig.reply_at(&id, Some(0), red()).unwrap();
    rig.get(take_back(&id, 1));
    rig.restart();
    assert_eq!(ids(&rig.get(ReadSnapshot {})["open"]), [&id]);
    refused(rig.reply_at(&id, Some(0), red()), Code::AskMoved, "");
    let call = rig.block(question(json!({})));
    rig.elapse(MINUTE_MS);
    assert_eq!(call.finish().unwrap()["state"], "expired");
}

#[test]
fn a_reply_that_is_on_its_way_or_is_someone_elses_cannot_be_corrected() {
    let rig = Rig::new();
    let (mut bridge, unread) = (rig.bridge("/shop", None), rig.open(numbered(1)));
    let handed = bridge.begin(numbered(2));
    for id in [&unread, &handed] {
        rig.reply(id, red());
    }
    refused(rig.call(person(), take_back(&handed, 1)), Code::ReplyCollected, "");
    refused(
        rig.call(signed_in("bea", Level::Edit), take_back(&unread, 1)),
        Code::Forbidden,
        "admin",
    );
    refused(rig.call(person(), take_back(&unread, 2)), Code::NotFound, "turn");
}

#[test]
fn a_refused_change_takes_nothing_back() {
    let rig = Rig::new();
    let id = rig.open(question(json!({})));
    let before = rig.reply(&id, red());
    refused(
        rig.call(
            person(),
            ChangeReply { id: id.clone(), turn: None, reply: typed(approved()), seen_drafts: None },
        ),
        Code::ReplyInvalid,
        "",
    );
    assert_eq!(rig.read(&id), before);
}

#[test]
fn a_briefing_goes_on_as_if_a_reply_that_was_taken_back_had_not_been() {
    let rig = Rig::new();
    let id = rig.open(briefing(json!({})));
    rig.reply(&id, responded(json!([{ "point": "2", "text": "And this?" }])));
    rig.get(take_back(&id, 1));
    rig.reply(&id, responded(json!([{ "point": "1", "text": "Why?" }])));
    assert!(text(&rig.check(collect(&[&id]))["message"]).contains("owe an answer on: 1 (Cache). "));
    rig.reply(&id, dismissed());
    assert_eq!(rig.get(take_back(&id, 3))["status"], "awaiting_agent");
    let answer = || point_answers(&id, Some(2), json!([{ "point": "1", "answer": "So." }]));
    assert_eq!([(); 2].map(|()| rig.check(answer())["turn"].take()), [4, 4]);

    let other = Rig::seeded(2, Settings::default());
    other.get(Import {
        first_line: 1,
        lines: typed(rig.get(Export { after: None })["lines"].take()),
    });
    assert_eq!(other.read(&id), rig.read(&id));
}
