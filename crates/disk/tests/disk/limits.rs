use std::fs::File;

use loopback_disk::{Reading, check_size};
use loopback_protocol::FileKind;
use loopback_protocol::limits::{REVIEW_BYTES_MAX, REVIEW_FILES_MAX};

use crate::support::{Machine, assert_refused};

fn write_zeros(machine: &Machine, path: &str, size: u64) {
    File::create(machine.work.join(path)).unwrap().set_len(size).unwrap();
}

#[test]
fn a_file_over_the_limit_is_listed_with_its_size_and_has_no_blob() {
    let machine = Machine::new();
    write_zeros(&machine, "huge", REVIEW_BYTES_MAX + 1);
    let reading = machine.changes("", &[]).unwrap();
    let huge = reading.manifest.files[0].new.clone().unwrap();
    assert_eq!((huge.kind, huge.size), (FileKind::TooLarge, REVIEW_BYTES_MAX + 1));
    assert!(reading.size_of(&huge.hash).is_err());
    check_size(&[reading]).unwrap();
}

#[test]
fn a_file_counts_once_by_its_larger_side_and_blocks_add_up() {
    let machine = Machine::new();
    machine.write("a", "old");
    machine.commit();
    machine.write("a", "new");
    let with_sizes = |old, new| -> Reading {
        let mut reading = machine.changes("", &[]).unwrap();
        let file = &mut reading.manifest.files[0];
        (file.old.as_mut().unwrap().size, file.new.as_mut().unwrap().size) = (old, new);
        reading
    };
    check_size(&[with_sizes(REVIEW_BYTES_MAX, REVIEW_BYTES_MAX)]).unwrap();
    let refusal = check_size(&[with_sizes(REVIEW_BYTES_MAX, 0), with_sizes(0, 1)]);
    assert_refused(refusal, &["2 files and 50.1 MB", "a (50 MB)"]);
}

#[test]
fn too_many_bytes_are_refused_naming_the_biggest() {
    let machine = Machine::new();
    for (name, megabytes) in [("a", 30), ("b", 45), ("c", 40)] {
        write_zeros(&machine, name, megabytes * 1_000_000);
    }
    assert_refused(machine.changes("", &[]), &["115 MB", "b (45 MB), c (40 MB), a (30 MB)"]);
}

#[test]
fn too_many_files_are_refused_naming_the_fullest_folder() {
    let machine = Machine::new();
    (0..REVIEW_FILES_MAX).for_each(|number| machine.write(format!("vendor/{number}"), ""));
    check_size(&[machine.changes("", &[]).unwrap()]).unwrap();
    machine.write("src/a", "");
    let refusal = check_size(&[machine.changes("", &[]).unwrap()]);
    assert_refused(refusal, &["5001 files", "vendor/ (5000), src/ (1)"]);
}
