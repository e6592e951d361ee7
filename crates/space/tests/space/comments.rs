//! How comments and a point's images are put to the agent.

use super::support::*;

fn told(comment: Value) -> String {
    let rig = Rig::new();
    let id = rig.open(review(json!({})));
    let comment = with(json!({ "block": 0, "file": "app.rs", "text": "Here." }), comment);
    rig.reply(&id, json!({ "outcome": "changes_requested", "comments": [comment] }));
    let result = rig.check(collect(&[&id]));
    assert_eq!(result["reply"]["comments"][0], comment);
    text(&result["text"]).into()
}

#[track_caller]
fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "{text}");
}

#[test]
fn a_suggestion_arrives_as_exact_text_whatever_it_holds() {
    let suggestion = "\t```sh\r\n  rm x \n```\n";
    assert_has(
        &told(json!({ "line": 4, "endLine": 6, "suggestion": suggestion })),
        &format!("replacing app.rs, lines 4-6 with exactly:\n````\n{suggestion}\n````"),
    );
    assert_has(&told(json!({ "line": 4, "suggestion": "" })), "deleting app.rs, line 4.");
}

#[test]
fn a_comment_across_sides_and_files_gives_every_part_with_its_side() {
    let spans = json!([
        { "block": 0, "file": "app.rs", "side": "old", "line": 4, "endLine": 5, "quote": "a\nb" },
        { "block": 0, "file": "lib.rs", "side": "new", "line": 1, "quote": "c" },
    ]);
    assert_has(
        &told(json!({ "spans": spans })),
        "Comment on block 0, app.rs, lines 4-5 (old side):\n> a\n> b\n\
         and on block 0, lib.rs, line 1 (new side):\n> c\nHere.",
    );
}

#[test]
fn a_comment_on_an_earlier_rounds_lines_says_so() {
    let round = "3dfeb5aa-e597-4c88-b1be-d1b6cdbd33a8";
    assert_has(
        &told(json!({ "line": 4, "side": "old", "round": round })),
        &format!("line 4 (as it was in the earlier review {round})"),
    );
}

#[test]
fn an_image_keeps_its_point() {
    let rig = Rig::new();
    let id = rig.open(briefing(json!({})));
    let [first, second] = [(); 2].map(|()| rig.upload(person(), true));
    let point = |point, image| json!({ "point": point, "text": "See.", "images": [image] });
    rig.reply(&id, responded(json!([point("1", &first), point("3", &second)])));
    let result = rig.check(collect(&[&id]));
    for (title, image) in [("Cache", first), ("Rollout", second)] {
        let line = format!("({title}), not resolved: See.\nImage {image} belongs to this point.");
        assert_has(text(&result["text"]), &line);
    }
}
