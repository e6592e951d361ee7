//! Waits that the client polls.

use loopback_space::{Result, TaskPhase, TaskState};

use super::support::*;

fn try_poll(rig: &Rig, id: &str, turn: u32) -> Result<TaskState> {
    let poll = PollTask { ask_id: id.into(), turn, poll_ms: [2000, 10_000, 30_000] };
    rig.call(agent(), poll).map(typed)
}

fn poll(rig: &Rig, id: &str, turn: u32) -> TaskPhase {
    try_poll(rig, id, turn).unwrap().phase
}

/// The ask and turn of the task that a call is given.
fn task(rig: &Rig, action: Action) -> (String, u32) {
    match rig.task(action).last_message() {
        SpaceMessage::Accepted(accepted) => accepted.awaited.asks[0].clone(),
        other => panic!("{other:?} is no task"),
    }
}

#[test]
fn a_task_completes_with_the_same_result_on_every_poll() {
    let rig = Rig::new();
    let ((id, turn), (other, _)) = (task(&rig, numbered(1)), task(&rig, numbered(2)));
    assert_eq!((turn, &rig.read(&id)["waiting"]), (0, &json!(false)));
    assert!(matches!(poll(&rig, &id, 0), TaskPhase::Working));
    assert_eq!(rig.read(&id)["waiting"], true);
    rig.reply(&id, red());
    let TaskPhase::Completed(first) = poll(&rig, &id, 0) else { panic!() };
    rig.restart();
    let TaskPhase::Completed(second) = poll(&rig, &id, 0) else { panic!() };
    assert!(!first.redelivered);
    assert_eq!(first.render(String::new(), ""), second.render(String::new(), ""));
    assert!(rig.read(&id)["thread"][0]["deliveredAt"].is_string());
    assert_eq!((&rig.read(&id)["waiting"], rig.native.alarm.get()), (&json!(false), None));
    assert!(matches!(poll(&rig, &other, 0), TaskPhase::Working));
}

#[test]
fn an_older_task_is_polled_less_often() {
    let rig = Rig::new();
    let (id, _) = task(&rig, question(json!({})));
    for (minutes, interval) in [(0, 2000), (2, 10_000), (5, 10_000), (30, 30_000), (45, 30_000)] {
        rig.now.set(START.plus(minutes * MINUTE_MS));
        assert_eq!(try_poll(&rig, &id, 0).unwrap().poll_ms, interval, "at {minutes} minutes");
    }
}

#[test]
fn a_poll_rewrites_the_wait_stamp_only_once_it_is_a_minute_old() {
    let rig = Rig::new();
    let (id, _) = task(&rig, question(json!({})));
    for (seconds, stamped) in [(30, 0), (90, 90), (120, 90)] {
        rig.now.set(START.plus(seconds * SECOND_MS));
        poll(&rig, &id, 0);
        assert_eq!(rig.number("SELECT wait_stamp FROM asks"), START.0 + stamped * SECOND_MS);
    }
}

#[test]
fn polling_survives_hibernation_and_lapses_by_the_alarm() {
    let rig = Rig::new();
    let (id, _) = task(&rig, question(json!({})));
    poll(&rig, &id, 0);
    let feed = rig.watch(1);
    rig.hibernate();
    rig.elapse(12 * SECOND_MS - 1);
    assert_eq!((&rig.read(&id)["waiting"], feed.drain().len()), (&json!(true), 0));
    assert_eq!(rig.get(ReadActivity {}), json!({ "pages": 1, "waits": 1 }));
    rig.elapse(1);
    let frame = feed.drain().remove(0);
    assert_eq!((&frame["type"], &frame["ask"]["waiting"]), (&json!("ask.updated"), &json!(false)));
    assert_eq!(rig.native.alarm.get(), None);
}

#[test]
fn each_round_is_a_task_of_its_own() {
    let rig = Rig::new();
    let (id, _) = task(&rig, briefing(json!({})));
    rig.reply(&id, responded(json!([{ "point": "1", "text": "Why?" }])));
    poll(&rig, &id, 0);
    let answers = json!([{ "point": "1", "answer": "Speed." }]);
    assert_eq!(task(&rig, point_answers(&id, None, answers)), (id.clone(), 2));
    assert_eq!(task(&rig, briefing(json!({}))), (id.clone(), 2));
    assert!(matches!(poll(&rig, &id, 0), TaskPhase::Completed(report) if report.turn == 1));
    assert!(matches!(poll(&rig, &id, 2), TaskPhase::Working));
    for turn in [1, 7] {
        refused(try_poll(&rig, &id, turn), Code::NotFound, &id);
    }
}

#[test]
fn cancelling_a_task_leaves_the_ask_open_and_a_later_reply_still_completes_it() {
    let rig = Rig::new();
    let (id, _) = task(&rig, question(json!({})));
    let cancel = || rig.call(agent(), CancelTask { ask_id: id.clone(), turn: 0 }).unwrap();
    poll(&rig, &id, 0);
    cancel();
    assert!(matches!(poll(&rig, &id, 0), TaskPhase::Cancelled));
    let ask = rig.read(&id);
    assert_eq!((&ask["status"], &ask["waiting"]), (&json!("awaiting_human"), &json!(false)));

    task(&rig, question(json!({})));
    assert!(matches!(poll(&rig, &id, 0), TaskPhase::Working));
    cancel();
    rig.reply(&id, red());
    assert!(matches!(poll(&rig, &id, 0), TaskPhase::Completed(_)));
}

#[test]
fn a_task_completes_on_a_close_without_a_reply() {
    let rig = Rig::new();
    let (id, _) = task(&rig, question(json!({ "expiresInSeconds": 5 })));
    rig.jump(5 * SECOND_MS);
    let TaskPhase::Completed(report) = poll(&rig, &id, 0) else { panic!() };
    assert_eq!(json!(report.ending)["Closed"]["reason"], "expired");
}

#[test]
fn a_new_task_on_a_keyed_ask_says_that_its_decision_is_an_earlier_one() {
    let rig = Rig::new();
    let ask = || review(json!({ "key": "deploy" }));
    let (id, _) = task(&rig, ask());
    rig.reply(&id, approved());
    poll(&rig, &id, 0);
    task(&rig, ask());
    assert!(matches!(poll(&rig, &id, 0), TaskPhase::Completed(report) if report.redelivered));
}

#[test]
fn checking_that_a_task_exists_delivers_nothing() {
    let rig = Rig::new();
    let (id, _) = task(&rig, question(json!({})));
    rig.reply(&id, red());
    rig.call(agent(), CheckTask { ask_id: id.clone(), turn: 0 }).unwrap();
    refused(rig.call(agent(), CheckTask { ask_id: id.clone(), turn: 7 }), Code::NotFound, &id);
    assert!(rig.read(&id)["thread"][0]["deliveredAt"].is_null());
    assert!(matches!(poll(&rig, &id, 0), TaskPhase::Completed(report) if !report.redelivered));
}
