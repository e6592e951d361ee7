//! Where a blob's bytes are, and reading them from there.

use std::fmt;
use std::io::{self, BufReader, Read};
use std::path::PathBuf;

use anyhow::Result;

use crate::conversion::WithCrlf;
use crate::git::{Objects, Repository};
use crate::open::{Found, Opener};
use crate::scan::Scan;
use crate::{Reading, Scope};

#[derive(Clone)]
pub enum Source {
    /// A path without links.
    Disk(PathBuf),
    Object {
        id: String,
        with_crlf: bool,
    },
    Bytes(Vec<u8>),
}

/// A file is no longer what was read a moment ago. Reading everything again may work.
#[derive(Debug)]
pub struct ChangedMeanwhile(pub PathBuf);

pub struct SourceReader {
    scope: Scope,
    objects: Option<Objects>,
    opener: Opener,
}

impl SourceReader {
    pub fn new(scope: &Scope, repository: Option<&Repository>) -> Self {
        Self {
            scope: scope.clone(),
            objects: repository.map(Objects::of),
            opener: Opener::default(),
        }
    }

    pub fn read<T>(
        &mut self,
        source: &Source,
        take: impl FnOnce(&mut dyn Read) -> Result<T>,
    ) -> Result<T> {
        match source {
            Source::Bytes(bytes) => take(&mut bytes.as_slice()),
            Source::Disk(path) => match self.opener.open(path)? {
                // One that is being written to might never end.
                Found::File(file) => take(&mut (&file).take(file.metadata()?.len())),
                _ => Err(ChangedMeanwhile(path.clone()).into()),
            },
            Source::Object { id, with_crlf: false } => self.objects()?.read(id, take),
            Source::Object { id, with_crlf: true } => {
                self.objects()?.read(id, |stored| take(&mut WithCrlf::new(BufReader::new(stored))))
            }
        }
    }

    pub fn scan(&mut self, source: &Source) -> Result<Scan> {
        let scope = self.scope.clone();
        self.read(source, |bytes| Ok(Scan::of(&scope, bytes)?))
    }

    /// Without reading it, and so before any line ending is converted.
    pub fn size(&mut self, source: &Source) -> Result<u64> {
        match source {
            Source::Bytes(bytes) => Ok(bytes.len() as u64),
            Source::Disk(path) => Ok(path.symlink_metadata().map_or(0, |file| file.len())),
            Source::Object { id, .. } => self.objects()?.size(id),
        }
    }

    fn objects(&mut self) -> Result<&mut Objects> {
        self.objects.as_mut().ok_or_else(|| anyhow::anyhow!("there is no repository to read"))
    }
}

/// Hands out the blobs of a [`Reading`]. Each thread needs its own.
pub struct BlobReader<'a> {
    reading: &'a Reading,
    sources: SourceReader,
}

impl<'a> BlobReader<'a> {
    pub fn new(scope: &Scope, reading: &'a Reading) -> Self {
        Self { reading, sources: SourceReader::new(scope, reading.repository.as_ref()) }
    }

    pub fn bytes(&mut self, hash: &str) -> Result<Vec<u8>> {
        let (source, size) = self.reading.blob(hash)?;
        let mut bytes = Vec::with_capacity(size as usize);
        self.sources.read(source, |blob| Ok(blob.take(size).read_to_end(&mut bytes)?))?;
        if loopback_protocol::blob_hash(&bytes) != hash {
            return Err(changed(source));
        }
        Ok(bytes)
    }

    /// Gives `send` exactly as many bytes as the blob had. It is for the receiver to check their hash: if `send` fails
    /// and the file has changed, that is given as the cause.
    pub fn stream(
        &mut self,
        hash: &str,
        send: impl FnOnce(&mut dyn Read) -> Result<()>,
    ) -> Result<()> {
        let (source, size) = self.reading.blob(hash)?;
        let sent = self.sources.read(source, |blob| send(&mut Exactly(blob.take(size))));
        if sent.is_err() && self.sources.scan(source)?.version.hash != hash {
            return Err(changed(source));
        }
        sent
    }
}

fn changed(source: &Source) -> anyhow::Error {
    match source {
        Source::Disk(path) => ChangedMeanwhile(path.clone()).into(),
        _ => anyhow::anyhow!("git gave two different contents for one object"),
    }
}

/// Fails where it would end early, since a receiver that was told the length would wait for the rest.
struct Exactly<R>(io::Take<R>);

impl<R: Read> Read for Exactly<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        match self.0.read(buffer)? {
            0 if self.0.limit() > 0 && !buffer.is_empty() => {
                Err(io::ErrorKind::UnexpectedEof.into())
            }
            count => Ok(count),
        }
    }
}

impl fmt::Display for ChangedMeanwhile {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} keeps changing while it is read", self.0.display())
    }
}

impl std::error::Error for ChangedMeanwhile {}
