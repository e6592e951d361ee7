//! Random work in a repository, which must read as git itself lists it once everything is added.

use std::collections::BTreeMap;
use std::fs;

use fastrand::Rng;
use loopback_disk::Reading;
use loopback_protocol::{FileKind, FileVersion, ManifestFile};

use crate::support::Machine;

const SEEDS: u64 = 24;
const NAMES: [&str; 12] = [
    "a",
    "a/b",
    "a/b c",
    "a.b",
    "-n",
    "é.txt",
    "d/e/f",
    "d/e",
    "tab\there",
    "line\nbreak",
    "x.log",
    "d/*",
];

/// A mode and the bytes, by path.
type Sides = BTreeMap<String, (String, Vec<u8>)>;

#[test]
fn both_sides_and_the_line_counts_are_those_of_git() {
    for seed in 0..SEEDS {
        let mut random = Rng::with_seed(seed);
        let format = if seed % 4 == 0 { "--object-format=sha256" } else { "--object-format=sha1" };
        let machine = Machine::with_repository(&[format]);
        machine.write(".gitignore", "*.log\n");
        work(&machine, &mut random);
        let base = machine.commit();
        work(&machine, &mut random);
        machine.git(&["add", "--all"]);
        work(&machine, &mut random);
        machine.write("seed", seed.to_string());

        let of_working_tree = machine.changes("", &[]).unwrap();
        let range = format!("{base}..{}", machine.commit());
        let of_range = machine.changes(&range, &[]).unwrap();
        assert_eq!(of_working_tree.manifest, of_range.manifest, "seed {seed}");
        for reading in [&of_working_tree, &of_range] {
            assert_eq!(
                sides_read(&machine, reading),
                sides_by_git(&machine, &range),
                "seed {seed}"
            );
        }
        for file in of_range.manifest.files.iter().filter(|file| is_counted_alike(file)) {
            let words = ["--literal-pathspecs", "diff", "--numstat", "--no-renames", "-z", &range];
            let counted = machine.git(&[&words[..], &["--", &file.path]].concat());
            let [added, removed] = [file.added, file.removed]
                .map(|count| count.map_or("-".to_owned(), |count| count.to_string()));
            let own = format!("{added}\t{removed}\t{}\0", file.path);
            assert!(counted.contains(&own), "seed {seed}: {own:?} is not in {counted:?}");
        }
    }
}

/// Git counts a link's target as a line, and is asked here to find no renames.
fn is_counted_alike(file: &ManifestFile) -> bool {
    file.old_path.is_none() && file.stored_versions().all(|side| side.kind != FileKind::Link)
}

fn work(machine: &Machine, random: &mut Rng) {
    for _ in 0..10 {
        let [name, other] = [(); 2].map(|()| NAMES[random.usize(..NAMES.len())]);
        let path = machine.work.join(name);
        let held = fs::read_to_string(&path).ok().filter(|_| !path.is_symlink());
        match (random.u8(..8), held) {
            (0, _) => clear(machine, name),
            (1, Some(_)) => machine.make_executable(name),
            (2, Some(text)) => {
                clear(machine, name);
                clear(machine, other);
                machine.write(other, text);
            }
            (3, _) => {
                clear(machine, name);
                machine.link(name, "nowhere");
            }
            (_, Some(text)) => machine.write(name, edited(&text, random)),
            (_, None) => {
                clear(machine, name);
                machine.write(name, edited("", random));
            }
        }
    }
}

/// Removes whatever is at `name`, or in the way of it.
fn clear(machine: &Machine, name: &str) {
    let path = machine.work.join(name);
    for above in path.ancestors().take_while(|above| *above != machine.work) {
        let _ = fs::remove_file(above);
    }
    let _ = fs::remove_dir_all(path);
}

fn edited(text: &str, random: &mut Rng) -> String {
    let mut lines = Vec::from_iter(text.split_inclusive('\n').map(str::to_owned));
    lines.retain(|_| random.u8(..5) > 0);
    for _ in 0..random.usize(..8) {
        let ending =
            if random.u8(..30) == 0 { "\0" } else { ["\n", "\n", "\r\n", ""][random.usize(..4)] };
        lines.insert(random.usize(..=lines.len()), format!("{}{ending}", random.u32(..)));
    }
    lines.concat()
}

fn sides_read(machine: &Machine, reading: &Reading) -> [Sides; 2] {
    let side = |path: &String, version: &Option<FileVersion>| {
        Some((path.clone(), (version.as_ref()?.mode.clone()?, machine.bytes(reading, version))))
    };
    let files = || reading.manifest.files.iter();
    [
        files()
            .filter_map(|file| side(file.old_path.as_ref().unwrap_or(&file.path), &file.old))
            .collect(),
        files().filter_map(|file| side(&file.path, &file.new)).collect(),
    ]
}

fn sides_by_git(machine: &Machine, range: &str) -> [Sides; 2] {
    let raw = machine.git(&["diff", "--raw", "--no-renames", "--no-abbrev", "-z", range]);
    let records = Vec::from_iter(raw.split('\0'));
    [0, 1].map(|side| {
        let sides = records.as_chunks().0.iter().filter_map(|[fields, path]| {
            let fields = Vec::from_iter(fields.trim_start_matches(':').split(' '));
            let (mode, id) = (fields[side], fields[side + 2]);
            let bytes = (mode != "000000").then(|| machine.git(&["cat-file", "blob", id]))?;
            Some(((*path).to_owned(), (mode.to_owned(), bytes.into_bytes())))
        });
        sides.collect()
    })
}
