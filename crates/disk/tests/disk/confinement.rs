//! Nothing outside the workspace, the temporary folder and the plans is read.

use std::process::Command;

use loopback_protocol::FileKind;

use crate::support::{Machine, PNG, assert_refused, listed};

fn machine_with_secret() -> Machine {
    let machine = Machine::new();
    machine.write("../private/key", "secret\n");
    machine
}

#[test]
fn the_workspace_the_temporary_folder_and_the_plans_are_read() {
    let machine = Machine::new();
    machine.link("alias", "a");
    for path in ["a", "../tmp/shot", "../sessions/one/plans/plan.md"] {
        machine.write(path, path);
        let reading = machine.file(path).unwrap();
        assert_eq!(machine.bytes(&reading, &reading.manifest.files[0].new), path.as_bytes());
    }
    for path in ["alias", "~/work/a"] {
        assert_eq!(listed(&machine.file(path).unwrap()), [format!("A {path}")]);
    }
}

#[test]
fn a_path_elsewhere_is_refused_by_name_whether_or_not_it_exists() {
    let machine = machine_with_secret();
    machine.write("../work-too/a", "a");
    machine.write("../sessions/one/history", "a");
    machine.link("file-link", "../private/key");
    machine.link("folder-link", "../private");
    machine.link("../tmp/link", "../private/key");
    let absolute = machine.work.with_file_name("private/key").display().to_string();
    for path in [
        "../private/key",
        "../private/absent",
        "absent/../../private/key",
        "~/private/key",
        "../work-too/a",
        "../sessions/one/history",
        "file-link",
        "folder-link/key",
        "../tmp/link",
        &absolute,
    ] {
        assert_refused(machine.file(path), &[path, "outside the workspace"]);
    }
    for path in ["../private", "folder-link/key", &absolute] {
        assert_refused(machine.changes("", &[path]), &[path, "outside the workspace"]);
    }
}

#[test]
fn among_changes_a_link_is_shown_and_never_followed() {
    let machine = machine_with_secret();
    machine.write("folder/key", "public\n");
    machine.commit();
    std::fs::remove_dir_all(machine.work.join("folder")).unwrap();
    machine.link("folder", "../private");

    let reading = machine.changes("", &[]).unwrap();
    assert_eq!(listed(&reading), ["A folder", "D folder/key"]);
    let link = &reading.manifest.files[0].new;
    assert_eq!(link.as_ref().unwrap().kind, FileKind::Link);
    assert_eq!(machine.bytes(&reading, link), b"../private");
}

#[test]
fn markdown_brings_no_image_from_elsewhere() {
    let machine = Machine::new();
    machine.write("../private/photo.png", PNG);
    machine.link("linked.png", "../private/photo.png");
    machine.write("plan.md", "![](../private/photo.png) ![](linked.png)");
    assert_eq!(listed(&machine.file("plan.md").unwrap()), ["A plan.md"]);
}

#[test]
fn the_data_folder_is_never_read_even_inside_the_workspace() {
    let machine = Machine::new();
    machine.write("loopback-data/token", "secret\n");
    machine.write("a", "a\n");
    assert_refused(machine.file("loopback-data/token"), &["own data folder"]);
    assert_eq!(listed(&machine.changes("", &[]).unwrap()), ["A a"]);
}

#[test]
fn the_home_folder_is_no_workspace() {
    let mut machine = machine_with_secret();
    machine.start_in("..");
    assert_refused(machine.file("private/key"), &["private/key", "too wide"]);
}

#[test]
fn a_pipe_is_not_waited_for() {
    let machine = Machine::new();
    machine.write("pipe", "a\n");
    machine.commit();
    machine.remove("pipe");
    assert!(Command::new("mkfifo").arg(machine.work.join("pipe")).status().unwrap().success());
    assert_refused(machine.file("pipe"), &["pipe", "not read"]);
    assert_eq!(listed(&machine.changes("", &[]).unwrap()), ["D pipe"]);
}

#[test]
fn a_repository_cannot_lead_to_files_or_history_elsewhere() {
    let machine = machine_with_secret();
    machine.git(&["init", "../private"]);
    machine.git(&["-C", "../private", "add", "key"]);
    machine.git(&["-C", "../private", "commit", "--message=Secret"]);
    let private = machine.work.with_file_name("private").display().to_string();

    machine.write("pointing/.git", format!("gitdir: {private}/.git\n"));
    machine.git(&["clone", "--shared", "--no-checkout", &private, "borrowing"]);
    machine.link("linking/.git", &format!("{private}/.git"));
    machine.git(&["init", "moved"]);
    machine.git(&["-C", "moved", "config", "core.worktree", &private]);
    for folder in ["pointing", "borrowing", "linking", "moved"] {
        assert_refused(machine.changes("", &[folder]), &[&private, "not read"]);
    }
}

#[test]
fn a_refusal_quotes_nothing_from_a_file_that_git_was_led_to() {
    for name in ["packed-refs", "shallow", "info/grafts", "objects/info/alternates", "commondir"] {
        for content in ["hush\n", "/hush\n", "\"hush\"\n"] {
            let machine = Machine::new();
            machine.commit();
            machine.write("../private/key", content);
            machine.link(
                &format!(".git/{name}"),
                &format!("{}/../private/key", machine.work.display()),
            );
            let refusal = machine.changes("HEAD~9", &[]).err().unwrap();
            assert!(!format!("{refusal:#}").contains("hush"), "{name}: {refusal:#}");
        }
    }
}

#[test]
fn a_linked_worktree_reads_the_history_that_it_shares() {
    let mut machine = Machine::new();
    machine.write("a", "a\n");
    machine.commit();
    machine.git(&["worktree", "add", "../second"]);
    machine.write("../second/a", "b\n");
    machine.start_in("../second");
    assert_eq!(listed(&machine.changes("", &[]).unwrap()), ["M a"]);
}
