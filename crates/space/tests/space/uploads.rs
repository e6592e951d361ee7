//! Upload tickets, who may read an image, and when it is deleted.

use loopback_domain::secret_hash;
use loopback_protocol::{AnswerFollowUp, ImageType, limits::IMAGE_BYTES_MAX};
use loopback_space::{Authorization, Result};
use serde_json::value::to_raw_value;

use super::support::*;

fn file(id: &str) -> FindFile {
    FindFile { id: id.into() }
}

fn draft_naming(picture: &str, ask_id: &str) -> SaveDraft {
    let draft = to_raw_value(&[picture]).unwrap();
    SaveDraft { id: ask_id.into(), draft, seen: None, pane: None }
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
    let picture = rig.upload(signed_in("bea", Level::Edit), true);
    refused(rig.call(agent(), file(&picture)), Code::NotFound, "");
    let borrowed = review(json!({ "content": image(&picture) }));
    refused(rig.try_check(borrowed), Code::ContentInvalid, &picture);

    let id = rig.open(question(json!({})));
    rig.reply(&id, json!({ "outcome": "answered", "selected": [], "images": [picture] }));
    assert!(text(&rig.check(collect(&[&id]))["text"]).contains(&format!("/files/{picture}")));
    assert_eq!(rig.call(agent(), file(&picture)).unwrap()["size"], 70);
    refused(rig.call(signed_in("cy", Level::Agent), file(&picture)), Code::NotFound, "");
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
    assert_eq!((rig.rows("uploads"), rig.rows("jobs"), rig.native.alarm.get()), (2, 0, None));
}

#[test]
fn a_persons_upload_is_kept_only_while_a_draft_names_it() {
    let rig = Rig::new();
    let (id, picture) = (rig.open(question(json!({}))), rig.upload(person(), true));
    rig.get(draft_naming(&picture, &id));
    let orphan = rig.upload(person(), true);
    rig.elapse(5 * DAY_MS);
    assert_eq!(rig.deleted_files.take(), [orphan]);
    rig.get(file(&picture));
    rig.get(DropDraft { id, seen: None, pane: None });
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
        rig.get(DeleteAsk { id });
        rig.elapse(0);
        assert_eq!(rig.deleted_files.borrow().len(), deleted);
    }
}

#[test]
fn a_deletion_that_the_bucket_failed_comes_up_again() {
    let rig = Rig::new();
    let picture = rig.upload(agent(), false);
    rig.jump(DAY_MS);
    assert_eq!(rig.space.borrow().take_file_deletions(rig.now.get()).unwrap().len(), 1);
    rig.restart();
    rig.elapse(HOUR_MS);
    assert_eq!(*rig.deleted_files.borrow(), [picture]);
}

#[test]
fn a_draft_and_its_images_end_a_week_after_their_ask() {
    let rig = Rig::new();
    let (id, picture) = (rig.open(question(json!({}))), rig.upload(person(), true));
    rig.get(draft_naming(&picture, &id));
    rig.check(withdraw(&id));
    rig.elapse(7 * DAY_MS - 1);
    assert_eq!(rig.get(ReadDraft { id: id.clone() }), json!([picture]));
    rig.elapse(1);
    refused(rig.call(person(), ReadDraft { id }), Code::NotFound, "draft");
    rig.elapse(DAY_MS);
    assert_eq!((rig.deleted_files.take(), rig.native.alarm.get()), (vec![picture], None));
}

/// Claims room for an image of the largest size, and gives its id.
fn claim_largest(rig: &Rig, uploader: Authorization, by_person: bool) -> Result<String> {
    let ticket = rig.call(uploader, CreateUpload { content_type: ImageType::Png, by_person })?;
    let (hash, content_type) = (secret_hash(text(&ticket["secret"])), Some(ImageType::Png));
    rig.ungated(ClaimUpload { hash, content_type, size: IMAGE_BYTES_MAX }).map(typed)
}

#[test]
fn uploads_that_no_ask_shows_stop_at_256_mebibytes_even_when_sent_at_once() {
    let rig = Rig::new();
    let claimed: Vec<_> =
        (0..100).map_while(|_| claim_largest(&rig, agent(), false).ok()).collect();
    assert_eq!(claimed.len(), 25);
    refused(claim_largest(&rig, agent(), false), Code::SpaceFull, "256 MiB");
    claim_largest(&rig, person(), true).unwrap();
    claim_largest(&rig, signed_in("bea", Level::Agent), false).unwrap();

    rig.ungated(StoreUpload { id: claimed[0].clone(), size: IMAGE_BYTES_MAX }).unwrap();
    rig.open(review(json!({ "content": image(&claimed[0]) })));
    claim_largest(&rig, agent(), false).unwrap();
}

#[test]
fn a_space_at_its_storage_limit_takes_answers_and_nothing_new() {
    let rig = Rig::with(Settings { storage_bytes_max: Some(11 << 20), ..Settings::default() });
    let picture = claim_largest(&rig, agent(), false).unwrap();
    rig.ungated(StoreUpload { id: picture.clone(), size: IMAGE_BYTES_MAX }).unwrap();
    let id = rig.open(review(json!({ "content": image(&picture) })));
    refused(claim_largest(&rig, agent(), false), Code::SpaceFull, "11 MiB");
    let large = |number: usize| question(json!({ "context": number.to_string().repeat(250_000) }));
    let problem = (0..9).find_map(|number| rig.try_check(large(number)).err());
    refused(problem.map_or(Ok(()), Err), Code::SpaceFull, "11 MiB");

    rig.reply(&id, approved());
    assert_eq!(rig.check(collect(&[&id]))["reply"], approved());
    rig.get(DeleteAsk { id });
    rig.open(large(9));
}
