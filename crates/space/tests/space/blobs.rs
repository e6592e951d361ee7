//! Files from a disk: what is sent, who may read it, when it is deleted, and what a repeat joins.

use loopback_domain::ManifestOffer;
use loopback_protocol::{AnswerFollowUp, limits::REVIEW_FILES_MAX};
use loopback_space::Authorization;

use super::support::*;

fn bea() -> Authorization {
    signed_in("bea", Level::Agent)
}

fn review_of(rig: &Rig, title: &str, texts: &[&str]) -> Action {
    review(json!({ "title": title, "content": rig.send_files(agent(), texts) }))
}

fn deleted_hashes(rig: &Rig) -> Vec<String> {
    let hash = |object: &String| object.split(['/', '.']).nth(1).unwrap().to_owned();
    let mut hashes = Vec::from_iter(rig.deleted_files.take().iter().map(hash));
    hashes.sort();
    hashes
}

/// Lists one blob of this many mebibytes.
fn large(name: &str, mebibytes: u64) -> ManifestOffer {
    let mut manifest = manifest_of(&[name]);
    manifest.blobs.insert(hash_of(name), mebibytes << 20);
    ManifestOffer { counted_bytes: mebibytes << 20, ..manifest }
}

#[test]
fn a_second_round_sends_only_what_changed() {
    let rig = Rig::new();
    rig.open(review_of(&rig, "One", &["same", "first"]));
    let missing = rig.offer(agent(), &manifest_of(&["same", "second"])).unwrap();
    assert_eq!(Vec::from_iter(missing.into_keys()), [hash_of("second")]);
}

#[test]
fn nothing_is_shown_until_all_of_it_has_been_sent() {
    let rig = Rig::new();
    let (manifest, asked) = (manifest_of(&["one", "two"]), rig.open(review(json!({}))));
    rig.reply(&asked, follow_up("Show me?"));
    let content = changes(&manifest);
    let moves = || {
        let point = json!({ "title": "Look", "content": content });
        let answer = json!({ "askId": asked, "answer": "Here.", "content": content });
        [
            question(json!({ "content": content })),
            review(json!({ "content": content })),
            briefing(json!({ "sections": [{ "points": [point] }] })),
            Action::Answer(typed::<AnswerFollowUp>(answer).into()),
        ]
    };
    let mut missing = rig.offer(agent(), &manifest).unwrap();
    while let Some(blob) = missing.pop_first() {
        for action in moves() {
            refused(rig.try_check(action), Code::ContentInvalid, "not all reached the server");
        }
        rig.send_blobs(agent(), &manifest, [blob].into()).unwrap();
    }
    for action in moves() {
        rig.find_blob(person(), &rig.open(action), "two").unwrap();
    }
}

#[test]
fn a_manifest_takes_only_the_blobs_that_it_lists_and_from_who_offered_it() {
    let rig = Rig::new();
    let manifest = manifest_of(&["one"]);
    let missing = rig.offer(agent(), &manifest).unwrap();
    for blob in [(hash_of("other"), 5), (hash_of("one"), 4)] {
        let sent = rig.send_blobs(agent(), &manifest, [blob].into());
        refused(sent, Code::UploadRejected, "lists no blob");
    }
    refused(rig.send_blobs(bea(), &manifest, missing), Code::NotFound, "manifest");
}

#[test]
fn a_hash_alone_neither_reads_a_blob_nor_tells_that_it_is_here() {
    let rig = Rig::new();
    let adas = rig.open(review_of(&rig, "Ada's", &["secret"]));
    let other = rig.open(review_of(&rig, "Other", &["plain"]));
    refused(rig.find_blob(person(), &other, "secret"), Code::NotFound, "no such blob");
    refused(rig.find_blob(bea(), &adas, "secret"), Code::NotFound, "");

    let manifest = manifest_of(&["secret"]);
    let borrowing = || rig.check_as(bea(), review(json!({ "content": changes(&manifest) })));
    refused(borrowing(), Code::ContentInvalid, "not all reached");
    let missing = rig.offer(bea(), &manifest).unwrap();
    assert!(missing.contains_key(&hash_of("secret")));
    refused(borrowing(), Code::ContentInvalid, "not all reached");

    rig.send_blobs(bea(), &manifest, missing).unwrap();
    let beas = borrowing().unwrap();
    let object = rig.find_blob(bea(), text(&beas["askId"]), "secret").unwrap();
    assert_eq!(rig.find_blob(person(), &adas, "secret").unwrap(), object);
}

#[test]
fn the_limits_are_on_all_blocks_together() {
    let rig = Rig::new();
    let block = |manifest: ManifestOffer| {
        let missing = rig.offer(agent(), &manifest).unwrap();
        rig.send_blobs(agent(), &manifest, missing).unwrap();
        changes(&manifest)[0].take()
    };
    let many = |name| ManifestOffer { files: REVIEW_FILES_MAX / 2 + 1, ..manifest_of(&[name]) };
    for manifests in [[large("a", 30), large("b", 30)], [many("c"), many("d")]] {
        let content = manifests.map(block);
        rig.open(review(json!({ "content": [content[0], content[0]] })));
        refused(
            rig.try_check(review(json!({ "content": content }))),
            Code::ContentInvalid,
            "limit",
        );
    }
}

#[test]
fn blobs_count_towards_storage_once_and_before_they_are_sent() {
    let rig = Rig::with(Settings { storage_bytes_max: Some(50 << 20), ..Settings::default() });
    rig.offer(agent(), &large("a", 30)).unwrap();
    refused(rig.offer(agent(), &large("b", 30)), Code::SpaceFull, "50 MiB");
    rig.offer(bea(), &large("a", 30)).unwrap();
    rig.elapse(DAY_MS);
    rig.offer(agent(), &large("b", 30)).unwrap();
}

#[test]
fn files_that_no_ask_shows_stop_at_256_mebibytes() {
    let rig = Rig::new();
    let manifests = ["a", "b", "c", "d", "e", "f", "g"].map(|name| large(name, 40));
    let [first, .., last] = &manifests;
    let missing = rig.offer(agent(), first).unwrap();
    assert_eq!(manifests.iter().filter(|offer| rig.offer(agent(), offer).is_ok()).count(), 6);
    refused(rig.offer(agent(), last), Code::SpaceFull, "256 MiB");
    rig.send_blobs(agent(), first, missing).unwrap();
    rig.open(review(json!({ "content": changes(first) })));
    rig.offer(agent(), last).unwrap();
}

#[test]
fn files_that_no_ask_shows_are_swept_after_a_day() {
    let rig = Rig::new();
    let id = rig.open(review_of(&rig, "Shown", &["kept"]));
    rig.send_files(agent(), &["kept", "lost"]);
    rig.elapse(DAY_MS - 1);
    assert_eq!(deleted_hashes(&rig), [""; 0]);
    rig.elapse(1);
    let mut expected = [hash_of("lost"), manifest_of(&["kept", "lost"]).hash];
    expected.sort();
    assert_eq!(deleted_hashes(&rig), expected);
    rig.find_blob(person(), &id, "kept").unwrap();
    assert_eq!(rig.native.alarm.get(), None);
}

#[test]
fn a_blob_goes_with_the_last_ask_that_shows_it() {
    let rig = Rig::with(Settings { retention_ms: Some(7 * DAY_MS), ..Settings::default() });
    let deleted = rig.open(review_of(&rig, "Deleted", &["shared", "own"]));
    let aged = rig.open(review_of(&rig, "Aged", &["shared"]));
    rig.reply(&deleted, approved());
    rig.reply(&aged, approved());
    rig.get(DeleteAsk { id: deleted });
    rig.elapse(0);
    let first = deleted_hashes(&rig);
    assert!(first.contains(&hash_of("own")) && !first.contains(&hash_of("shared")));
    rig.elapse(9 * DAY_MS);
    assert!(deleted_hashes(&rig).contains(&hash_of("shared")));
    assert_eq!((rig.rows("blobs"), rig.rows("manifest_blobs")), (0, 0));
}

#[test]
fn a_deletion_under_way_does_not_take_the_same_bytes_sent_again() {
    let rig = Rig::new();
    let first = rig.open(review_of(&rig, "First", &["text"]));
    let doomed = rig.find_blob(person(), &first, "text").unwrap();
    rig.reply(&first, approved());
    rig.get(DeleteAsk { id: first });
    let second = rig.open(review_of(&rig, "Second", &["text"]));
    rig.elapse(0);
    assert!(rig.deleted_files.borrow().contains(&doomed));
    assert!(
        !rig.deleted_files.borrow().contains(&rig.find_blob(person(), &second, "text").unwrap())
    );
}

#[test]
fn erasing_deletes_every_blob_even_one_that_is_arriving() {
    let rig = Rig::new();
    rig.open(review_of(&rig, "Shown", &["shown"]));
    let manifest = manifest_of(&["arriving"]);
    let sizes = rig.offer(agent(), &manifest).unwrap();
    let placing = PlaceBlobs { manifest: manifest.hash, sizes: sizes.clone() };
    let objects = typed(rig.call(agent(), placing).unwrap());
    rig.get(Erase { confirm: SPACE.into() });
    rig.elapse(0);
    assert!(deleted_hashes(&rig).contains(&hash_of("shown")));
    rig.call(agent(), NoteBlobsSent { sizes, objects }).unwrap();
    rig.elapse(0);
    assert_eq!(deleted_hashes(&rig), [hash_of("arriving")]);
    assert_eq!((rig.rows("blobs"), rig.rows("manifests"), rig.rows("shown_manifests")), (0, 0, 0));
}

#[test]
fn a_repeat_joins_only_if_the_bytes_are_the_same() {
    let rig = Rig::new();
    let mut bridge = rig.bridge("/shop", None);
    let first = bridge.open(review_of(&rig, "Fix", &["one"]));
    let mut committed = rig.send_files(agent(), &["one"]);
    committed[0]["snapshot"]["baseCommit"] = json!("abc123");
    assert_eq!(bridge.open(review(json!({ "title": "Fix", "content": committed }))), first);

    let second = bridge.open(review_of(&rig, "Fix", &["two"]));
    assert_eq!(
        (&rig.read(&first)["supersededBy"], &rig.read(&second)["revises"]),
        (&json!(second), &json!(first))
    );
    refused(rig.reply_at(&first, None, approved()), Code::AskClosed, "");
}

#[test]
fn an_approval_that_was_not_collected_does_not_pass_for_other_bytes() {
    let rig = Rig::new();
    let mut bridge = rig.bridge("/shop", None);
    let approved_id = bridge.open(review_of(&rig, "Fix", &["one"]));
    rig.reply(&approved_id, approved());
    assert_eq!(bridge.check(review_of(&rig, "Fix", &["two"]))["state"], "pending");
    assert_eq!(bridge.check(collect(&[&approved_id]))["reply"], approved());
}
