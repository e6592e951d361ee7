//! Git runs nothing that a repository or an argument names.

use std::fs;

use crate::support::{Machine, assert_refused, listed};

/// A program that leaves a mark when it is run.
fn tripwire(machine: &Machine) -> String {
    machine.write("../tripwire", "#!/bin/sh\ntouch \"$0.ran\"\n");
    machine.make_executable("../tripwire");
    machine.work.with_file_name("tripwire").display().to_string()
}

fn has_run(machine: &Machine) -> bool {
    fs::remove_file(machine.work.with_file_name("tripwire.ran")).is_ok()
}

fn machine_with_edit() -> Machine {
    let machine = Machine::new();
    machine.write("a", "first\n");
    machine.commit();
    machine.write("a", "second\n");
    machine.write("touched", "same\n");
    machine.commit();
    machine.write("a", "thirds\n");
    machine.write("touched", "same\n");
    machine.write(".git/info/attributes", "* diff=own filter=own\n");
    machine
}

fn assert_read_without_running(machine: &Machine, what: &str) {
    let reading = machine.changes("", &["a"]).unwrap();
    assert_eq!(machine.bytes(&reading, &reading.manifest.files[0].old), b"second\n", "{what}");
    assert_eq!(machine.bytes(&reading, &reading.manifest.files[0].new), b"thirds\n", "{what}");
    for base in ["HEAD~1", "HEAD~1...HEAD"] {
        assert_eq!(listed(&machine.changes(base, &[]).unwrap()), ["M a", "A touched"], "{what}");
    }
    assert!(!has_run(machine), "{what} was run");
}

#[test]
fn no_configured_program_is_run_though_git_itself_would() {
    let (diff, status) = (&["diff"][..], &["status"][..]);
    for (setting, runs_it) in [
        ("diff.external", diff),
        ("diff.own.command", diff),
        ("diff.own.textconv", diff),
        ("filter.own.clean", diff),
        ("filter.own.smudge", &["cat-file", "--filters", "HEAD:a"]),
        ("core.fsmonitor", status),
    ] {
        let machine = machine_with_edit();
        machine.git(&["config", setting, &tripwire(&machine)]);
        assert_read_without_running(&machine, setting);
        machine.git(runs_it);
        assert!(has_run(&machine), "{setting} is not a program that git runs");
    }
}

#[test]
fn no_hook_pager_alias_or_filter_process_is_run_and_the_index_is_not_written() {
    let machine = machine_with_edit();
    let program = tripwire(&machine);
    for hook in ["post-index-change", "reference-transaction", "post-checkout"] {
        machine.link(&format!(".git/hooks/{hook}"), &program);
    }
    for setting in ["core.pager", "pager.ls-files", "pager.cat-file", "filter.own.process"] {
        machine.git(&["config", setting, &program]);
    }
    machine.git(&["config", "alias.ls-tree", &format!("!{program}")]);
    let index = || fs::read(machine.work.join(".git/index")).unwrap();
    let before = index();
    assert_read_without_running(&machine, "one of them");
    assert_eq!(index(), before);
}

#[test]
fn a_submodules_programs_are_not_run_either() {
    let machine = Machine::new();
    machine.git(&["init", "lib"]);
    machine.git(&["-C", "lib", "commit", "--allow-empty", "--message=Start"]);
    machine.commit();
    machine.git(&["-C", "lib", "config", "core.fsmonitor", &tripwire(&machine)]);
    machine.write("lib/a", "a\n");
    assert_eq!(listed(&machine.changes("", &[]).unwrap()), ["M lib"]);
    assert!(!has_run(&machine));
}

#[test]
fn a_partial_clone_fetches_nothing() {
    let machine = machine_with_edit();
    let id = machine.git(&["rev-parse", "HEAD:a"]);
    let (folder, name) = id.trim().split_at(2);
    machine.remove(&format!(".git/objects/{folder}/{name}"));
    machine.git(&["config", "remote.origin.url", machine.work.to_str().unwrap()]);
    machine.git(&["config", "remote.origin.promisor", "true"]);
    machine.git(&["config", "remote.origin.uploadpack", &tripwire(&machine)]);
    assert_refused(machine.changes("", &["a"]), &["lacks the object"]);
    assert!(!has_run(&machine));
}

#[test]
fn base_and_paths_are_never_options() {
    let machine = machine_with_edit();
    for base in ["--output=made", "--all", "-h", "HEAD..--output=made", "--default=HEAD", "^HEAD"] {
        assert_refused(machine.changes(base, &[]), &["is not a commit"]);
    }
    for path in ["--output=made", "--ignored", ":(exclude)a", ":/"] {
        assert_refused(machine.changes("", &[path]), &["on either side"]);
    }
    assert!(!machine.work.join("made").exists());
    machine.write("--cached", "a file\n");
    assert_eq!(listed(&machine.changes("", &["--cached"]).unwrap()), ["A --cached"]);
}
