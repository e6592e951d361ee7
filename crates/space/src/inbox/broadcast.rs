//! Telling the event sockets what a transaction did. Each frame is made once, and only if a socket
//! of its version is open.

use std::rc::Rc;

use loopback_domain::AskRecord;
use loopback_protocol::{FrameV2, limits::SOCKET_BACKLOG_BYTES_MAX};
use serde_json::value::RawValue;

use crate::{
    Result, Socket,
    sockets::{CREDENTIAL_ENDED, RECONNECT, end},
    store::threads::ask_json,
    to_json,
    tx::Tx,
};

pub enum News {
    Opened {
        record: AskRecord,
        prompt: Box<RawValue>,
    },
    /// New entries, or a close. Nobody waits on an ask at that instant.
    Changed {
        record: AskRecord,
        json: String,
    },
    Delivered(AskRecord),
    /// Whether an agent waits may have flipped. The record is read if it is not at hand.
    Waiting {
        id: String,
        was: bool,
        record: Option<AskRecord>,
    },
}

impl Tx<'_> {
    pub fn broadcast(&mut self) -> Result<()> {
        if self.news.is_empty() {
            return Ok(());
        }
        let (mut whole, mut brief) = (Vec::new(), Vec::new());
        for (socket, feed) in self.feeds() {
            if feed.caller.has_expired(self.now) {
                end(socket.as_ref(), CREDENTIAL_ENDED, "The credential expired");
            } else if feed.build != self.settings.build {
                end(socket.as_ref(), RECONNECT, "The server was updated; reconnect");
            } else if socket.unsent_bytes() > feed.opening_bytes + SOCKET_BACKLOG_BYTES_MAX {
                end(socket.as_ref(), RECONNECT, "Too far behind; reconnect");
            } else if feed.version == 1 {
                whole.push(socket);
            } else {
                brief.push(socket);
            }
        }
        if whole.is_empty() && brief.is_empty() {
            return Ok(());
        }
        let news = self.settle_news()?;
        if !whole.is_empty() {
            self.send_whole(&whole, &news)?;
        }
        if !brief.is_empty() {
            self.send_brief(&brief, &news)?;
        }
        Ok(())
    }

    /// The news, less the `Waiting` that did not flip after all.
    fn settle_news(&mut self) -> Result<Vec<News>> {
        let mut settled = Vec::new();
        for news in std::mem::take(&mut self.news) {
            let News::Waiting { id, was, record } = news else {
                settled.push(news);
                continue;
            };
            let record = if record.is_some() { record } else { self.find_record(&id)? };
            if let Some(mut record) =
                record.filter(|ask| !ask.is_closed() && self.is_waiting(ask) != was)
            {
                record.head.waiting = !was;
                settled.push(News::Waiting { id, was, record: Some(record) });
            }
        }
        Ok(settled)
    }

    /// Version 1: every step, as the whole ask.
    fn send_whole(&self, sockets: &[Rc<dyn Socket>], news: &[News]) -> Result<()> {
        let mut opened: Option<(&str, &RawValue)> = None;
        for news in news {
            let made;
            let (kind, json) = match news {
                News::Opened { record, prompt } => {
                    opened = Some((&record.head.id, prompt));
                    made = ask_json(&record.head, prompt.get(), &[])?;
                    ("ask.opened", &made)
                }
                News::Changed { json, .. } => ("ask.updated", json),
                News::Waiting { record: Some(record), .. } => {
                    made = match opened.filter(|(id, _)| *id == record.head.id) {
                        Some((_, prompt)) => ask_json(&record.head, prompt.get(), &[])?,
                        None => self.load(record.clone())?.to_json()?,
                    };
                    ("ask.updated", &made)
                }
                News::Waiting { .. } | News::Delivered(_) => continue,
            };
            let frame = ["{\"type\":\"", kind, "\",\"ask\":", json, "}"].concat();
            sockets.iter().for_each(|socket| socket.send(&frame));
        }
        Ok(())
    }

    /// Version 2: a summary of where each ask ended up.
    fn send_brief(&self, sockets: &[Rc<dyn Socket>], news: &[News]) -> Result<()> {
        let mut records = (news.iter())
            .filter_map(|news| match news {
                News::Opened { record, .. }
                | News::Changed { record, .. }
                | News::Delivered(record) => Some(record),
                News::Waiting { record, .. } => record.as_ref(),
            })
            .peekable();
        // A cursor must not pass a change that has yet to be sent.
        let mut counter = self.counter_before;
        while let Some(record) = records.next() {
            counter = counter.max(record.changed);
            if records.peek().is_some_and(|next| next.number == record.number) {
                continue;
            }
            let frame = to_json(&FrameV2::Changed {
                ask: Box::new(record.summary()),
                cursor: self.cursor(counter),
            })?;
            sockets.iter().for_each(|socket| socket.send(&frame));
        }
        Ok(())
    }
}
