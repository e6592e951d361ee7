//! Mangled arguments give the same result as clean ones, or a refusal that names the field.

use loopback_protocol::{
    AnswerBriefing, AskQuestion, Code, HistoryQuery, ListAsks, Problem, Reply, RequestReview,
    SendBriefing, UploadRequest, UsePane, WaitForReply,
    input::{Strictness, decode, decode_query, parse},
};
use schemars::JsonSchema;
use serde::{Serialize, de::DeserializeOwned};
use serde_json::{Value, json};

const ID: &str = "3dfeb5aa-e597-4c88-b1be-d1b6cdbd33a8";

fn forgiven<T: JsonSchema + DeserializeOwned + Serialize>(value: Value) -> Result<Value, Problem> {
    decode::<T>(value, Strictness::Forgiving).map(|typed| json!(typed))
}

fn with(mut base: Value, more: Value) -> Value {
    base.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    base
}

fn question(more: Value) -> Result<Value, Problem> {
    forgiven::<AskQuestion>(with(json!({ "project": "shop", "question": "Which?" }), more))
}

fn content(blocks: Value) -> Result<Value, Problem> {
    let arguments = json!({ "project": "shop", "title": "Ship it", "content": blocks });
    forgiven::<RequestReview>(arguments).map(|review| review["content"].clone())
}

#[track_caller]
fn refused<T: std::fmt::Debug>(result: Result<T, Problem>, mention: &str) {
    let problem = result.unwrap_err();
    assert_eq!(problem.code, Code::RequestInvalid);
    assert!(problem.message.contains(mention), "{problem} does not mention {mention}");
}

#[test]
fn choices_may_be_bare_strings_or_json_inside_a_string() {
    let clean = json!([{ "label": "Red" }, { "label": "2" }]);
    for options in [
        json!(clean.to_string()),
        json!(format!("\n {clean:#} ")),
        json!(["Red", "2"]),
        json!(["Red", 2]),
        json!("[\"Red\", \"2\"]"),
        json!(["{\"label\":\"Red\"}", { "label": 2, "description": "", "recommended": null }]),
    ] {
        assert_eq!(question(json!({ "options": options })).unwrap()["options"], clean, "{options}");
    }
}

#[test]
fn the_arguments_as_a_whole_may_be_a_string_or_missing() {
    let clean = question(json!({})).unwrap();
    assert_eq!(forgiven::<AskQuestion>(json!(clean.to_string())).unwrap(), clean);
    for nothing in [Value::Null, json!(""), json!([]), parse(b" \r\n").unwrap()] {
        assert_eq!(forgiven::<ListAsks>(nothing).unwrap(), json!({}));
    }
    refused(forgiven::<AskQuestion>(json!("Which?")), "`body` must be an object");
}

#[test]
fn flags_and_numbers_may_be_quoted() {
    let clean = question(json!({ "multiple": true, "expiresInSeconds": 60, "waitSeconds": 0.5 }));
    for (multiple, expires) in [(json!("true"), json!("60")), (json!(" True "), json!(60.0))] {
        let more =
            json!({ "multiple": multiple, "expiresInSeconds": expires, "waitSeconds": " .5" });
        assert_eq!(question(more), clean);
    }
    assert_eq!(question(json!({ "multiple": "FALSE" })).unwrap()["multiple"], false);
}

#[test]
fn an_empty_optional_field_is_absent() {
    let clean = question(json!({}));
    for nothing in [json!(null), json!(""), json!([]), json!("null"), json!(["null"]), json!("[]")]
    {
        for field in ["options", "multiple", "agent", "key", "expiresInSeconds", "waitSeconds"] {
            assert_eq!(question(json!({ field: nothing })), clean, "{field}: {nothing}");
        }
    }
    assert_eq!(question(json!({ "context": "" })), clean);
}

#[test]
fn text_is_never_altered() {
    for words in
        ["null", "[]", "true", " 007 ", "{\"a\": 1}", "[\"x\"]", "a\r\nb\0", "e\u{301}", " "]
    {
        let decoded = question(json!({ "question": words, "context": words })).unwrap();
        assert_eq!((&decoded["question"], &decoded["context"]), (&json!(words), &json!(words)));
    }
}

#[test]
fn a_bare_string_is_text_unless_it_is_json() {
    for words in ["[the plan](plan.md)", "[1] is a footnote", "{braces}", "[x] done"] {
        assert_eq!(content(json!(words)).unwrap(), json!([{ "type": "markdown", "text": words }]));
    }
    // This could be a label or a misspelled choice, so the model is asked to say which.
    refused(question(json!({ "options": ["[]", "{\"name\": \"Red\"}"] })), "`options[1].name`");
    refused(content(json!("[{\"type\": \"markdown\", \"text\": \"cut")), "broken JSON");
}

#[test]
fn one_value_stands_for_a_list() {
    let block = json!({ "type": "code", "code": "x" });
    assert_eq!(content(block.clone()).unwrap(), json!([block]));
    assert_eq!(content(json!(block.to_string())).unwrap(), json!([block]));
    let arguments = json!({ "project": "p", "title": "T", "sections": { "points": "Cache" } });
    let sections = &forgiven::<SendBriefing>(arguments).unwrap()["sections"];
    assert_eq!(*sections, json!([{ "points": [{ "title": "Cache" }] }]));
}

#[test]
fn names_ids_and_enums_lose_stray_spaces_and_case() {
    let sloppy = format!(" {}\n", ID.to_uppercase());
    assert_eq!(
        forgiven::<WaitForReply>(json!({ "askIds": sloppy })).unwrap()["askIds"],
        json!([ID])
    );
    assert_eq!(question(json!({ "project": " Shop " })).unwrap()["project"], "Shop");
    assert_eq!(forgiven::<ListAsks>(json!({ "status": " CLOSED" })).unwrap()["status"], "closed");
    let upload = forgiven::<UploadRequest>(json!({ "contentType": "Image/PNG" }));
    assert_eq!(upload.unwrap()["contentType"], "image/png");
    let image = content(json!([{ "type": "Image", "uploadId": sloppy }]));
    assert_eq!(image.unwrap(), json!([{ "type": "image", "uploadId": ID }]));
}

#[test]
fn a_point_id_may_be_a_number() {
    for (point, id) in [(json!(2), "2"), (json!(2.1), "2.1"), (json!(2.0), "2"), (json!(" 2"), "2")]
    {
        let arguments = json!({ "askId": ID, "answers": { "point": point, "answer": "So." } });
        assert_eq!(forgiven::<AnswerBriefing>(arguments).unwrap()["answers"][0]["point"], id);
    }
}

#[test]
fn a_block_may_carry_the_other_types_fields_only_if_they_are_empty() {
    let flat = json!({ "type": "diff", "diff": "+x", "text": "", "code": null, "uploadId": "" });
    assert_eq!(content(json!([flat])).unwrap(), json!([{ "type": "diff", "diff": "+x" }]));
    refused(content(json!([with(flat, json!({ "text": "Would be lost" }))])), "`content[0].text`");
}

#[test]
fn an_unknown_key_is_refused_with_the_known_ones_unless_a_client_injects_it() {
    assert_eq!(question(json!({ "wait_for_previous": true })), question(json!({})));
    refused(question(json!({ "choices": ["A", "B"] })), "`choices` is not a field");
    refused(question(json!({ "choices": ["A", "B"] })), "options");
}

#[test]
fn what_a_client_adds_by_itself_is_ignored_however_it_spells_it() {
    let workflow = json!({
        "sessionId": "1bd1", "action": "sendMessage", "chatInput": "Ask me",
        "tool": "ask_question", "toolCallId": "call_1",
    });
    for added in [
        workflow.clone(),
        json!({ "toolCallId": "call_1" }),
        json!({ "tool_call_id": "call_1", "session_id": 7, "waitForPrevious": false }),
        json!({ "_meta": { "progressToken": 1 }, "random_string": "x" }),
    ] {
        assert_eq!(question(added.clone()), Ok(question(json!({})).unwrap()), "{added}");
        refused(question(with(added, json!({ "choices": ["A", "B"] }))), "`choices` is not");
    }
    let pane = forgiven::<UsePane>(with(workflow, json!({ "action": "list" })));
    assert_eq!(pane.unwrap(), json!({ "action": "list" }));
}

#[test]
fn a_key_that_only_looks_like_a_clients_is_refused() {
    for key in ["action", "tool", "meta", "reason", "explanation", "_options"] {
        refused(question(json!({ key: "Drop the table" })), &format!("`{key}` is not a field"));
    }
    refused(forgiven::<UsePane>(json!({ "action": "show", "sessionId": "tab" })), "session");
    let nested = json!({ "options": ["Red", { "label": "Blue", "sessionId": "7" }] });
    refused(question(nested), "`options[1].sessionId`");
    let typed = json!({ "outcome": "approved", "toolCallId": "call_1" });
    refused(decode::<Reply>(typed, Strictness::Typed), "`toolCallId`");
}

#[test]
fn lists_and_objects_may_be_written_as_python_prints_them() {
    let clean = json!([{ "label": "Red", "recommended": true }, { "label": "Blue" }]);
    for options in [
        json!("[{'label': 'Red', 'recommended': True, 'description': None}, 'Blue']"),
        json!("[\n  {\"label\": \"Red\", \"recommended\": True,},\n  \"Blue\",\n]\r\n"),
        json!("({'label': 'Red', 'recommended': true}, {'label': 'Blue'})"),
        json!(["{'label': 'Red', 'recommended': True}", "Blue"]),
    ] {
        assert_eq!(question(json!({ "options": options })).unwrap()["options"], clean, "{options}");
    }
    let whole = "{'project': 'shop', 'question': 'Which?', 'waitSeconds': 1e1, 'options': 'None'}";
    let clean = question(json!({ "waitSeconds": 10 })).unwrap();
    assert_eq!(forgiven::<AskQuestion>(json!(whole)).unwrap(), clean);
    let ids = forgiven::<WaitForReply>(json!({ "askIds": format!("['{ID}']") }));
    assert_eq!(ids.unwrap()["askIds"], json!([ID]));
}

#[test]
fn text_inside_a_python_literal_is_kept_exactly() {
    for (printed, text) in [
        (r#""It's True, [None],""#, "It's True, [None],"),
        (r#"'It\'s "so"'"#, "It's \"so\""),
        (r"'C:\\new\n\t\x1b\u200b\U0001f680 é日'", "C:\\new\n\t\u{1b}\u{200b}🚀 é日"),
    ] {
        let blocks = content(json!(format!("[{printed}]"))).unwrap();
        assert_eq!(blocks, json!([{ "type": "markdown", "text": text }]));
    }
    for words in ["['a'] is a list", "('quoted')", "(1, 2)", "('a', 'b') is a pair", "(it's so)"] {
        assert_eq!(content(json!(words)).unwrap(), json!([{ "type": "markdown", "text": words }]));
    }
    let named = question(json!({ "agent": "None", "context": "None" })).unwrap();
    assert_eq!((&named["agent"], &named["context"]), (&json!("None"), &json!("None")));
}

#[test]
fn a_list_that_cannot_be_read_is_refused_with_the_true_reason() {
    for (options, reason) in [
        ("['It's red', 'Blue']", "broken Python (a word is outside quotes"),
        ("['Red', 'Blue'", "a bracket is never closed"),
        ("['Red', 'Blue]", "a quote is never closed"),
        ("['Red' 'Blue']", "out of place"),
        (r"['C:\dir', 'Blue']", "no known escape"),
        ("[Red, Blue]", "because it is one string"),
        ("Red, Blue", "because it is one string"),
    ] {
        refused(question(json!({ "options": options })), reason);
    }
    let deep = format!("['a', {}{}]", "[".repeat(100_000), "]".repeat(100_000));
    refused(question(json!({ "options": deep })), "broken Python");
}

#[test]
fn a_list_that_is_blank_once_read_is_absent() {
    for blank in ["['null']", "[None]", "None", "[\" null\"]"] {
        let pane = forgiven::<UsePane>(json!({ "action": "list", "askIds": blank }));
        assert_eq!(pane.unwrap(), json!({ "action": "list" }), "{blank}");
    }
}

#[test]
fn a_refusal_names_the_field() {
    for (more, mention) in [
        (json!({ "project": null }), "`project` is required"),
        (json!({ "project": " " }), "`project` must not be empty"),
        (json!({ "question": ["Which?"] }), "`question` must be a string"),
        (json!({ "question": 1.10 }), "`question` must be a string"),
        (json!({ "options": "Red" }), "`options` has 1"),
        (json!({ "options": ["1", "2", "3", "4", "5", "6", "7"] }), "at most 6"),
        (json!({ "options": ["Red", { "description": "Calm" }] }), "`options[1].label`"),
        (json!({ "options": ["Red", "🚀".repeat(81)] }), "81 characters"),
        (json!({ "options": ["Red", { "label": "Blue", "value": 1 }] }), "`options[1].value`"),
        (json!({ "key": "k".repeat(201) }), "`key` has 201 characters"),
        (json!({ "agent": "a".repeat(81) }), "`agent` has 81 characters"),
        (json!({ "multiple": "maybe" }), "`multiple`"),
        (json!({ "waitSeconds": "soon" }), "`waitSeconds`"),
        (json!({ "expiresInSeconds": 2_592_001 }), "from 1 to 2592000"),
        (json!({ "waitSeconds": "NaN" }), "`waitSeconds`"),
        (json!({ "expiresInSeconds": 0 }), "from 1 to 2592000"),
        (json!({ "expiresInSeconds": 1.5 }), "whole number"),
    ] {
        refused(question(more), mention);
    }
    question(json!({ "options": ["Red", "🚀".repeat(80)] })).unwrap();
    refused(content(json!([{ "type": "video" }])), "markdown, code, diff, image");
}

#[test]
fn what_an_ask_is_made_of_is_required_and_bounded() {
    refused(forgiven::<AskQuestion>(json!({ "question": "Which?" })), "`project` is required");
    refused(content(json!([])), "`content`");
    refused(content(json!([{ "type": "diff" }])), "`content[0].diff`");
    let titled = json!({ "project": "p", "title": "t".repeat(201), "content": "The plan." });
    refused(forgiven::<RequestReview>(titled), "`title` has 201 characters");
    let pointless = json!({ "project": "p", "title": "T", "sections": [{ "points": [] }] });
    refused(forgiven::<SendBriefing>(pointless), "`sections[0].points`");
}

#[test]
fn a_programs_body_is_forgiven_only_nulls_and_spellings() {
    let reply = |value| decode::<Reply>(value, Strictness::Typed).map(|reply| json!(reply));
    let sloppy = json!({ "outcome": "Approved", "note": null });
    assert_eq!(reply(sloppy).unwrap(), json!({ "outcome": "approved" }));
    refused(reply(json!({ "outcome": "maybe" })), "`outcome`");
    refused(reply(json!({ "outcome": "dismissed", "note": "" })), "`note`");
    refused(reply(json!({ "outcome": "answered", "selected": "Red" })), "`selected`");
    refused(reply(json!({ "outcome": "approved", "images": vec![ID; 21] })), "`images`");
}

#[test]
fn a_query_string_ignores_unknown_and_empty_parameters() {
    let query = |pairs: &[(&str, &str)]| {
        decode_query::<HistoryQuery>(pairs.iter().map(|(k, v)| (k.to_string(), v.to_string())))
    };
    let decoded = query(&[("limit", "2"), ("before", ""), ("q", "null"), ("utm", "x")]).unwrap();
    assert_eq!((decoded.limit, decoded.before, decoded.q), (Some(2), None, Some("null".into())));
    refused(query(&[("limit", "101")]), "`limit`");
    refused(query(&[("before", "yesterday")]), "`before`");
}

#[test]
fn deep_nesting_is_refused_also_inside_a_string() {
    let deep = "[".repeat(10_000) + &"]".repeat(10_000);
    refused(parse(deep.as_bytes()), "not valid JSON");
    refused(question(json!({ "options": deep })), "`options`");
    assert_eq!(parse("\u{feff}{}".as_bytes()).unwrap(), json!({}));
}
