//! Which replies a question or a review takes.

use loopback_domain::{Error, check_reply, complete_reply, json_bytes, status_after};
use loopback_protocol::{
    Code, Prompt, Reply, Status,
    limits::{REPLY_BYTES_MAX, REPLY_IMAGES_MAX},
};

use super::support::*;

fn check(prompt: &Prompt, reply: Value) -> Result<(), Error> {
    check_reply(Status::AwaitingHuman, prompt, &[], &typed(reply))
}

fn kinds() -> [Prompt; 3] {
    [question(json!({})), review(json!({})), briefing(&[1])].map(prompt_of)
}

/// One reply of each outcome, with the status that it leaves on a question, review and briefing.
fn outcomes() -> [(Reply, [Option<Status>; 3]); 6] {
    let (closed, agent) = (Some(Status::Closed), Some(Status::AwaitingAgent));
    let points = json!([{ "point": "1", "text": "Why?" }]);
    [
        (json!({ "outcome": "answered", "selected": ["Red"] }), [closed, None, None]),
        (json!({ "outcome": "approved" }), [None, closed, None]),
        (json!({ "outcome": "changes_requested", "feedback": "No." }), [None, closed, None]),
        (json!({ "outcome": "follow_up", "question": "Why?" }), [agent, agent, None]),
        (json!({ "outcome": "responded", "points": points }), [None, None, agent]),
        (json!({ "outcome": "dismissed" }), [closed, closed, closed]),
    ]
    .map(|(reply, after)| (typed(reply), after))
}

#[test]
fn each_outcome_fits_its_kinds_and_leaves_its_status() {
    for (reply, after) in outcomes() {
        for (prompt, after) in kinds().iter().zip(after) {
            let checked = check_reply(Status::AwaitingHuman, prompt, &[], &reply);
            match after {
                Some(after) => {
                    assert_eq!(checked.map(|()| status_after(prompt, &[], &reply)), Ok(after))
                }
                None => refused(checked, Code::ReplyInvalid, "does not fit"),
            }
        }
    }
}

#[test]
fn the_status_is_checked_first_and_only_a_briefing_is_dismissed_out_of_turn() {
    for (reply, _) in outcomes() {
        for prompt in kinds() {
            refused(check_reply(Status::Closed, &prompt, &[], &reply), Code::AskClosed, "");
            let out_of_turn = check_reply(Status::AwaitingAgent, &prompt, &[], &reply);
            match (&prompt, &reply) {
                (Prompt::Briefing(_), Reply::Dismissed {}) => out_of_turn.unwrap(),
                _ => refused(out_of_turn, Code::AgentTurn, ""),
            }
        }
    }
}

#[test]
fn an_answer_picks_offered_labels_or_says_something() {
    let answer = |multiple: bool, more| {
        let reply = with(json!({ "outcome": "answered", "selected": [] }), more);
        check(&prompt_of(question(json!({ "multiple": multiple }))), reply)
    };
    for (multiple, more, mention) in [
        (false, json!({ "selected": ["Green"] }), "Green"),
        (false, json!({ "selected": ["red"] }), "red"),
        (false, json!({ "selected": ["Red", "Blue"] }), "only one"),
        (true, json!({ "selected": ["Red", "Red"] }), "twice"),
        (false, json!({}), "text"),
        (false, json!({ "text": " \u{3000}\r\n", "images": [] }), "text"),
    ] {
        refused(answer(multiple, more), Code::ReplyInvalid, mention);
    }
    answer(true, json!({ "selected": ["Blue", "Red"] })).unwrap();
    answer(false, json!({ "text": "Green" })).unwrap();
    answer(false, json!({ "images": [ID] })).unwrap();
}

#[test]
fn a_reply_may_be_exactly_as_large_as_its_limit() {
    let note = |bytes| json!({ "outcome": "approved", "note": "x".repeat(bytes) });
    let (review, room) = (prompt_of(review(json!({}))), REPLY_BYTES_MAX - json_bytes(&note(0)));
    check(&review, note(room)).unwrap();
    refused(check(&review, note(room + 1)), Code::ReplyInvalid, "65 KiB");
}

#[test]
fn a_comment_names_a_real_place_in_a_review() {
    let [question, review, _] = kinds();
    let comment = |more| {
        let comments = [with(json!({ "block": 0, "text": "Here." }), more)];
        json!({ "outcome": "follow_up", "question": "Why?", "comments": comments })
    };
    check(&review, comment(json!({ "line": 3, "endLine": 3 }))).unwrap();
    refused(check(&question, comment(json!({}))), Code::ReplyInvalid, "review");
    for (more, field) in [
        (json!({ "block": 1 }), "comments[0].block"),
        (json!({ "line": 4, "endLine": 3 }), "comments[0].endLine"),
        (json!({ "endLine": 3 }), "comments[0].endLine"),
        (json!({ "text": " " }), "comments[0].text"),
        (json!({ "spans": [{ "block": 0 }, { "block": 1 }] }), "comments[0].spans[1].block"),
        (json!({ "suggestion": "x" }), "comments[0].suggestion"),
        (json!({ "suggestion": "x", "line": 3, "side": "old" }), "comments[0].suggestion"),
        (json!({ "suggestion": "x", "line": 3, "round": ID }), "comments[0].suggestion"),
    ] {
        refused(check(&review, comment(more)), Code::ReplyInvalid, field);
    }
}

#[test]
fn feedback_may_be_left_out_only_beside_comments_or_images() {
    let feedback = |more| {
        let reply = complete_reply(typed(with(json!({ "outcome": "changes_requested" }), more)));
        reply.map(|reply| json!(reply)["feedback"].clone())
    };
    let comments = vec![json!({ "block": 0, "text": "Here." }); 2];
    assert_eq!(feedback(json!({ "comments": comments })).unwrap(), "See the 2 comments.");
    assert_eq!(feedback(json!({ "images": [ID] })).unwrap(), "See the 1 image.");
    assert_eq!(feedback(json!({ "comments": comments, "feedback": "No." })).unwrap(), "No.");
    assert_eq!(feedback(json!({ "comments": [] })).unwrap_err().code, Code::RequestInvalid);
}

#[test]
fn the_images_of_points_are_among_the_replys_own_and_within_its_limit() {
    let images = |count: usize| {
        let ids = Vec::from_iter((0..count).map(|number| number.to_string()));
        let points = json!([{ "point": "1", "text": "See.", "images": ids }]);
        let reply = json!({ "outcome": "responded", "points": points, "images": ["own", "0"] });
        complete_reply(typed(reply)).map(|reply| reply.images().to_vec())
    };
    assert_eq!(images(2).unwrap(), ["own", "0", "1"]);
    assert_eq!(images(REPLY_IMAGES_MAX).unwrap_err().code, Code::RequestInvalid);
}
