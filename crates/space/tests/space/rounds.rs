//! Replies and answers that take more than one round, and sending either again.

use loopback_space::Result;
use serde_json::value::to_raw_value;

use super::support::*;

fn authors(rig: &Rig, id: &str) -> Vec<String> {
    let ask = rig.read(id);
    ask["thread"].as_array().unwrap().iter().map(|entry| text(&entry["author"]).into()).collect()
}

/// A review whose follow-up has reached the agent.
fn followed_up(rig: &Rig) -> String {
    let id = rig.open(review(json!({})));
    rig.reply(&id, follow_up("Why?"));
    assert!(text(&rig.check(collect(&[&id]))["text"]).contains("answer_follow_up"));
    id
}

/// A briefing on whose first point the person has written.
fn briefed(rig: &Rig) -> String {
    let id = rig.open(briefing(json!({})));
    rig.reply(&id, responded(json!([{ "point": "1", "text": "Why?" }])));
    id
}

fn speed(id: &str) -> Action {
    let answers = json!([
        { "point": "1", "answer": "Speed.", "points": [{ "title": "Size" }] },
        { "point": "3", "answer": "Friday." },
    ]);
    point_answers(id, None, answers)
}

fn abandon(rig: &Rig, id: &str, turn: u32) -> Result<Value> {
    rig.call(person(), AbandonAsk { id: id.into(), turn: Some(turn), note: None })
}

#[test]
fn a_follow_up_is_answered_once_and_the_decision_comes_back() {
    let rig = Rig::new();
    let id = followed_up(&rig);
    rig.block(follow_up_answer(&id, None, "Because.")).cut();
    let call = rig.block(follow_up_answer(&id, None, "Because."));
    refused(rig.try_check(follow_up_answer(&id, None, "Also.")), Code::HumanTurn, "");
    rig.reply(&id, json!({ "outcome": "approved", "note": "Mind the cache." }));
    assert!(text(&call.finish().unwrap()["text"]).contains("Mind the cache."));
    assert_eq!(authors(&rig, &id), ["human", "agent", "human"]);
    refused(rig.try_check(follow_up_answer(&id, None, "Because.")), Code::AskClosed, "");
}

#[test]
fn a_reworded_retry_gets_the_reply_it_missed_and_records_nothing() {
    for missed in [approved(), follow_up("And the cost?")] {
        let rig = Rig::new();
        let id = followed_up(&rig);
        rig.check(follow_up_answer(&id, None, "Because."));
        rig.reply(&id, missed.clone());
        let result = rig.check(follow_up_answer(&id, None, "It is because."));
        assert_eq!(result["reply"], missed);
        assert!(text(&result["message"]).contains("not recorded"));
        assert_eq!(rig.rows("entries"), 3);
    }
}

#[test]
fn an_answer_with_a_turn_lands_only_at_that_turn() {
    let rig = Rig::new();
    let id = followed_up(&rig);
    refused(rig.try_check(follow_up_answer(&id, Some(0), "Because.")), Code::AskMoved, "turn 1");
    rig.check(follow_up_answer(&id, Some(1), "Because."));
    rig.reply(&id, follow_up("And?"));
    rig.check(collect(&[&id]));
    assert_eq!(rig.check(follow_up_answer(&id, Some(1), "Because."))["reply"], follow_up("And?"));
    refused(rig.try_check(follow_up_answer(&id, Some(1), "Other.")), Code::AskMoved, "turn 3");
    refused(rig.try_check(follow_up_answer(&id, Some(u32::MAX), "Other.")), Code::AskMoved, "");
    assert_eq!(rig.rows("entries"), 3);
}

#[test]
fn answering_a_reply_shows_that_it_was_delivered() {
    let rig = Rig::new();
    let id = rig.open(review(json!({})));
    rig.reply(&id, follow_up("Why?"));
    rig.check(follow_up_answer(&id, Some(1), "Because."));
    assert!(rig.read(&id)["thread"][0]["deliveredAt"].is_string());
    assert_eq!(rig.check(collect(&[&id]))["state"], "pending");
}

#[test]
fn each_answering_tool_takes_only_its_own_kind() {
    let rig = Rig::new();
    let (review, briefing) = (followed_up(&rig), briefed(&rig));
    refused(rig.try_check(speed(&review)), Code::ContentInvalid, "answer_follow_up");
    let wrong = follow_up_answer(&briefing, None, "So.");
    refused(rig.try_check(wrong), Code::ContentInvalid, "answer_briefing");
}

#[test]
fn a_reply_with_a_turn_is_safe_to_send_again_but_only_by_its_author() {
    let rig = Rig::new();
    let id = rig.open(review(json!({})));
    rig.reply_at(&id, Some(0), follow_up("Why?")).unwrap();
    rig.check(follow_up_answer(&id, Some(1), "Because."));
    let before = rig.read(&id);
    assert_eq!(rig.reply_at(&id, Some(0), follow_up("Why?")).unwrap(), before);
    refused(rig.reply_at(&id, Some(0), approved()), Code::AskMoved, "turn 2");
    refused(rig.reply_at(&id, Some(u32::MAX), approved()), Code::AskMoved, "turn 2");

    rig.reply_at(&id, Some(2), approved()).unwrap();
    rig.reply_at(&id, Some(2), approved()).unwrap();
    let same =
        SendReply { id: id.clone(), turn: Some(2), reply: typed(approved()), seen_drafts: None };
    refused(rig.call(signed_in("bea", Level::Edit), same), Code::AskClosed, "");
    refused(rig.reply_at(&id, None, approved()), Code::AskClosed, "");
    assert_eq!(rig.rows("entries"), 3);
}

#[test]
fn a_person_closes_an_ask_only_on_the_agents_turn() {
    let rig = Rig::new();
    refused(abandon(&rig, &rig.open(question(json!({}))), 0), Code::HumanTurn, "");
    let id = followed_up(&rig);
    refused(abandon(&rig, &id, 0), Code::AskMoved, "");
    assert_eq!(abandon(&rig, &id, 1).unwrap()["closedReason"], "abandoned");
    refused(abandon(&rig, &id, 1), Code::AskClosed, "");
    assert_eq!(rig.check(follow_up_answer(&id, Some(1), "Late."))["state"], "abandoned");
    assert_eq!(rig.rows("entries"), 1);
}

#[test]
fn a_draft_is_one_persons_and_goes_with_their_reply_but_not_with_a_close() {
    let rig = Rig::new();
    let [replied, withdrawn] = [1, 2].map(|number| rig.open(numbered(number)));
    let save = |id: &str, words: &str| {
        rig.call(
            person(),
            SaveDraft {
                id: id.into(),
                draft: to_raw_value(words).unwrap(),
                seen: None,
                pane: None,
            },
        )
    };
    let draft = |authorization, id: &str| rig.call(authorization, ReadDraft { id: id.into() });
    for (id, words) in [(&replied, "Red"), (&withdrawn, "Red"), (&withdrawn, "Blue")] {
        save(id, words).unwrap();
    }
    refused(save(&withdrawn, &"x".repeat(300_000)), Code::ContentInvalid, "too large");
    refused(draft(signed_in("bea", Level::Edit), &replied), Code::NotFound, "draft");
    rig.reply(&replied, red());
    rig.check(withdraw(&withdrawn));
    refused(draft(person(), &replied), Code::NotFound, "draft");
    assert_eq!(draft(person(), &withdrawn).unwrap(), "Blue");
}

#[test]
fn briefing_answers_become_one_entry_each() {
    let rig = Rig::new();
    let id = briefed(&rig);
    let result = rig.check(speed(&id));
    assert_eq!((&result["status"], &result["turn"]), (&json!("awaiting_human"), &json!(3)));
    assert_eq!(authors(&rig, &id), ["human", "agent", "agent"]);
    assert_eq!(rig.read(&id)["thread"][1]["points"][0]["id"], "1.1");
}

#[test]
fn a_briefing_dismissed_on_the_agents_turn_gives_both_replies_in_order() {
    let rig = Rig::new();
    let id = briefed(&rig);
    assert_eq!(rig.reply(&id, dismissed())["status"], "closed");
    refused(rig.try_check(speed(&id)), Code::AskClosed, "");
    let outcomes = [(); 2].map(|()| rig.check(briefing(json!({})))["reply"]["outcome"].clone());
    assert_eq!(outcomes, ["responded", "dismissed"]);
}

#[test]
fn repeated_briefing_answers_are_a_retry_until_a_later_reply_is_delivered() {
    let resolved = ["1", "2", "3"].map(|point| json!({ "point": point, "resolved": true }));
    for later in [json!([{ "point": "1.1", "text": "How big?" }]), json!(resolved)] {
        let rig = Rig::new();
        let id = briefed(&rig);
        rig.check(speed(&id));
        assert_eq!(rig.check(speed(&id))["turn"], 3);
        let ask = rig.reply(&id, responded(later.clone()));
        assert_eq!(rig.check(speed(&id))["reply"], responded(later));
        assert_eq!(rig.rows("entries"), 4);
        if ask["status"] != "closed" {
            rig.reply(&id, dismissed());
        }
        refused(rig.try_check(speed(&id)), Code::AskClosed, "");
    }
}
