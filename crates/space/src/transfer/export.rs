//! Files come first, then asks. A cursor is `files:<last id>` or `asks:<last number>`.

use loopback_domain::{AskResult, Delivery, results};
use loopback_protocol::{
    AskState, EXPORT_FORMAT, EXPORT_VERSION, ExportLine, Problem, UndeliveredResult,
    limits::EXPORT_PAGE_BYTES,
};
use serde::{Deserialize, Serialize};

use crate::{
    Caller, Result,
    asks::{self, LoadedAsk},
    store::uploads::Upload,
    to_json,
    transaction::Transaction,
};

const PAGE_LINES_MAX: usize = 1000;

#[derive(Debug, Serialize, Deserialize)]
pub struct ExportPage {
    pub lines: String,
    pub next: Option<String>,
}

/// A protocol `ExportLine::Ask`.
#[derive(Serialize)]
#[serde(tag = "type", rename = "ask")]
struct AskLine<'a> {
    ask: &'a LoadedAsk,
    state: AskState,
}

pub fn page(tx: &Transaction, _: &Caller, after: Option<String>) -> Result<ExportPage> {
    let mut lines =
        line(&ExportLine::Header { format: EXPORT_FORMAT.into(), version: EXPORT_VERSION })?;
    let header_bytes = lines.len();
    let bad_cursor =
        || Problem::invalid("after", "must be the Loopback-Next header of the page before");
    let mut number =
        match after.as_deref().unwrap_or("files:").split_once(':').ok_or_else(bad_cursor)? {
            ("asks", number) => i64::from(number.parse::<u32>().map_err(|_| bad_cursor())?),
            ("files", id) => {
                let files = tx.db.uploads().stored_after(id, PAGE_LINES_MAX)?;
                let next = files.get(PAGE_LINES_MAX - 1).map(|last| format!("files:{}", last.id));
                for Upload { id, content_type, size, uploader_id, created_at, .. } in files {
                    lines += &line(&ExportLine::File {
                        id,
                        content_type,
                        size,
                        uploaded_by: uploader_id,
                        created_at,
                    })?;
                }
                if next.is_some() {
                    return Ok(ExportPage { lines, next });
                }
                0
            }
            _ => return Err(bad_cursor()),
        };
    for (index, record) in
        tx.db.asks().all_after(number, PAGE_LINES_MAX + 1)?.into_iter().enumerate()
    {
        let ask = asks::load(tx, record)?;
        let ask_line = line(&AskLine { ask: &ask, state: state_of(&ask) })?;
        let fits = lines.len() == header_bytes || lines.len() + ask_line.len() <= EXPORT_PAGE_BYTES;
        if index == PAGE_LINES_MAX || !fits {
            return Ok(ExportPage { lines, next: Some(format!("asks:{number}")) });
        }
        lines += &ask_line;
        number = ask.record.number;
    }
    Ok(ExportPage { lines, next: None })
}

fn line(value: &impl Serialize) -> Result<String> {
    Ok(to_json(value)? + "\n")
}

fn state_of(LoadedAsk { record, thread, .. }: &LoadedAsk) -> AskState {
    let undelivered = results(record, thread, 0)
        .filter(|(_, delivery)| *delivery != Delivery::Delivered)
        .map(|(result, delivery)| UndeliveredResult {
            turn: if let AskResult::Reply(turn) = result { Some(turn) } else { None },
            handed: delivery == Delivery::Handed,
        });
    AskState {
        identity: record.portable_fingerprint.clone().or_else(|| record.identity.clone()),
        content_digest: record.digest.clone(),
        last_waited_at: record.wait_stamp,
        undelivered: undelivered.collect(),
    }
}
