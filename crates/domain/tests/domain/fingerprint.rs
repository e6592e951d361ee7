//! The fingerprint of random openings, taken from the bytes of a request as the server takes it.

use fastrand::Rng;
use loopback_domain::{Asker, Opening, fingerprint, key_identity};
use loopback_protocol::input::{Strictness::Forgiving, decode, parse};

use super::support::*;

const ASKER: Asker = Asker { actor_id: "ada", client_name: None, token_id: None, agent: None };

fn fingerprint_of(body: &str) -> Option<String> {
    let value = parse(body.as_bytes()).unwrap();
    let opening = match (value.get("question"), value.get("sections")) {
        (Some(_), _) => Opening::question(decode(value, Forgiving).ok()?),
        (_, Some(_)) => Opening::briefing(decode(value, Forgiving).ok()?),
        _ => Opening::review(decode(value, Forgiving).ok()?),
    };
    let opening = opening.ok()?;
    Some(fingerprint(Asker { agent: opening.options.agent.as_deref(), ..ASKER }, &opening.digest))
}

/// No two are alike.
fn words(rng: &mut Rng) -> String {
    let odd = ["a", "É", "e\u{301}", "語", "🚀", "\"", "\\", "\r\n", " ", "\",\"", "{}", "\0"];
    let middle: String = (0..rng.u8(..5)).map(|_| rng.choice(odd).unwrap()).collect();
    format!("w{middle}{}", rng.u64(..))
}

fn object(rng: &mut Rng, base: Value, required: &[&str], optional: &[&str]) -> Value {
    let optional: Vec<_> = optional.iter().filter(|_| rng.bool()).collect();
    let fields = required.iter().chain(optional).map(|key| (*key, words(rng)));
    with(base, fields.collect())
}

fn list(rng: &mut Rng, at_least: u8, item: fn(&mut Rng) -> Value) -> Value {
    (0..rng.u8(at_least..=3)).map(|_| item(rng)).collect()
}

fn block(rng: &mut Rng) -> Value {
    match rng.u8(..4) {
        0 => object(rng, json!({ "type": "markdown" }), &["text"], &[]),
        1 => object(rng, json!({ "type": "code" }), &["code"], &["language", "filename"]),
        2 => object(rng, json!({ "type": "diff" }), &["diff"], &["filename"]),
        _ => object(rng, json!({ "type": "image" }), &["uploadId"], &["caption"]),
    }
}

fn choice(rng: &mut Rng) -> Value {
    let base = json!({ "recommended": rng.bool() });
    object(rng, base, &["label"], &["description"])
}

fn point(rng: &mut Rng) -> Value {
    let base = json!({ "content": list(rng, 0, block) });
    object(rng, base, &["title"], &["detail"])
}

fn section(rng: &mut Rng) -> Value {
    let base = json!({ "points": list(rng, 1, point) });
    object(rng, base, &[], &["title"])
}

fn opening(rng: &mut Rng) -> Value {
    let (base, heading, optional) = match rng.u8(..3) {
        0 => (
            json!({ "options": list(rng, 2, choice), "multiple": rng.bool() }),
            "question",
            "context",
        ),
        1 => (json!({ "content": list(rng, 1, block), "revises": ID }), "title", "summary"),
        _ => (json!({ "sections": list(rng, 1, section) }), "title", "summary"),
    };
    object(rng, base, &[heading, "project"], &[optional, "agent"])
}

/// The same value as other text: keys in any order, spaces, and defaults written or left out.
fn respelled(rng: &mut Rng, value: &Value) -> String {
    match value {
        Value::Object(fields) => {
            let mut parts = Vec::new();
            for (key, field) in fields {
                if *field != json!(false) && *field != json!([]) || rng.bool() {
                    parts.push(format!("\"{key}\" : {}", respelled(rng, field)));
                }
            }
            rng.shuffle(&mut parts);
            format!("{{ {} }}", parts.join(",\r\n"))
        }
        Value::Array(items) => {
            format!("[{}]", Vec::from_iter(items.iter().map(|item| respelled(rng, item))).join(","))
        }
        _ => value.to_string(),
    }
}

/// Every value that differs from this one in one place.
fn variants(value: &Value) -> Vec<Value> {
    let replaced = |change: &dyn Fn(&mut Value)| {
        let mut copy = value.clone();
        change(&mut copy);
        copy
    };
    let mut all = Vec::new();
    match value {
        Value::Bool(flag) => all.push(json!(!flag)),
        Value::String(text) => {
            all.extend([json!(format!("{text}x")), json!(text.replacen('w', "W", 1))]);
            all.push(json!(text.replacen('w', "w ", 1)));
        }
        Value::Array(items) if !items.is_empty() => {
            all.extend([items.iter().rev().cloned().collect(), json!(items[1..])]);
            for (index, item) in items.iter().enumerate() {
                all.extend(variants(item).iter().map(|new| replaced(&|v| v[index] = new.clone())));
            }
        }
        Value::Object(fields) => {
            for (key, field) in fields.iter().filter(|(key, _)| *key != "type") {
                let absent = field.is_string().then_some(Value::Null);
                let changed = variants(field).into_iter().chain(absent);
                all.extend(changed.map(|new| replaced(&|v| v[key] = new.clone())));
            }
        }
        _ => {}
    }
    all.retain(|variant| variant != value);
    all
}

#[test]
fn it_ignores_key_order_spelled_out_defaults_and_the_two_times() {
    for seed in 0..300 {
        let rng = &mut Rng::with_seed(seed);
        let value = opening(rng);
        let expected = fingerprint_of(&value.to_string()).unwrap();
        let times =
            json!({ "waitSeconds": rng.u8(..), "expiresInSeconds": rng.u8(1..), "key": null });
        for same in [value.clone(), with(value, times)] {
            assert_eq!(fingerprint_of(&respelled(rng, &same)).unwrap(), expected, "seed {seed}");
        }
    }
}

#[test]
fn it_ignores_nothing_else() {
    let mut compared = 0;
    for seed in 0..60 {
        let value = opening(&mut Rng::with_seed(seed));
        let original = fingerprint_of(&value.to_string()).unwrap();
        for variant in variants(&value) {
            let changed = fingerprint_of(&variant.to_string());
            assert_ne!(changed.as_ref(), Some(&original), "seed {seed}: {value} and {variant}");
            compared += usize::from(changed.is_some());
        }
    }
    assert!(compared > 2000, "only {compared} variants were valid openings");
}

#[test]
fn no_part_of_who_asks_can_stand_in_for_another() {
    let parts = [None, Some(""), Some("a"), Some("aa")];
    let mut seen = std::collections::BTreeSet::new();
    for actor_id in ["", "a", "aa"] {
        for (client_name, token_id) in parts.into_iter().flat_map(|a| parts.map(|b| (a, b))) {
            for agent in parts {
                assert!(
                    seen.insert(fingerprint(Asker { actor_id, client_name, token_id, agent }, "a"))
                );
            }
            if let (Some(project), Some(key)) = (client_name, token_id) {
                assert!(seen.insert(key_identity(actor_id, project, key)));
            }
        }
    }
}
