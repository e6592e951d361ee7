//! Export and import, a page at a time so that memory stays flat.

use loopback_domain::{
    AskRecord, Delivery, EntryRecord, Error, entry_uploads, json_bytes, prompt_uploads, title_of,
    turns,
};
use loopback_protocol::{
    Ask, AskHead, EXPORT_FORMAT, EXPORT_VERSION, ExportLine, ImageType, ImportReport, Problem,
    Status, Timestamp, UploadReceipt, input,
    limits::{
        CONTENT_BYTES_MAX, DAY_MS, EXPORT_PAGE_BYTES_MAX, OPEN_ASKS_MAX, REPLY_BYTES_MAX,
        THREAD_BYTES_MAX, THREAD_ENTRIES_MAX, UNSHOWN_UPLOAD_MS,
    },
};

use crate::{
    Answer, Caller, Result, params,
    store::{asks::select_asks, threads::placeholder},
    to_json,
    tx::{Tx, is_id},
    uploads::receipt,
};

const PAGE_LINES_MAX: usize = 1000;

impl Tx<'_> {
    /// Files come first, then asks. A cursor is `files:<last id>` or `asks:<last number>`.
    pub fn export(&self, after: Option<&str>) -> Result<Answer> {
        let header = ExportLine::Header { format: EXPORT_FORMAT.into(), version: EXPORT_VERSION };
        let mut lines = to_json(&header)? + "\n";
        let bad_cursor =
            || Problem::invalid("after", "must be the Loopback-Next header of the page before");
        let mut number = match after.unwrap_or("files:").split_once(':').ok_or_else(bad_cursor)? {
            ("asks", number) => i64::from(number.parse::<u32>().map_err(|_| bad_cursor())?),
            ("files", id) => match self.export_files(id, &mut lines)? {
                Some(last) => {
                    return Ok(Answer::ExportPage { lines, next: Some(format!("files:{last}")) });
                }
                None => 0,
            },
            _ => return Err(bad_cursor()),
        };
        let records = self.records(
            select_asks!("number > ? ORDER BY number LIMIT ?"),
            params![number, PAGE_LINES_MAX + 1],
        )?;
        for (index, record) in records.into_iter().enumerate() {
            let this = record.number;
            let line =
                ["{\"type\":\"ask\",\"ask\":", &self.load(record)?.to_json()?, "}\n"].concat();
            let alone = index == 0 && after.is_some_and(|cursor| cursor.starts_with("asks"));
            if index == PAGE_LINES_MAX || !alone && lines.len() + line.len() > EXPORT_PAGE_BYTES_MAX
            {
                return Ok(Answer::ExportPage { lines, next: Some(format!("asks:{number}")) });
            }
            lines += &line;
            number = this;
        }
        Ok(Answer::ExportPage { lines, next: None })
    }

    /// Gives the last id if more files may follow.
    fn export_files(&self, after: &str, lines: &mut String) -> Result<Option<String>> {
        let rows = self.query(
            "SELECT id, content_type, size, uploader_id, created_at FROM uploads
             WHERE id > ? AND state = 'stored' ORDER BY id LIMIT ?",
            params![after, PAGE_LINES_MAX],
        )?;
        let (full, mut last) = (rows.len() == PAGE_LINES_MAX, None);
        for mut row in rows {
            let id = last.insert(row.text()).clone();
            if let Some(content_type) = ImageType::named(&row.text()) {
                let (size, uploaded_by, created_at) =
                    (row.integer().unsigned_abs(), row.text(), row.time());
                *lines += &(to_json(&ExportLine::File {
                    id,
                    content_type,
                    size,
                    uploaded_by,
                    created_at,
                })? + "\n");
            }
        }
        Ok(last.filter(|_| full))
    }

    /// All or nothing, and an ask that is already here is skipped, so it can be run again.
    pub fn import(&mut self, first_line: u32, lines: &str) -> Result<ImportReport> {
        let mut report = ImportReport::default();
        let numbered = lines.trim_start_matches('\u{feff}').lines().zip(u64::from(first_line)..);
        for (text, line) in numbered.filter(|(text, _)| !text.trim().is_empty()) {
            let damaged = |why: String| Error::ImportInvalid { line, why };
            let parsed = serde_json::from_str(text).map_err(|error| damaged(unreadable(&error)))?;
            check_line(&parsed, self.now).map_err(|why| damaged(why.into()))?;
            if let ExportLine::Ask { ask } = &parsed {
                (input::check(&ask.prompt)
                    .and_then(|()| ask.thread.iter().try_for_each(input::check)))
                .map_err(|problem| damaged(problem.message))?;
            }
            match parsed {
                ExportLine::Header { .. } => {}
                ExportLine::File { id, content_type, uploaded_by, created_at, .. } => {
                    self.expect_file(&id, content_type, &uploaded_by, created_at)?;
                }
                ExportLine::Ask { ask } if self.import_ask(&ask)? => report.imported += 1,
                ExportLine::Ask { .. } => report.skipped += 1,
            }
        }
        if report.imported > 0 {
            self.dues_changed = true;
            self.begin_epoch()?;
            self.end_feeds(crate::sockets::RECONNECT, "The space changed; reconnect", |feed| {
                feed.version == 1
            });
        }
        Ok(report)
    }

    pub fn import_file(
        &mut self,
        caller: &Caller,
        id: &str,
        content_type: ImageType,
    ) -> Result<Option<UploadReceipt>> {
        if !is_id(id) {
            return Err(Problem::invalid("uploadId", "must be a UUID"));
        }
        self.expect_file(id, content_type, &caller.actor.id, self.now)?;
        self.execute(
            "UPDATE uploads SET content_type = ? WHERE id = ? AND state != 'stored'",
            params![content_type.as_str(), id],
        )?;
        Ok(self.stored_image(id, None)?.map(receipt))
    }

    fn expect_file(
        &mut self,
        id: &str,
        content_type: ImageType,
        uploader: &str,
        created_at: Timestamp,
    ) -> Result<()> {
        self.dues_changed = true;
        self.execute("DELETE FROM trash WHERE upload_id = ?", params![id])?;
        // Its line and its bytes arrive in either order, and the line has the earlier time.
        self.execute(
            "INSERT INTO uploads (id, content_type, state, uploader_id, created_at, sweep_at)
             VALUES (?, ?, 'claimed', ?, ?, ?)
             ON CONFLICT DO UPDATE SET uploader_id = excluded.uploader_id, created_at = excluded.created_at
             WHERE ticket_hash IS NULL AND excluded.created_at < created_at",
            params![id, content_type.as_str(), uploader, created_at, self.now.plus(UNSHOWN_UPLOAD_MS)],
        )
    }

    /// False if its id is taken.
    fn import_ask(&mut self, Ask { head, prompt, thread }: &Ask) -> Result<bool> {
        if self.first("SELECT 1 FROM asks WHERE id = ?", params![&head.id])?.is_some() {
            return Ok(false);
        }
        if head.closed_at.is_none() && self.meta.open_count >= OPEN_ASKS_MAX {
            return Err(Error::SpaceFull.into());
        }
        let closed_at = head.closed_at.map(|at| self.free_close_time(at)).transpose()?;
        let mut record = AskRecord {
            number: 0,
            head: AskHead { waiting: false, closed_at, ..head.clone() },
            kind: prompt.kind(),
            title: title_of(prompt),
            turn: thread.len() as u32,
            thread_bytes: thread.iter().map(json_bytes).sum(),
            outcome: thread
                .iter()
                .rev()
                .find_map(|entry| entry.human())
                .map(|entry| entry.reply.outcome()),
            reply_delivered: true,
            close_delivery: if closed_at.is_some() { Delivery::Delivered } else { Delivery::Fresh },
            identity: None,
            digest: None,
            wait_stamp: head.updated_at,
            followed_until: None,
            changed: 0,
        };
        self.insert_record(&mut record, &to_json(prompt)?)?;
        self.show_uploads(
            &record,
            prompt_uploads(prompt).chain(thread.iter().flat_map(entry_uploads)),
        )?;
        let delivered = |entry| EntryRecord { entry, delivery: Delivery::Delivered, call_id: None };
        let entries: Vec<_> = thread.iter().cloned().map(delivered).collect();
        turns(&entries).try_for_each(|(turn, entry)| self.insert_entry(&record, turn, entry))?;
        Ok(true)
    }

    /// History pages by close time, so an imported one that is taken moves to the next free one.
    fn free_close_time(&mut self, at: Timestamp) -> Result<Timestamp> {
        let free = self.first(
            "SELECT CASE WHEN EXISTS (SELECT 1 FROM asks WHERE closed_at = ?1) THEN (
               SELECT closed_at + 1 FROM asks AS taken WHERE closed_at >= ?1
                 AND NOT EXISTS (SELECT 1 FROM asks WHERE closed_at = taken.closed_at + 1)
               ORDER BY closed_at LIMIT 1) END",
            params![at],
        )?;
        let at = free.and_then(|mut row| row.maybe_time()).unwrap_or(at);
        self.meta.last_closed_at = self.meta.last_closed_at.max(at);
        Ok(at)
    }
}

/// The parser counts lines within the one line that it was given, which would mislead.
fn unreadable(error: &serde_json::Error) -> String {
    let text = error.to_string();
    format!(
        "it is not a line of a Loopback export ({:.200}).",
        text.replace(" at line 1 column", " at column")
    )
}

fn check_line(line: &ExportLine, now: Timestamp) -> Result<(), &'static str> {
    let ask = match line {
        ExportLine::Header { format, .. } if format != EXPORT_FORMAT => {
            return Err("`format` is not loopback-export.");
        }
        ExportLine::Header { version, .. } if *version > EXPORT_VERSION => {
            return Err("`version` is from a later release. Upgrade this server first.");
        }
        ExportLine::File { id, .. } if !is_id(id) => return Err("`id` is not a UUID."),
        ExportLine::Header { .. } | ExportLine::File { .. } => return Ok(()),
        ExportLine::Ask { ask } => ask,
    };
    let (head, closed) = (&ask.head, ask.head.status == Status::Closed);
    let replied_last = ask.thread.last().is_some_and(|entry| entry.human().is_some());
    let status_fits = match head.status {
        Status::AwaitingHuman => !replied_last,
        Status::AwaitingAgent => replied_last,
        Status::Closed => replied_last || head.closed_reason.is_some(),
    };
    let faults = [
        (
            !is_id(&head.id) || head.revises.as_ref().is_some_and(|id| !is_id(id)),
            "`id` or `revises` is not a UUID.",
        ),
        (closed != head.closed_at.is_some(), "`status` and `closedAt` disagree."),
        (!closed && head.closed_reason.is_some(), "`status` and `closedReason` disagree."),
        (!status_fits && ask.prompt != placeholder(), "`status` does not follow from `thread`."),
        (head.closed_at.is_some_and(|at| at.since(now) > DAY_MS), "`closedAt` is in the future."),
        (
            json_bytes(&(head, &ask.prompt)) > CONTENT_BYTES_MAX + REPLY_BYTES_MAX,
            "`prompt` is too large.",
        ),
        (
            ask.thread.len() > THREAD_ENTRIES_MAX + 1
                || json_bytes(&ask.thread) > THREAD_BYTES_MAX + 3 * REPLY_BYTES_MAX,
            "`thread` is too long.",
        ),
    ];
    faults.into_iter().find(|(found, _)| *found).map_or(Ok(()), |(_, why)| Err(why))
}
