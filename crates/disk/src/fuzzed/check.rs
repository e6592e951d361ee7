use std::fs;

use loopback_protocol::{Block, blob_hash};
use tempfile::TempDir;

use super::record::fields_and_path;
use crate::{Folders, Scope, read};

const PNG: &[u8] = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\0\x01\0\0\0\x01\x08\x02\0\0\0";

/// Reads the input as records of git's, and as a document that an agent shows.
pub fn check(input: &[u8]) {
    input.split(|byte| *byte == 0).for_each(check_record);
    thread_local!(static HOME: TempDir = furnished_home());
    HOME.with(|home| check_document(home, input));
}

/// A path that is taken stays inside the repository.
fn check_record(record: &[u8]) {
    let in_tree = fields_and_path::<3>(record).map(|(_, path)| path);
    for path in in_tree.into_iter().chain(fields_and_path::<4>(record).map(|(_, path)| path)) {
        assert!(record.ends_with(path) && !path.starts_with(b"/"));
        assert!(path.split(|byte| *byte == b'/').all(|part| part != b".."));
    }
}

fn furnished_home() -> TempDir {
    let home = TempDir::new().unwrap();
    let work = home.path().join("work");
    fs::create_dir(&work).unwrap();
    fs::write(work.join("in.png"), PNG).unwrap();
    fs::write(home.path().join("out.png"), [PNG, b"private"].concat()).unwrap();
    std::os::unix::fs::symlink("../out.png", work.join("link.png")).unwrap();
    home
}

/// It is shown exactly, with no file from outside the workspace.
fn check_document(home: &TempDir, input: &[u8]) {
    let workspace = home.path().join("work");
    fs::write(workspace.join("doc.md"), input).unwrap();
    let folders = Folders { workspace, home: Some(home.path().into()), data: Vec::new() };
    let block = Block::File { path: "doc.md".into(), caption: None, snapshot: None };
    let files = read(&Scope::of_agent(folders, &[], None), &block).unwrap().manifest.files;
    let hashes: Vec<_> = files.into_iter().map(|file| file.new.unwrap().hash).collect();
    assert_eq!(hashes.first(), Some(&blob_hash(input)));
    assert!(hashes.iter().all(|hash| [blob_hash(input), blob_hash(PNG)].contains(hash)));
}
