//! A `changes` block: which repository, commits and paths it means, and the manifest of what differs there.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use loopback_protocol::{FileKind, FileVersion, ManifestFile};

use crate::conversion::LineEndings;
use crate::difference::{self, Difference, Side};
use crate::git::{Attributes, Mode, Repository, Tree, attributes_of};
use crate::renames::{self, Likeness};
use crate::scan::{Scan, count_changes};
use crate::scope::resolved;
use crate::source::{Source, SourceReader};
use crate::{Reading, Scope, escaped, generated, path_of, size, working_tree};

/// A repository, and the part of it to look at.
struct Selection {
    repository: Repository,
    /// From its root. Empty for all of it.
    paths: Vec<PathBuf>,
}

/// What `base` says.
struct Range<'a> {
    from: &'a str,
    /// Absent for the working tree.
    to: Option<&'a str>,
    starts_at_fork: bool,
}

pub fn read(scope: &Scope, base: Option<&str>, paths: &[String]) -> Result<Reading> {
    let (selection, range) = (Selection::of(scope, paths)?, Range::parse(base));
    let repository = &selection.repository;
    let tip = range.to.map(|name| commit(repository, name)).transpose()?;
    let base = match &tip {
        // Before its first commit, all that a repository holds is new.
        None if range.from == "HEAD" => repository.commit("HEAD")?,
        Some(tip) if range.starts_at_fork => {
            let fork = repository.merge_base(&commit(repository, range.from)?, tip)?;
            Some(fork.context("the two ends of `base` have no commit in common")?)
        }
        _ => Some(commit(repository, range.from)?),
    };
    let (old, new) = selection.trees(base.as_deref(), tip.as_deref())?;
    selection.check_paths_exist(&old, new.as_ref())?;
    let reading = selection.compare((base, old), tip.zip(new))?;
    if reading.manifest.files.is_empty() {
        let places =
            selection.paths.iter().map(|path| repository.root.join(path).display().to_string());
        let place = places.reduce(|all, next| format!("{all}, {next}"));
        let place = place.unwrap_or_else(|| repository.root.display().to_string());
        match range.to {
            Some(to) => bail!("nothing has changed in {place} between {} and {to}", range.from),
            None => bail!(
                "nothing in {place} differs from {}, ignored files aside. For work that is committed, set `base` \
                 to a commit before it, such as HEAD~1",
                range.from
            ),
        }
    }
    Ok(reading)
}

pub fn read_again(
    scope: &Scope,
    base: Option<&str>,
    paths: &[String],
    base_commit: Option<&str>,
) -> Result<Reading> {
    let selection = Selection::of(scope, paths)?;
    let find = |name| commit(&selection.repository, name);
    let (base, tip) =
        (base_commit.map(find).transpose()?, Range::parse(base).to.map(find).transpose()?);
    let (old, new) = selection.trees(base.as_deref(), tip.as_deref())?;
    selection.compare((base, old), tip.zip(new))
}

fn commit(repository: &Repository, name: &str) -> Result<String> {
    repository.commit(name)?.with_context(|| {
        format!(
            "\"{name:.200}\" is not a commit in {}. `base` takes a commit, a branch, or a range: A..B or A...B",
            repository.root.display()
        )
    })
}

impl<'a> Range<'a> {
    fn parse(base: Option<&'a str>) -> Self {
        let or_head =
            |name: &'a str| Some(name.trim()).filter(|name| !name.is_empty()).unwrap_or("HEAD");
        let base = base.unwrap_or_default();
        let ends = base.split_once("...").or_else(|| base.split_once(".."));
        Self {
            from: or_head(ends.map_or(base, |(from, _)| from)),
            to: ends.map(|(_, to)| or_head(to)),
            starts_at_fork: base.contains("..."),
        }
    }
}

impl Selection {
    fn of(scope: &Scope, named: &[String]) -> Result<Self> {
        let mut places = Vec::new();
        for name in named.iter().filter(|name| !name.trim().is_empty()) {
            let path = scope.locate(name);
            // A link that is named stands for itself.
            let place = match path.parent().zip(path.file_name()) {
                Some((folder, name)) if resolved(&path) != scope.workspace => {
                    resolved(folder).join(name)
                }
                _ => resolved(&path),
            };
            scope.check(name, &place)?;
            places.push(place);
        }
        if places.is_empty() && !scope.is_a_persons() {
            scope.check("the working folder", &scope.workspace)?;
            places.push(scope.workspace.clone());
        }
        let holds_all = |folder: &&Path| places.iter().all(|place| place.starts_with(folder));
        let shared = places.first().and_then(|first| first.ancestors().find(holds_all));
        let repository = Repository::around(scope, shared.unwrap_or(&scope.workspace))?;
        if places.contains(&repository.root) {
            places.clear();
        }
        let within = places.iter().filter_map(|place| place.strip_prefix(&repository.root).ok());
        Ok(Self { paths: within.map(Path::to_owned).collect(), repository })
    }

    fn trees(&self, base: Option<&str>, tip: Option<&str>) -> Result<(Tree, Option<Tree>)> {
        let tree = |commit| self.repository.tree(commit, &self.paths);
        Ok((tree(base)?, tip.map(|tip| tree(Some(tip))).transpose()?))
    }

    /// A mistyped path would otherwise drop out of the review unnoticed.
    fn check_paths_exist(&self, old: &Tree, new: Option<&Tree>) -> Result<()> {
        for path in &self.paths {
            let place = self.repository.root.join(path);
            let is_in = |tree: &Tree| {
                let start = path.as_os_str().as_encoded_bytes();
                let alike =
                    tree.range(start.to_vec()..).take_while(|(key, _)| key.starts_with(start));
                alike.into_iter().any(|(key, _)| path_of(key).starts_with(path))
            };
            ensure!(
                place.symlink_metadata().is_ok() || is_in(old) || new.is_some_and(is_in),
                "there is no {} on either side. `paths` takes files and folders, not patterns",
                place.display()
            );
        }
        Ok(())
    }

    fn compare(
        &self,
        base: (Option<String>, Tree),
        tip: Option<(String, Tree)>,
    ) -> Result<Reading> {
        let repository = &self.repository;
        let mut differences = match &tip {
            Some((_, new)) => difference::between(&base.1, new),
            None => working_tree::differences(repository, &base.1, &self.paths)?,
        };
        differences
            .retain(|found| !repository.scope.is_data(&repository.root.join(path_of(&found.path))));
        let mut describer = Describer {
            sources: SourceReader::new(&repository.scope, Some(repository)),
            endings: tip.is_none().then(|| LineEndings::of(repository)).transpose()?,
            reading: Reading::of_commits(repository, base.0, tip.map(|(commit, _)| commit)),
        };
        size::check_before_reading(&differences, &mut describer.sources)?;
        let paths = Vec::from_iter(differences.iter().map(|found| found.path.as_slice()));
        let mut described = Vec::new();
        for (difference, attributes) in differences.iter().zip(attributes_of(repository, &paths)?) {
            let file = describer.describe(difference, &attributes);
            described
                .push(file.with_context(|| format!("cannot read {}", escaped(&difference.path)))?);
        }
        describer.finish(described)
    }
}

struct Describer {
    sources: SourceReader,
    /// Absent between two commits.
    endings: Option<LineEndings>,
    reading: Reading,
}

impl Describer {
    fn describe(
        &mut self,
        Difference { path, old, new }: &Difference,
        attributes: &Attributes,
    ) -> Result<(ManifestFile, Likeness)> {
        let new = new.clone().map(|side| self.scan(side)).transpose()?;
        let mut old = old.clone().map(|side| self.scan(side)).transpose()?;
        let new_scan = new.as_ref().map(|(_, scan)| scan);
        if let Some((Side { mode, source: Source::Object { id, .. } }, stored)) = &old
            && self
                .endings
                .as_ref()
                .is_some_and(|endings| endings.shows_crlf(attributes, stored, new_scan))
        {
            let source = Source::Object { id: id.clone(), with_crlf: true };
            old = Some(self.scan(Side { mode: *mode, source })?);
        }
        let old_scan = old.as_ref().map(|(_, scan)| scan);
        let path = escaped(path);
        let (added, removed) = count_changes(old_scan, new_scan).unzip();
        let head =
            new_scan.or(old_scan).filter(|scan| scan.is_text()).map(|scan| scan.head.as_slice());
        let is_generated = attributes.is_generated;
        let is_generated = is_generated.unwrap_or_else(|| generated::is_generated(&path, head));
        let likeness = Likeness::of(old_scan.xor(new_scan));
        let mut keep = |(side, scan): (Side, Scan)| self.reading.keep(scan.version, side.source);
        let (old, new) = (old.map(&mut keep), new.map(&mut keep));
        let generated = is_generated.then_some(true);
        Ok((ManifestFile { path, old_path: None, old, new, added, removed, generated }, likeness))
    }

    fn scan(&mut self, side: Side) -> Result<(Side, Scan)> {
        let mut scan = self.sources.scan(&side.source)?;
        let version = &mut scan.version;
        version.mode = Some(side.mode.as_str().to_owned());
        match side.mode {
            Mode::Link if version.kind != FileKind::TooLarge => {
                (version.kind, version.content_type) = (FileKind::Link, None);
            }
            Mode::Submodule => version.kind = FileKind::Submodule,
            _ => {}
        }
        Ok((side, scan))
    }

    fn finish(mut self, described: Vec<(ManifestFile, Likeness)>) -> Result<Reading> {
        let mut files = renames::join(described);
        for file in files.iter_mut().filter(|file| file.old_path.is_some() && file.added.is_some())
        {
            let (old, new) = (self.scan_kept(&file.old)?, self.scan_kept(&file.new)?);
            (file.added, file.removed) = count_changes(old.as_ref(), new.as_ref()).unzip();
        }
        self.reading.manifest.files = files;
        Ok(self.reading)
    }

    fn scan_kept(&mut self, version: &Option<FileVersion>) -> Result<Option<Scan>> {
        let scan = |version: &FileVersion| self.sources.scan(self.reading.blob(&version.hash)?.0);
        version.as_ref().map(scan).transpose()
    }
}
