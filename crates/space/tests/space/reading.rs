//! Snapshots, history, lists and search, also over rows that cannot be read.

use loopback_protocol::limits::PAGE_BYTES_MAX;

use super::support::*;

fn closed(rig: &Rig, action: Action) -> String {
    let id = rig.open(action);
    rig.reply(&id, dismissed());
    id
}

/// The ids on each page of history.
fn pages(rig: &Rig, mut query: Value) -> Vec<Vec<String>> {
    let mut pages = Vec::new();
    loop {
        let page = rig.get(Command::History(typed(query.clone())));
        pages.push(ids(&page["items"]).into_iter().map(String::from).collect());
        let Some(next) = page.get("nextBefore") else { return pages };
        query["before"] = next.clone();
    }
}

fn listed(rig: &Rig, query: Value) -> Vec<String> {
    let items = rig.call(agent(), Command::ListAsks(typed(query))).unwrap();
    ids(&items).into_iter().map(String::from).collect()
}

fn found(rig: &Rig, words: &str) -> Vec<String> {
    listed(rig, json!({ "query": words }))
}

fn large(number: usize) -> Action {
    question(json!({ "question": number.to_string(), "context": "x".repeat(250_000) }))
}

#[test]
fn a_snapshot_has_every_open_ask_and_the_fifty_latest_closed_newest_first() {
    let rig = Rig::new();
    let mut open: Vec<_> = (0..101).map(|number| rig.open(numbered(number))).collect();
    let mut recent: Vec<_> = (200..255).map(|number| closed(&rig, numbered(number))).collect();
    open.reverse();
    recent.reverse();
    let snapshot = rig.get(Command::Snapshot);
    assert_eq!(ids(&snapshot["open"]), open);
    assert_eq!(ids(&snapshot["recent"]), recent[..50]);
    assert!(snapshot.get("truncated").is_none());
}

#[test]
fn an_oversized_snapshot_drops_closed_asks_and_then_the_newest_open_ones() {
    let rig = Rig::new();
    let recent = [closed(&rig, large(100)), closed(&rig, large(101))];
    let mut open: Vec<_> = (0..15).map(|number| rig.open(large(number))).collect();
    let snapshot = rig.get(Command::Snapshot);
    assert_eq!((ids(&snapshot["open"]).len(), &snapshot["truncated"]), (15, &json!(true)));
    assert_eq!(ids(&snapshot["recent"]), [&recent[1]]);

    open.push(rig.open(large(15)));
    rig.open(large(16));
    open.reverse();
    let feed = rig.connect_feed(events(person(), 1)).unwrap();
    assert!(feed.frames.borrow()[0].len() <= PAGE_BYTES_MAX);
    let snapshot = &feed.drain()[0]["snapshot"];
    assert_eq!(ids(&snapshot["open"]), open);
    assert_eq!(snapshot["recent"], json!([]));
}

#[test]
fn history_pages_through_closes_made_while_the_clock_stands_still_or_goes_back() {
    let rig = Rig::new();
    let mut all = Vec::new();
    for (number, jump) in [0, 0, -HOUR_MS, 0, 0, 2 * HOUR_MS].into_iter().enumerate() {
        rig.jump(jump);
        rig.hibernate();
        all.insert(0, closed(&rig, numbered(number)));
    }
    rig.open(numbered(9));
    assert_eq!(pages(&rig, json!({ "limit": 2 })), all.chunks(2).collect::<Vec<_>>());
}

#[test]
fn a_history_page_ends_early_at_four_mebibytes() {
    let rig = Rig::new();
    (0..18).for_each(|number| drop(closed(&rig, large(number))));
    assert_eq!(pages(&rig, json!({})).iter().map(Vec::len).collect::<Vec<_>>(), [16, 2]);
}

#[test]
fn history_filters_by_project_and_words_together() {
    let rig = Rig::new();
    let ask =
        |project, words| closed(&rig, question(json!({ "project": project, "context": words })));
    let (old, _, _) = (ask("shop", "cache"), ask("blog", "cache"), ask("shop", "queue"));
    let new = ask("shop", "the cache");
    assert_eq!(pages(&rig, json!({ "project": "shop", "q": "cache", "limit": 1 })), [[new], [old]]);
}

#[test]
fn an_agent_lists_its_actors_asks_and_marks_nothing_delivered() {
    let rig = Rig::new();
    let a = closed(&rig, question(json!({ "agent": "a" })));
    let b = rig.open(question(json!({ "agent": "b", "project": "blog" })));
    rig.check_as(pass("bea", Level::Agent), numbered(1)).unwrap();
    assert_eq!(listed(&rig, json!({})), [b.as_str(), &a]);
    for filter in
        [json!({ "agent": "a" }), json!({ "project": "shop" }), json!({ "status": "closed" })]
    {
        assert_eq!(listed(&rig, filter), [a.as_str()]);
    }
    for filter in [json!({ "status": "awaiting_human" }), json!({ "limit": 1 })] {
        assert_eq!(listed(&rig, filter), [b.as_str()]);
    }
    let all = rig.get(Command::ListAsks(typed(json!({}))));
    assert_eq!((&all[2]["lastReply"], &all[2]["delivered"]), (&dismissed(), &json!(false)));
    assert_eq!(rig.open(question(json!({ "agent": "a" }))), a);
}

#[test]
fn search_finds_words_in_any_script_however_short() {
    let rig = Rig::new();
    for (words, queries) in [
        ("データベースを東京に移行しますか", &["東京", "移行", "京", "データ", "東京 移行"][..]),
        ("是否删除Redis缓存？", &["缓存", "redis", "删除redis"]),
        ("서버를 재시작할까요", &["서버", "재시작"]),
        ("ลบฐานข้อมูลหรือไม่", &["ข้อมูล"]),
        ("क्या डेटाबेस हटाएँ", &["डेटाबेस"]),
        ("Удалить Базу?", &["базу", "УДАЛ"]),
        (
            "Is the Café's DB in eu-west-1?",
            &["db", "cafe", "CAFE\u{301}", "eu-west-1", " db\tcaf "],
        ),
        ("Re\u{301}sume\u{301} upload", &["résumé", "resume"]),
        ("Launch🚀now ⚠️", &["🚀", "⚠", "⚠️", "launch"]),
        ("Rename snake_case in src/main.rs", &["snake_case", "main.rs"]),
    ] {
        let id = rig.open(question(json!({ "question": words })));
        for query in queries {
            assert_eq!(found(&rig, query), [id.as_str()], "{query}");
        }
    }
    for query in ["京東", "東京 redis", "absent"] {
        assert_eq!(found(&rig, query), [""; 0], "{query}");
    }
}

#[test]
fn nothing_typed_is_read_as_query_syntax() {
    let rig = Rig::new();
    let id = rig.open(question(json!({ "question": "Keep cats AND dogs, NOT near words?" })));
    rig.open(question(json!({ "question": "Keep cats?" })));
    for query in ["cats AND", "NOT dogs", "\"dogs", "(dogs)", "dogs*", "-dogs", "^dogs", "dogs\0"] {
        assert_eq!(found(&rig, query), [id.as_str()], "{query}");
    }
    for query in
        ["cats OR fish", "words:cats", "NEAR(cats dogs)", "*", "\"", "%", "'; --", "{words}:cats"]
    {
        assert_eq!(found(&rig, query), [""; 0], "{query}");
    }
    assert_eq!(found(&rig, "  ").len(), 2);
}

#[test]
fn search_sees_every_change_at_once_whether_or_not_it_was_batched() {
    let rig = Rig::new();
    let id = rig.open(review(json!({})));
    assert!(found(&rig, "latency").is_empty());
    rig.reply(&id, follow_up("What of latency?"));
    assert_eq!(found(&rig, "latency plan"), [id.as_str()]);
    rig.check(follow_up_answer(&id, Some(1), "It halves."));
    (0..100).for_each(|number| drop(rig.open(numbered(number))));
    rig.restart();
    assert_eq!(found(&rig, "halves latency"), [id]);
    assert_eq!(found(&rig, "question 99").len(), 1);
}

#[test]
fn an_ask_of_a_later_revision_is_hidden_and_left_untouched() {
    let rig = Rig::with(Settings { retention_ms: Some(DAY_MS), ..Settings::default() });
    let [old, later, new] = [1, 2, 3].map(|number| closed(&rig, numbered(number)));
    let open = rig.open(question(json!({ "expiresInSeconds": 1 })));
    rig.tamper(&format!("UPDATE asks SET revision = 3 WHERE id IN ('{later}', '{open}')"));
    assert_eq!(pages(&rig, json!({ "limit": 1 })), [[new.as_str()], [&old]]);
    assert_eq!(found(&rig, "question"), [new, old]);
    assert_eq!(rig.get(Command::Snapshot)["open"], json!([]));
    refused(rig.call(person(), Command::Ask { id: later }), Code::NotFound, "");
    refused(rig.reply_at(&open, None, red()), Code::NotFound, "");

    rig.elapse(7 * DAY_MS);
    assert_eq!((rig.rows("asks"), rig.native.alarm.get()), (2, None));
    assert_eq!(rig.number("SELECT count(*) FROM asks WHERE closed_at IS NULL"), 1);
}

#[test]
fn a_damaged_ask_is_a_placeholder_that_can_only_be_dismissed() {
    for damage in [
        "UPDATE prompts SET json = '{\"kind\":' WHERE ask = 2",
        "UPDATE prompts SET json = x'00ff' WHERE ask = 2",
        "DELETE FROM prompts WHERE ask = 2",
        "UPDATE entries SET json = 'secret words' WHERE ask = 2",
        "DELETE FROM entries WHERE ask = 2",
        "UPDATE asks SET kind = 'poll', status = 7 WHERE number = 2",
    ] {
        let rig = Rig::new();
        let (old, id) = (closed(&rig, numbered(1)), rig.open(review(json!({}))));
        rig.reply(&id, follow_up("Why?"));
        rig.tamper(damage);
        let placeholder = &rig.get(Command::Snapshot)["open"][0];
        assert_eq!(placeholder["kind"], "question", "{damage}");
        assert_eq!(placeholder["status"], "awaiting_human", "{damage}");
        assert_eq!(rig.native.logs.borrow()[0], ("ask.unreadable".into(), id.clone()));
        let words = json!({ "outcome": "answered", "selected": [], "text": "Yes" });
        refused(rig.reply_at(&id, None, words), Code::ReplyInvalid, "dismissed");
        assert_eq!(rig.reply_at(&id, Some(1), dismissed()).unwrap()["status"], "closed");
        assert_eq!(rig.read(&id)["thread"][1]["reply"], dismissed(), "{damage}");

        let new = closed(&rig, numbered(3));
        assert_eq!(pages(&rig, json!({ "limit": 1 })), [[new], [id], [old]]);
    }
}
