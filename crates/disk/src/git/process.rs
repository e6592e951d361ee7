//! Running git so that it runs nothing else, and ends when the reading is cancelled.

use std::ffi::OsStr;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow};
use rustix::event::{PollFd, PollFlags, Timespec, poll};

use crate::{Scope, escaped};

const OPTIONS: [&str; 4] =
    ["--no-pager", "--no-optional-locks", "--no-replace-objects", "--literal-pathspecs"];
const SETTINGS: [&str; 3] =
    ["core.fsmonitor=", "core.hooksPath=/dev/null", "core.untrackedCache=false"];
/// A partial clone fetches what it lacks, with a program of its own choice. The second is for git before 2.45.
const NO_FETCHING: [(&str, &str); 2] = [("GIT_NO_LAZY_FETCH", "1"), ("GIT_ALLOW_PROTOCOL", "")];
const CANCELLATION_POLL: Timespec = Timespec { tv_sec: 0, tv_nsec: 100_000_000 };
/// Git waits for ever on a pipe that stands where it expects a file.
const LONGEST_SILENCE: Duration = Duration::from_secs(120);
const COMPLAINT_BYTES_MAX: u64 = 2000;

pub struct Process {
    child: Child,
    pub output: BufReader<Output>,
    complaint: Option<JoinHandle<Vec<u8>>>,
}

pub struct Output {
    pipe: ChildStdout,
    scope: Scope,
}

impl Process {
    pub fn start(
        scope: &Scope,
        folder: &Path,
        arguments: impl IntoIterator<Item = impl AsRef<OsStr>>,
    ) -> Result<Self> {
        let mut command = Command::new("git");
        // These could name another repository, index or store. The user's own settings say what is ignored.
        for (name, _) in std::env::vars_os() {
            if name.as_bytes().starts_with(b"GIT_") && !name.as_bytes().starts_with(b"GIT_CONFIG_")
            {
                command.env_remove(name);
            }
        }
        command.envs(NO_FETCHING).env("LC_ALL", "C").arg("-C").arg(folder).args(OPTIONS);
        command.args(SETTINGS.iter().flat_map(|setting| ["-c", setting])).args(arguments);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = command.spawn().context("cannot run git")?;
        let (pipe, mut errors) =
            child.stdout.take().zip(child.stderr.take()).context("git has no output")?;
        let complaint = thread::spawn(move || {
            let mut start = Vec::new();
            let _ = (&mut errors).take(COMPLAINT_BYTES_MAX).read_to_end(&mut start);
            let _ = io::copy(&mut errors, &mut io::sink());
            start
        });
        let output = BufReader::new(Output { pipe, scope: scope.clone() });
        Ok(Self { child, output, complaint: Some(complaint) })
    }

    /// Gives each record of its output, which ends in a NUL, to `take`.
    pub fn for_each_record(mut self, mut take: impl FnMut(&[u8]) -> Result<()>) -> Result<()> {
        for record in (&mut self.output).split(0) {
            take(&record?)?;
        }
        if self.child.wait()?.success() { Ok(()) } else { Err(self.failure()) }
    }

    /// Its output without the last line break. `None` if it exits with 1, by which git says that there is none.
    pub fn answer(mut self) -> Result<Option<Vec<u8>>> {
        let mut answer = Vec::new();
        self.output.read_to_end(&mut answer)?;
        answer.pop_if(|byte| *byte == b'\n');
        match self.child.wait()?.code() {
            Some(0) => Ok(Some(answer)),
            Some(1) => Ok(None),
            _ => Err(self.failure()),
        }
    }

    /// Writes a line, and reads one.
    pub fn ask(&mut self, line: &str) -> Result<String> {
        let input = self.child.stdin.as_mut().context("git takes no input")?;
        let mut answer = String::new();
        if input.write_all(format!("{line}\n").as_bytes()).is_err()
            || self.output.read_line(&mut answer)? == 0
        {
            return Err(self.failure());
        }
        Ok(answer)
    }

    /// Git quotes a line that it cannot parse, and a link in `.git` can make that a line of any file.
    fn failure(&mut self) -> anyhow::Error {
        if !self.output.get_ref().scope.is_a_persons() {
            return anyhow!("git cannot read the repository. Run `git status` there to see why");
        }
        let complaint = self.complaint.take().and_then(|reader| reader.join().ok());
        anyhow!("git says: {}", escaped(&complaint.unwrap_or_default()).trim())
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

impl Read for Output {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let began = Instant::now();
        while began.elapsed() < LONGEST_SILENCE {
            self.scope.check_not_cancelled()?;
            let mut watched = [PollFd::new(&self.pipe, PollFlags::IN)];
            if poll(&mut watched, Some(&CANCELLATION_POLL)).is_ok_and(|ready| ready > 0) {
                return self.pipe.read(buffer);
            }
        }
        Err(io::Error::other("git has stopped answering"))
    }
}
