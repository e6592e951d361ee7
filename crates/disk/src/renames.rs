//! Pairs a deleted file with an added one that has the same bytes, or at least half of the same lines.

use std::cmp::{Ordering, Reverse};
use std::collections::{BTreeMap, BTreeSet};

use loopback_protocol::{FileVersion, ManifestFile};

use crate::scan::Scan;

const SAMPLE_LINES: usize = 48;
/// Past this many pairs, only files of the same name are compared.
const PAIRS_MAX: usize = 250_000;
const SHARED_PERCENT_MIN: usize = 50;

/// The smallest hashes of a text's distinct lines, in order: a sample that two texts draw alike.
pub struct Likeness(Vec<u32>);

impl Likeness {
    pub fn of(scan: Option<&Scan>) -> Self {
        let hashes =
            scan.into_iter().filter(|scan| scan.is_text()).flat_map(|scan| &scan.lines.hashes);
        let mut sample = Vec::from_iter(hashes.map(|hash| *hash as u32));
        sample.sort_unstable();
        sample.dedup();
        sample.truncate(SAMPLE_LINES);
        sample.shrink_to_fit();
        Self(sample)
    }

    fn shared_percent(&self, other: &Self) -> usize {
        let (mut ours, mut theirs, mut shared) = (0, 0, 0);
        while let (Some(one), Some(another)) = (self.0.get(ours), other.0.get(theirs)) {
            let order = one.cmp(another);
            ours += usize::from(order != Ordering::Greater);
            theirs += usize::from(order != Ordering::Less);
            shared += usize::from(order == Ordering::Equal);
        }
        // Beyond the end of a full sample nothing is known. Beyond that of a whole text, nothing is shared.
        let is_cut = |sample: &Self, seen| seen == SAMPLE_LINES && sample.0.len() == SAMPLE_LINES;
        let compared = match is_cut(self, ours) || is_cut(other, theirs) {
            true => ours.max(theirs),
            false => self.0.len().max(other.0.len()),
        };
        100 * shared / compared.max(1)
    }
}

struct Candidate<'a> {
    position: usize,
    name: &'a str,
    version: &'a FileVersion,
    likeness: &'a Likeness,
}

/// Keeps the order. A renamed file still has the line counts of an added one.
pub fn join(files: Vec<(ManifestFile, Likeness)>) -> Vec<ManifestFile> {
    let origins = origins(&files);
    let mut files = BTreeMap::from_iter(files.into_iter().map(|(file, _)| file).enumerate());
    for (added, deleted) in origins {
        if let (Some(origin), Some(file)) = (files.remove(&deleted), files.get_mut(&added)) {
            (file.old_path, file.old) = (Some(origin.path), origin.old);
        }
    }
    files.into_values().collect()
}

/// The position of the deleted file that each added one came from.
fn origins(files: &[(ManifestFile, Likeness)]) -> BTreeMap<usize, usize> {
    let (mut deleted, mut added) = (Vec::new(), Vec::new());
    for (position, (file, likeness)) in files.iter().enumerate() {
        let (list, version) = match (&file.old, &file.new) {
            (Some(version), None) => (&mut deleted, version),
            (None, Some(version)) => (&mut added, version),
            _ => continue,
        };
        let name = file.path.rsplit('/').next().unwrap_or_default();
        list.extend((version.size > 0).then_some(Candidate { position, name, version, likeness }));
    }
    let mut pairs = Pairs::default();
    pairs.match_within(&deleted, &added, |file| (&file.version.hash, file.name));
    pairs.match_within(&deleted, &added, |file| &file.version.hash);
    pairs.match_within(&deleted, &added, |_| ());
    pairs.match_within(&deleted, &added, |file| file.name);
    pairs.origins
}

#[derive(Default)]
struct Pairs {
    origins: BTreeMap<usize, usize>,
    taken: BTreeSet<usize>,
}

impl Pairs {
    /// Pairs the files that are still free and have the same `key`, the most alike first.
    fn match_within<'a, K: Ord>(
        &mut self,
        deleted: &'a [Candidate],
        added: &'a [Candidate],
        key: impl Fn(&'a Candidate) -> K,
    ) {
        let mut groups = BTreeMap::<K, (Vec<_>, Vec<_>)>::new();
        for file in deleted.iter().filter(|file| !self.taken.contains(&file.position)) {
            groups.entry(key(file)).or_default().0.push(file);
        }
        for file in added.iter().filter(|file| !self.origins.contains_key(&file.position)) {
            groups.entry(key(file)).or_default().1.push(file);
        }
        for (olds, news) in
            groups.values().filter(|(olds, news)| olds.len() * news.len() <= PAIRS_MAX)
        {
            let pairs = olds.iter().flat_map(|old| news.iter().map(move |new| (old, new)));
            let scored = pairs.filter_map(|(old, new)| {
                let percent = match old.version.hash == new.version.hash {
                    true => 100,
                    false => old.likeness.shared_percent(new.likeness),
                };
                (percent >= SHARED_PERCENT_MIN && old.version.kind == new.version.kind).then_some((
                    Reverse(percent),
                    old.name != new.name,
                    old.position,
                    new.position,
                ))
            });
            let mut scored = Vec::from_iter(scored);
            scored.sort_unstable();
            for (_, _, old, new) in scored {
                if !self.origins.contains_key(&new) && self.taken.insert(old) {
                    self.origins.insert(new, old);
                }
            }
        }
    }
}
