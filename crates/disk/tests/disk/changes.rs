use loopback_disk::{BlobReader, ChangedMeanwhile, changed_paths, read_again};
use loopback_protocol::{FileKind, blob_hash};

use crate::support::{Machine, PNG, assert_refused, changes_block, listed, numbered_lines};

#[test]
fn staged_unstaged_and_untracked_files_are_shown_and_ignored_ones_are_not() {
    let machine = Machine::new();
    for name in ["staged", "edited", "gone", "same", "hidden"] {
        machine.write(name, numbered_lines(name, 3));
    }
    machine.write(".gitignore", "*.log\nbuild/\n");
    machine.commit();
    machine.write("staged", "in the index\n");
    machine.git(&["add", "staged"]);
    machine.write("staged", "on the disk\n");
    machine.git(&["update-index", "--assume-unchanged", "hidden"]);
    machine.write(".git/info/exclude", "secret\n");
    for name in ["edited", "hidden", "new/deep/file", "a.log", "build/out", "secret"] {
        machine.write(name, "other\n");
    }
    machine.remove("gone");

    let reading = machine.changes("", &[]).unwrap();
    assert_eq!(listed(&reading), ["M edited", "D gone", "M hidden", "A new/deep/file", "M staged"]);
    let staged = &reading.manifest.files[4];
    assert_eq!(machine.bytes(&reading, &staged.old), numbered_lines("staged", 3).as_bytes());
    assert_eq!(machine.bytes(&reading, &staged.new), b"on the disk\n");
    assert_refused(machine.changes("", &["a.log"]), &["nothing in", "a.log", "ignored"]);
}

#[test]
fn before_the_first_commit_everything_is_new() {
    let machine = Machine::new();
    machine.write("a", "a\n");
    let reading = machine.changes("HEAD", &[]).unwrap();
    assert_eq!(listed(&reading), ["A a"]);
    assert_eq!(reading.sealed().unwrap().1.base_commit, None);
}

#[test]
fn a_range_compares_its_ends_and_three_dots_start_at_the_fork() {
    let machine = Machine::new();
    let fork = machine.commit();
    machine.write("on-main", "main\n");
    machine.commit();
    machine.git(&["checkout", "-b", "topic", &fork]);
    machine.write("on-topic", "topic\n");
    let tip = machine.commit();
    machine.write("loose", "loose\n");

    let shown = |base| listed(&machine.changes(base, &[]).unwrap());
    assert_eq!(shown("main"), ["A loose", "D on-main", "A on-topic"]);
    assert_eq!(shown("main..topic"), ["D on-main", "A on-topic"]);
    for base in ["main...topic", " main ... HEAD ", "main...", "HEAD~1.."] {
        assert_eq!(shown(base), ["A on-topic"], "{base}");
    }
    let (_, snapshot) = machine.changes("main...topic", &[]).unwrap().sealed().unwrap();
    assert_eq!((snapshot.base_commit, snapshot.tip_commit), (Some(fork), Some(tip)));
    assert_refused(machine.changes("HEAD~9", &[]), &["\"HEAD~9\" is not a commit"]);
    assert_refused(machine.changes("main..main", &[]), &["nothing has changed"]);
}

#[test]
fn paths_are_files_and_folders_from_the_workspace() {
    let mut machine = Machine::new();
    machine.write("app/gone", "gone\n");
    machine.commit();
    machine.remove("app/gone");
    for name in ["app/a", "app/[id].ts", "apple", "top"] {
        machine.write(name, name);
    }
    let absolute = machine.work.join("top").display().to_string();
    let reading = machine.changes("", &["./app/gone", "app/[id].ts", &absolute]).unwrap();
    assert_eq!(listed(&reading), ["A app/[id].ts", "D app/gone", "A top"]);
    assert_refused(machine.changes("", &["top", "ap*"]), &["ap*", "not patterns"]);

    let whole_folder = ["A app/[id].ts", "A app/a", "D app/gone"];
    assert_eq!(listed(&machine.changes("", &["app/"]).unwrap()), whole_folder);
    machine.start_in("app");
    assert_eq!(listed(&machine.changes("", &[]).unwrap()), whole_folder);
    assert_refused(machine.changes("", &["../top"]), &["../top", "outside the workspace"]);
}

#[test]
fn renames_modes_and_kinds_are_told() {
    let machine = Machine::new();
    machine.write("before", numbered_lines("kept", 20));
    machine.write("run", "true\n");
    machine.commit();
    machine.remove("before");
    machine.write("after", numbered_lines("kept", 21));
    machine.make_executable("run");
    machine.write("data", b"a\0b");
    machine.write("gif.txt", "GIF89a is a format\n");
    machine.write("picture", PNG);
    machine.write("yarn.lock", "x\n");

    let reading = machine.changes("", &[]).unwrap();
    let expected = ["R before after", "A data", "A gif.txt", "A picture", "M run", "A yarn.lock"];
    assert_eq!(listed(&reading), expected);
    let files = &reading.manifest.files;
    let new = |index: usize| files[index].new.as_ref().unwrap();
    assert_eq!((files[0].added, files[0].removed), (Some(1), Some(0)));
    assert_eq!(
        [1, 2, 3].map(|at| new(at).kind),
        [FileKind::Binary, FileKind::Text, FileKind::Image]
    );
    assert_eq!(new(4).mode.as_deref(), Some("100755"));
    assert_eq!((files[4].generated, files[5].generated), (None, Some(true)));
}

#[cfg(target_os = "linux")]
#[test]
fn a_name_that_is_not_utf_8_is_escaped() {
    use std::os::unix::ffi::OsStrExt;

    let machine = Machine::new();
    machine.write(std::ffi::OsStr::from_bytes(b"caf\xe9"), "a\n");
    assert_eq!(listed(&machine.changes("", &[]).unwrap()), ["A caf\\xE9"]);
}

#[test]
fn line_endings_that_git_converts_are_no_change() {
    let machine = Machine::new();
    machine.write(".gitattributes", "*.txt text eol=crlf\n");
    for name in ["same.txt", "edited.txt"] {
        machine.write(name, "a\r\nb\r\n");
    }
    machine.write("raw", "a\nb\n");
    machine.commit();
    machine.write("edited.txt", "a\r\nc\r\n");
    machine.write("raw", "a\r\nb\r\n");

    let reading = machine.changes("", &[]).unwrap();
    assert_eq!(listed(&reading), ["M edited.txt", "M raw"]);
    let edited = &reading.manifest.files[0];
    assert_eq!((edited.added, edited.removed), (Some(1), Some(1)));
    assert_eq!(machine.bytes(&reading, &edited.old), b"a\r\nb\r\n");
}

#[test]
fn a_file_that_matches_its_lfs_pointer_is_no_change() {
    let machine = Machine::new();
    let oid = blob_hash(PNG);
    let pointer = format!("version https://git-lfs.github.com/spec/v1\noid sha256:{oid}\n");
    machine.write("same.png", &pointer);
    machine.write("other.png", &pointer);
    machine.commit();
    machine.write(".git/info/attributes", "*.png filter=lfs\n");
    machine.write("same.png", PNG);
    machine.write("other.png", [PNG, b"more"].concat());
    assert_eq!(listed(&machine.changes("", &[]).unwrap()), ["M other.png"]);
}

#[test]
fn a_sparse_checkout_has_deleted_nothing() {
    let machine = Machine::new();
    machine.write("in/a", "a\n");
    machine.write("out/b", "b\n");
    machine.commit();
    machine.git(&["sparse-checkout", "set", "--sparse-index", "in"]);
    machine.write("in/a", "c\n");
    assert_eq!(listed(&machine.changes("", &[]).unwrap()), ["M in/a"]);
}

#[test]
fn a_submodule_shows_its_commit_and_a_path_in_it_shows_its_files() {
    let machine = Machine::new();
    machine.git(&["init", "lib"]);
    machine.git(&["-C", "lib", "commit", "--allow-empty", "--message=Start"]);
    machine.commit();
    assert_refused(machine.changes("", &[]), &["nothing in"]);
    machine.write("lib/a", "a\n");

    let (reading, head) =
        (machine.changes("", &[]).unwrap(), machine.git(&["rev-parse", "HEAD:lib"]));
    let shown = machine.bytes(&reading, &reading.manifest.files[0].new);
    assert_eq!(shown, format!("Subproject commit {}-dirty\n", head.trim()).as_bytes());
    assert_eq!(listed(&machine.changes("", &["lib"]).unwrap()), ["A a"]);
}

#[test]
fn committing_what_was_shown_is_no_change_to_it_but_an_edit_is() {
    let machine = Machine::new();
    machine.write("untouched", "a\n");
    machine.commit();
    machine.write("shown", "b\n");
    let (mut block, shown) = (changes_block("", &[]), machine.changes("", &[]).unwrap());
    *block.snapshot_mut().unwrap() = Some(shown.sealed().unwrap().1);
    let changed =
        || changed_paths(&shown.manifest, &read_again(&machine.scope, &block).unwrap().manifest);

    machine.commit();
    assert_eq!(changed(), [""; 0]);
    machine.remove("shown");
    machine.write("untouched", "c\n");
    assert_eq!(changed(), ["shown", "untouched"]);
}

#[test]
fn a_file_that_changes_after_it_was_listed_is_not_handed_out() {
    let machine = Machine::new();
    machine.write("a", "first\n");
    let reading = machine.changes("", &[]).unwrap();
    machine.write("a", "other\n");
    let handed = BlobReader::new(&machine.scope, &reading).bytes(&blob_hash(b"first\n"));
    assert!(handed.unwrap_err().is::<ChangedMeanwhile>());
}
