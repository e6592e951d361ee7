//! The export format: JSON Lines, the same in and out.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use crate::{Ask, ImageType, Timestamp};

pub const EXPORT_FORMAT: &str = "loopback-export";
pub const EXPORT_VERSION: u32 = 1;

#[skip_serializing_none]
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "type", rename_all = "snake_case", rename_all_fields = "camelCase")]
pub enum ExportLine {
    /// Opens every page.
    Header {
        format: String,
        version: u32,
    },
    /// An image, whose bytes move in a request of their own.
    File {
        id: String,
        content_type: ImageType,
        size: u64,
        uploaded_by: String,
        created_at: Timestamp,
    },
    Ask {
        ask: Box<Ask>,
    },
}

/// Counts asks.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct ImportReport {
    pub imported: u64,
    pub skipped: u64,
}
