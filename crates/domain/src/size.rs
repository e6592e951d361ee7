use std::io;

use loopback_protocol::limits::{CONTENT_BYTES_MAX, THREAD_BYTES_MAX, THREAD_ENTRIES_MAX};
use serde::Serialize;

use crate::{AskRecord, Error};

/// The UTF-8 length of a value's compact JSON.
pub fn json_bytes(value: &impl Serialize) -> usize {
    struct Counter(usize);
    impl io::Write for Counter {
        fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
            self.0 += bytes.len();
            Ok(bytes.len())
        }

        fn flush(&mut self) -> io::Result<()> {
            Ok(())
        }
    }
    let mut counter = Counter(0);
    serde_json::to_writer(&mut counter, value).map_or(usize::MAX, |()| counter.0)
}

/// Refuses an opening, an agent's answer or a draft that is too large. `what` names it.
pub fn check_size(what: &str, value: &impl Serialize) -> Result<(), Error> {
    let bytes = json_bytes(value);
    if bytes <= CONTENT_BYTES_MAX {
        return Ok(());
    }
    Err(Error::ContentInvalid(format!(
        "{what} is too large: {} KiB, where the limit is {} KiB. Send less, or split it up.",
        bytes.div_ceil(1024),
        CONTENT_BYTES_MAX / 1024,
    )))
}

impl AskRecord {
    /// Whether the thread has room for `entries` more, of `bytes` in all.
    pub fn thread_has_room(&self, entries: usize, bytes: usize) -> bool {
        self.turn as usize + entries <= THREAD_ENTRIES_MAX
            && self.thread_bytes + bytes <= THREAD_BYTES_MAX
    }
}

/// Says why [`AskRecord::thread_has_room`] was false.
pub fn thread_full(remedy: &str) -> String {
    let mebibytes = THREAD_BYTES_MAX >> 20;
    format!(
        "This ask's `thread` is full: it holds {mebibytes} MiB or {THREAD_ENTRIES_MAX} entries. {remedy}"
    )
}
