//! Upload tickets, who may read an image, and when it is deleted.

use loopback_protocol::{AnswerFollowUp, ImageType};
use serde_json::value::to_raw_value;

use super::support::*;

fn file(id: &str) -> Command {
    Command::File { id: id.into() }
}

#[test]
fn a_ticket_is_good_once_for_its_type_and_for_fifteen_minutes() {
    let rig = Rig::new();
    let [ticket, late] = [(); 2].map(|()| rig.upload_ticket(agent(), false));
    rig.jump(15 * MINUTE_MS - 1);
    refused(rig.claim(&ticket, ImageType::Gif), Code::UploadRejected, "image/png");
    assert_eq!(rig.claim(&ticket, ImageType::Png).unwrap(), ticket["upload_id"]);
    refused(rig.claim(&ticket, ImageType::Png), Code::UploadExpired, "");
    refused(rig.claim(&json!({ "secret": "nonsense" }), ImageType::Png), Code::NotFound, "");
    rig.jump(1);
    refused(rig.claim(&late, ImageType::Png), Code::UploadExpired, "");
}

#[test]
fn only_a_fully_stored_image_can_be_shown_or_read() {
    let rig = Rig::new();
    let claimed = rig.claim(&rig.upload_ticket(agent(), false), ImageType::Png).unwrap();
    let (asked, briefed) = (rig.open(question(json!({}))), rig.open(briefing(json!({}))));
    rig.reply(&briefed, responded(json!([{ "point": "1", "text": "Show me." }])));
    for id in [text(&claimed), "unknown"] {
        refused(rig.call(person(), file(id)), Code::NotFound, "");
        let point = json!({ "title": "Look", "content": image(id) });
        let answers = |more| json!([with(json!({ "point": "1", "answer": "Here." }), more)]);
        for action in [
            review(json!({ "content": image(id) })),
            briefing(json!({ "sections": [{ "points": [point] }] })),
            point_answers(&briefed, None, answers(json!({ "content": image(id) }))),
            point_answers(&briefed, None, answers(json!({ "points": [point] }))),
        ] {
            refused(rig.try_check(action), Code::ContentInvalid, "create_image_upload");
        }
        let reply = with(red(), json!({ "images": [id] }));
        refused(rig.reply_at(&asked, None, reply), Code::ReplyInvalid, id);
    }
    assert_eq!((rig.rows("asks"), rig.rows("entries")), (2, 1));
}

#[test]
fn an_agent_reads_only_what_its_actor_uploaded_or_its_asks_show() {
    let rig = Rig::new();
    let picture = rig.upload(pass("bea", Level::Edit), true);
    refused(rig.call(agent(), file(&picture)), Code::NotFound, "");
    let borrowed = review(json!({ "content": image(&picture) }));
    refused(rig.try_check(borrowed), Code::ContentInvalid, &picture);

    let id = rig.open(question(json!({})));
    rig.reply(&id, json!({ "outcome": "answered", "selected": [], "images": [picture] }));
    assert!(text(&rig.check(collect(&[&id]))["text"]).contains(&format!("/files/{picture}")));
    assert_eq!(rig.call(agent(), file(&picture)).unwrap()["size"], 70);
    refused(rig.call(pass("cy", Level::Agent), file(&picture)), Code::NotFound, "");
}

#[test]
fn an_upload_that_no_ask_shows_is_swept_after_a_day() {
    let rig = Rig::new();
    let [opening, answer, unshown] = [(); 3].map(|()| rig.upload(agent(), false));
    let id = rig.open(review(json!({ "content": image(&opening) })));
    rig.reply(&id, follow_up("Closer?"));
    let arguments = json!({ "askId": id, "answer": "Here.", "content": image(&answer) });
    rig.check(Action::Answer(typed::<AnswerFollowUp>(arguments).into()));
    rig.elapse(DAY_MS - 1);
    assert_eq!(rig.rows("uploads"), 3);
    rig.elapse(1);
    assert_eq!(*rig.deleted_files.borrow(), [unshown]);
    assert_eq!((rig.rows("uploads"), rig.rows("trash"), rig.native.alarm.get()), (2, 0, None));
}

#[test]
fn a_persons_upload_is_kept_while_they_have_a_draft() {
    let rig = Rig::new();
    let (id, picture) = (rig.open(question(json!({}))), rig.upload(person(), true));
    rig.get(Command::SaveDraft { id: id.clone(), draft: to_raw_value(&[&picture]).unwrap() });
    rig.elapse(5 * DAY_MS);
    rig.get(file(&picture));
    rig.get(Command::DropDraft { id });
    rig.elapse(DAY_MS);
    assert_eq!(*rig.deleted_files.borrow(), [picture]);
}

#[test]
fn a_file_goes_with_the_last_ask_that_shows_it() {
    let rig = Rig::new();
    let picture = rig.upload(agent(), false);
    let show = |title| rig.open(review(json!({ "title": title, "content": image(&picture) })));
    for (id, deleted) in [(show("One"), 0), (show("Two"), 1)] {
        rig.reply(&id, approved());
        rig.get(Command::DeleteAsk { id });
        rig.elapse(0);
        assert_eq!(rig.deleted_files.borrow().len(), deleted);
    }
}

#[test]
fn a_deletion_that_the_bucket_failed_comes_up_again() {
    let rig = Rig::new();
    let picture = rig.upload(agent(), false);
    rig.jump(DAY_MS);
    assert_eq!(rig.space.borrow().take_trash(rig.now.get()).unwrap(), [picture.as_str()]);
    rig.restart();
    rig.elapse(HOUR_MS);
    assert_eq!(*rig.deleted_files.borrow(), [picture]);
}
