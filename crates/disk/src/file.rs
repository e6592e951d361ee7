//! A `file` block: the file, and the images that it names if it is Markdown.

use std::collections::BTreeSet;
use std::io::Read;
use std::path::Path;

use anyhow::{Result, bail, ensure};
use loopback_protocol::{FileKind, ManifestFile};
use percent_encoding::percent_decode_str;
use pulldown_cmark::{Event, Options, Parser, Tag};

use crate::open::{Found, Opener};
use crate::scan::{Scan, count_changes};
use crate::scope::resolved;
use crate::source::{Source, SourceReader};
use crate::{Reading, Scope, path_of};

/// How far into a document images are looked for. The parser holds all that it is given.
const PARSED_BYTES_MAX: u64 = 2_000_000;

pub fn is_markdown(path: &Path) -> bool {
    let endings = ["md", "markdown", "mdx"];
    path.extension()
        .is_some_and(|given| endings.iter().any(|ending| given.eq_ignore_ascii_case(ending)))
}

pub fn read(scope: &Scope, named: &str) -> Result<Reading> {
    let reading = read_if_present(scope, named)?;
    ensure!(
        !reading.manifest.files.is_empty(),
        "there is no file \"{named}\". A relative path starts at {}",
        scope.workspace.display()
    );
    Ok(reading)
}

/// Lists no file if there is none.
pub fn read_if_present(scope: &Scope, named: &str) -> Result<Reading> {
    let (path, mut reading) = (resolved(&scope.locate(named)), Reading::default());
    scope.check(named, &path)?;
    match Opener::default().open(&path)? {
        Found::File(_) => {}
        Found::Nothing | Found::Link(_) => return Ok(reading),
        Found::Folder => bail!("{named} is a folder. Name a file in it, or show its changes"),
        Found::Special => bail!("{named} is a pipe, a socket or a device, so it is not read"),
    }
    let (mut sources, source) = (SourceReader::new(scope, None), Source::Disk(path.clone()));
    let scan = sources.scan(&source)?;
    let mut text = Vec::new();
    if scan.is_text() && is_markdown(Path::new(named)) {
        sources.read(&source, |file| Ok(file.take(PARSED_BYTES_MAX).read_to_end(&mut text)?))?;
    }
    list(&mut reading, named.to_owned(), scan, source);
    for destination in image_destinations(&String::from_utf8_lossy(&text)) {
        let without_suffix = destination.split(['?', '#']).next().unwrap_or_default();
        let relative = Vec::from_iter(percent_decode_str(without_suffix));
        let image = resolved(&path.parent().unwrap_or(&path).join(path_of(&relative)));
        let source = Source::Disk(image.clone());
        if scope.allows(&image)
            && let Ok(scan) = sources.scan(&source)
            && scan.version.kind == FileKind::Image
        {
            list(&mut reading, destination, scan, source);
        }
    }
    scope.check_not_cancelled()?;
    Ok(reading)
}

fn list(reading: &mut Reading, path: String, scan: Scan, source: Source) {
    let (added, removed) = count_changes(None, Some(&scan)).unzip();
    let new = Some(reading.keep(scan.version, source));
    let file =
        ManifestFile { path, old_path: None, old: None, new, added, removed, generated: None };
    reading.manifest.files.push(file);
}

/// Each once, in order. An address on the web is left out.
fn image_destinations(markdown: &str) -> Vec<String> {
    let mut seen = BTreeSet::new();
    let events = Parser::new_ext(markdown, Options::ENABLE_TABLES | Options::ENABLE_FOOTNOTES);
    let destinations = events.filter_map(|event| match event {
        Event::Start(Tag::Image { dest_url, .. }) => Some(dest_url.into_string()),
        _ => None,
    });
    let is_local =
        |destination: &String| !destination.starts_with("//") && !destination.contains("://");
    destinations.filter(is_local).filter(|destination| seen.insert(destination.clone())).collect()
}
