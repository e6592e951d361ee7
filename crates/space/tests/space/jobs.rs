//! Due work, in batches.

use loopback_space::JOB_RETRY_MS;

use super::support::*;

fn expiring(number: usize) -> Action {
    let content = json!([{ "type": "markdown", "text": "x".repeat(20_000) }]);
    review(json!({ "title": number.to_string(), "content": content, "expiresInSeconds": 60 }))
}

fn overdue(count: usize) -> (Rig, Vec<String>) {
    let rig = Rig::with(Settings { asks_per_minute: 0, ..Settings::default() });
    let ids = (0..count).map(|number| rig.open(expiring(number))).collect();
    rig.restart();
    rig.jump(HOUR_MS);
    (rig, ids)
}

fn still_open(rig: &Rig) -> i64 {
    rig.number("SELECT count(*) FROM asks WHERE closed_at IS NULL")
}

#[test]
fn what_one_transaction_reads_does_not_grow_with_how_many_asks_expire() {
    let most_read = |count| {
        let (rig, _) = overdue(count);
        rig.native.most_bytes_read.set(0);
        rig.elapse(0);
        assert_eq!((still_open(&rig), rig.native.alarm.get()), (0, None));
        rig.native.most_bytes_read.get()
    };
    // Both leave the search index equally far behind.
    let (few, many) = (most_read(100), most_read(388));
    assert!(many <= few + few / 10, "{many} bytes against {few}");
}

#[test]
fn an_overdue_ask_cannot_be_answered_while_its_batch_has_yet_to_come() {
    let (rig, ids) = overdue(100);
    let last = ids.iter().max().unwrap();
    refused(rig.reply_at(last, Some(0), approved()), Code::AskClosed, "");
    assert!(still_open(&rig) > 20);
    assert_eq!(rig.check(collect(&[last]))["state"], "expired");
}

#[test]
fn a_job_that_fails_is_tried_again_and_holds_up_no_other_kind() {
    let (rig, _) = overdue(1);
    rig.now.set(START);
    let picture = rig.upload(agent(), false);
    rig.jump(DAY_MS);
    rig.native.fail_after.set(Some(0));
    rig.ring().unwrap();
    assert_eq!(rig.native.logs.borrow()[0].0, "job.failed");
    assert_eq!(rig.deleted_files.take(), [picture]);
    rig.elapse(JOB_RETRY_MS);
    assert_eq!((still_open(&rig), rig.native.alarm.get()), (0, None));
}
