//! How much a space, an actor and a thread may hold.

use loopback_protocol::limits::{OPEN_ASKS_MAX, THREAD_ENTRIES_MAX};

use super::support::*;

fn allowing(asks_per_minute: u32) -> Rig {
    Rig::with(Settings { asks_per_minute, ..Settings::default() })
}

#[test]
fn the_rate_limit_slides_counts_one_actor_and_spares_a_rejoin() {
    let rig = allowing(3);
    for number in 0..3 {
        rig.open(numbered(number));
        rig.jump(10 * SECOND_MS);
    }
    rig.restart();
    let problem = rig.try_check(numbered(3)).unwrap_err();
    assert_eq!((problem.code, problem.retry_after), (Code::RateLimited, Some(30)));
    rig.open(numbered(0));
    rig.check_as(signed_in("bea", Level::Agent), numbered(3)).unwrap();
    rig.jump(30 * SECOND_MS);
    rig.open(numbered(3));
    refused(rig.try_check(numbered(4)), Code::RateLimited, "10 s");
}

#[test]
fn a_refused_revision_supersedes_nothing() {
    let rig = allowing(1);
    let mut call = rig.block(review(json!({})));
    refused(rig.try_check(review(json!({ "revises": call.id() }))), Code::RateLimited, "");
    assert_eq!(rig.read(&call.id())["status"], "awaiting_human");
    assert_eq!(call.finish().unwrap()["state"], "pending");
}

#[test]
fn a_full_space_takes_a_new_ask_only_once_another_closes() {
    let rig = allowing(0);
    let id = rig.open(numbered(0));
    rig.tamper(&format!("UPDATE asks SET open_count = {}", OPEN_ASKS_MAX - 1));
    let last = rig.open(review(json!({})));
    rig.restart();
    refused(rig.try_check(numbered(1)), Code::SpaceFull, "20000");
    assert_eq!(rig.open(numbered(0)), id);
    rig.open(review(json!({ "revises": last })));
    rig.reply(&id, red());
    rig.open(numbered(1));
    refused(rig.try_check(numbered(2)), Code::SpaceFull, "");
}

#[test]
fn a_thread_of_a_mebibyte_takes_only_a_reply_that_closes_it() {
    let rig = Rig::new();
    let id = rig.open(review(json!({})));
    let answer = |bytes| rig.try_check(follow_up_answer(&id, None, &"x".repeat(bytes)));
    for _ in 0..4 {
        rig.reply(&id, follow_up("More?"));
        rig.check(collect(&[&id]));
        refused(answer(300_000), Code::ContentInvalid, "too large");
        answer(255_000).unwrap();
    }
    rig.reply(&id, follow_up("More?"));
    rig.check(collect(&[&id]));
    refused(answer(50_000), Code::ContentInvalid, "full");
    answer(10).unwrap();
    let long = "y".repeat(50_000);
    refused(rig.reply_at(&id, None, follow_up(&long)), Code::ReplyInvalid, "full");
    assert_eq!(rig.reply(&id, json!({ "outcome": "approved", "note": long }))["status"], "closed");
}

#[test]
fn a_thread_of_two_thousand_entries_takes_only_a_reply_that_closes_it() {
    let rig = Rig::new();
    let id = rig.open(briefing(json!({})));
    let why = || responded(json!([{ "point": "1", "text": "Why?" }]));
    let below = vec![json!({ "title": "Part" }); THREAD_ENTRIES_MAX];
    rig.reply(&id, why());
    rig.check(point_answers(
        &id,
        None,
        json!([{ "point": "1", "answer": "So.", "points": below }]),
    ));
    rig.reply(&id, why());
    let answers = |count: usize| {
        let points = (1..count).map(|place| format!("1.{place}")).chain(["1".into()]);
        let answers = points.map(|point| json!({ "point": point, "answer": "So." })).collect();
        rig.try_check(point_answers(&id, Some(3), answers))
    };
    refused(answers(THREAD_ENTRIES_MAX - 2), Code::ContentInvalid, "full");
    assert_eq!(answers(THREAD_ENTRIES_MAX - 3).unwrap()["turn"], THREAD_ENTRIES_MAX);
    refused(rig.reply_at(&id, None, why()), Code::ReplyInvalid, "full");
    assert_eq!(rig.reply(&id, dismissed())["status"], "closed");
}

#[test]
fn a_briefing_whose_thread_fills_on_the_agents_turn_can_be_resolved_and_the_agent_is_told_why() {
    let rig = Rig::new();
    let id = rig.open(briefing(json!({})));
    let answer = |bytes| {
        rig.try_check(point_answers(
            &id,
            None,
            json!([{ "point": "1", "answer": "x".repeat(bytes) }]),
        ))
    };
    let full = (0..).find_map(|round| {
        rig.reply(&id, responded(json!([{ "point": "1", "text": format!("Why {round}?") }])));
        rig.check(collect(&[&id]));
        answer(200_000 + round).err()
    });
    refused(full.map_or(Ok(()), Err), Code::ContentInvalid, "full");
    let all = ["1", "2", "3"].map(|point| json!({ "point": point, "resolved": true }));
    assert_eq!(rig.reply(&id, responded(json!(all)))["status"], "closed");
    let result = rig.check(collect(&[&id]));
    assert_eq!(result["status"], "closed");
    assert!(text(&result["text"]).contains("during your turn"), "{}", result["text"]);
}

#[test]
fn a_runaway_token_stops_only_itself() {
    let rig = allowing(10);
    let [runaway, other] = ["a", "b"].map(|name| stored(&rig.mint(name, Level::Agent)));
    let opened = (0..50).filter(|&number| rig.check_as(runaway.clone(), numbered(number)).is_ok());
    assert_eq!(opened.count(), 10);
    rig.check_as(other, numbered(100)).unwrap();
    rig.open(numbered(101));
}

#[test]
fn a_runaway_agent_does_not_stop_those_that_share_its_token() {
    let rig = allowing(10);
    let from = |agent: &str, number: usize| {
        rig.try_check(question(json!({ "agent": agent, "question": number.to_string() })))
    };
    assert_eq!((0..50).filter(|&number| from("loop", number).is_ok()).count(), 10);
    from("careful", 0).unwrap();
    refused(from("loop", 99), Code::RateLimited, "");
    let renamed = (0..50).filter(|&number| from(&format!("loop {number}"), number).is_ok());
    assert_eq!(renamed.count(), 9, "new names are no way round the limit");
}
