//! The cases that the inbox's fold must also pass, in `tests/inbox/briefing-fold.test.js`.

use loopback_domain::briefing::{Briefing, PointState};

use super::support::*;

fn points(ids: &Value) -> Value {
    ids.as_array().into_iter().flatten().map(|id| json!({ "id": id, "title": "Topic" })).collect()
}

fn entry(turn: &Value) -> Value {
    match turn.get("person") {
        Some(items) => json!({
            "author": "human", "reply": { "outcome": "responded", "points": items }, "at": NOW, "takenBackAt": turn["takenBackAt"],
        }),
        None => json!({
            "author": "agent", "answer": "Because.", "point": turn["agent"], "points": points(&turn["subPoints"]), "at": NOW,
        }),
    }
}

fn name_of(state: PointState) -> &'static str {
    match state {
        PointState::NeedsYou => "needs_you",
        PointState::WithAgent => "with_agent",
        PointState::Open => "open",
        PointState::Resolved => "resolved",
    }
}

#[test]
fn the_fold_passes_the_shared_cases() {
    let cases: Vec<Value> =
        serde_json::from_str(include_str!("../fixtures/briefing-folds.json")).unwrap();
    for case in cases {
        let list = |name: &str| case[name].as_array().unwrap().iter();
        let sections: Value =
            list("sections").map(|ids| json!({ "points": points(ids) })).collect();
        let prompt = typed(json!({ "title": "Status", "sections": sections }));
        let thread: Vec<_> = list("turns").map(|turn| fresh(typed(entry(turn)))).collect();
        let folded = Briefing::fold(&prompt, &thread);
        let states =
            folded.points().map(|point| format!("{} {}", point.id, name_of(point.state())));
        assert_eq!(Value::from_iter(states), case["states"], "{}", case["name"]);
    }
}
