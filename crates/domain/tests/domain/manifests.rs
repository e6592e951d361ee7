//! Which manifests and references are taken.

use loopback_domain::{Error, ManifestOffer};
use loopback_protocol::{
    Code, blob_hash,
    limits::{REVIEW_BYTES_MAX, REVIEW_FILES_MAX},
};

use super::support::*;

fn version(name: &str, size: u64) -> Value {
    json!({ "kind": "text", "hash": blob_hash(name.as_bytes()), "size": size })
}

fn read(files: Value) -> Result<ManifestOffer, Error> {
    let json = json!({ "files": files }).to_string();
    ManifestOffer::read(&blob_hash(json.as_bytes()), json.as_bytes())
}

#[test]
fn a_file_counts_by_its_larger_side_and_one_that_is_too_large_not_at_all() {
    let unstored = with(version("video", 900_000_000), json!({ "kind": "too_large" }));
    let files = |size| {
        json!([
            { "path": "a", "old": version("old", 7), "new": version("new", size) },
            { "path": "b", "new": unstored },
        ])
    };
    let offer = read(files(REVIEW_BYTES_MAX)).unwrap();
    assert_eq!((offer.counted_bytes, offer.blobs.len()), (REVIEW_BYTES_MAX, 3));
    refused(read(files(REVIEW_BYTES_MAX + 1)), Code::ContentInvalid, "51 MB");
    refused(read(files(u64::MAX)), Code::ContentInvalid, "limit");
}

#[test]
fn a_manifest_lists_at_most_5000_files() {
    let files = |count| json!(vec![json!({ "path": "a", "new": version("a", 1) }); count]);
    read(files(REVIEW_FILES_MAX)).unwrap();
    refused(read(files(REVIEW_FILES_MAX + 1)), Code::ContentInvalid, "5001 files");
}

#[test]
fn a_faulty_manifest_is_refused_with_its_fault() {
    refused(ManifestOffer::read(&blob_hash(b"other"), b"{}"), Code::ContentInvalid, "SHA-256");
    let climbing = with(version("a", 1), json!({ "hash": "../uploads/x" }));
    for (file, mention) in [
        (json!({ "new": version("a", 1) }), "`path`"),
        (json!({ "path": "a" }), "neither"),
        (json!({ "path": "a", "new": climbing }), "no hex SHA-256"),
        (json!({ "path": "a", "old": version("a", 1), "new": version("a", 2) }), "two sizes"),
    ] {
        refused(read(json!([file])), Code::ContentInvalid, mention);
    }
}

#[test]
fn a_reference_that_nobody_has_read_is_refused_by_naming_the_bridge() {
    for block in [json!({ "type": "changes" }), json!({ "type": "file", "path": "plan.md" })] {
        for opening in [question, review] {
            refused(opening(json!({ "content": [block] })), Code::ContentInvalid, "`loopback mcp`");
        }
    }
}
