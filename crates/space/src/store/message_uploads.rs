//! Which agents' messages show which uploads.

use super::{Database, values::params};
use crate::Result;

pub struct MessageUploadStore<'a>(pub(super) &'a Database<'a>);

impl MessageUploadStore<'_> {
    pub fn insert(&self, upload_id: &str, agent_id: &str) -> Result<()> {
        let sql = "INSERT OR IGNORE INTO message_uploads (upload_id, agent_id) VALUES (?, ?)";
        self.0.write(sql, params![upload_id, agent_id])
    }

    pub fn is_shown(&self, upload_id: &str) -> Result<bool> {
        self.0.exists("SELECT 1 FROM message_uploads WHERE upload_id = ? LIMIT 1", params![upload_id])
    }

    pub fn is_shown_to_agent_of(&self, upload_id: &str, actor_id: &str) -> Result<bool> {
        self.0.exists(
            "SELECT 1 FROM message_uploads JOIN agents ON id = agent_id WHERE upload_id = ? AND actor_id = ? LIMIT 1",
            params![upload_id, actor_id],
        )
    }

    /// Gives the uploads that its messages showed.
    pub fn delete(&self, agent_id: &str) -> Result<Vec<String>> {
        let sql = "DELETE FROM message_uploads WHERE agent_id = ? RETURNING upload_id";
        self.0.writing()?.values(sql, params![agent_id])
    }

    pub fn delete_all(&self) -> Result<()> {
        self.0.write("DELETE FROM message_uploads", &[])
    }
}
