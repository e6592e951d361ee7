//! The blobs that git stores, exactly as stored.

use std::io::{self, Read};

use anyhow::{Context, Result};

use super::Repository;
use super::process::Process;

/// Each process is started at its first use.
pub struct Objects {
    repository: Repository,
    sizes: Option<Process>,
    contents: Option<Process>,
}

impl Objects {
    pub fn of(repository: &Repository) -> Self {
        Self { repository: repository.clone(), sizes: None, contents: None }
    }

    pub fn size(&mut self, id: &str) -> Result<u64> {
        let running = self.sizes.take();
        let (process, size) = self.request(running, "--batch-check", id)?;
        self.sizes = Some(process);
        Ok(size)
    }

    pub fn read<T>(
        &mut self,
        id: &str,
        take: impl FnOnce(&mut dyn Read) -> Result<T>,
    ) -> Result<T> {
        let running = self.contents.take();
        let (mut process, size) = self.request(running, "--batch", id)?;
        let mut content = (&mut process.output).take(size);
        let taken = take(&mut content)?;
        io::copy(&mut content, &mut io::sink())?;
        // The line break after it, which also shows that git got to the end.
        process.output.read_exact(&mut [0]).context("git stopped in the middle of a file")?;
        self.contents = Some(process);
        Ok(taken)
    }

    fn request(&self, running: Option<Process>, mode: &str, id: &str) -> Result<(Process, u64)> {
        let lacking =
            || format!("this clone lacks the object {id}, and nothing is fetched for a review");
        let mut process = running.map_or_else(|| self.repository.git(["cat-file", mode]), Ok)?;
        let header = process.ask(id).with_context(lacking)?;
        let size = header.split_once(" blob ").and_then(|(_, size)| size.trim().parse().ok());
        Ok((process, size.with_context(lacking)?))
    }
}
