//! The space's Web Push identity: one row, once anyone has needed it.

use super::{Database, values::columns};
use crate::Result;

pub struct PushKey {
    pub secret: Vec<u8>,
    pub public: String,
}

pub struct PushKeyStore<'a>(pub(super) &'a Database<'a>);

impl PushKeyStore<'_> {
    pub fn read(&self) -> Result<Option<PushKey>> {
        let row = self.0.row("SELECT secret, public FROM push_key", &[])?;
        row.map(|row| Ok(PushKey { secret: row.hex("secret")?, public: row.get("public")? })).transpose()
    }

    pub fn insert(&self, key: &PushKey) -> Result<()> {
        self.0.insert("push_key", columns! { secret: &hex::encode(&key.secret), public: &key.public })
    }

    pub fn delete_all(&self) -> Result<()> {
        self.0.write("DELETE FROM push_key", &[])
    }
}
