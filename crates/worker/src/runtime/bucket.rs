//! One space's images and blobs in R2.

use loopback_protocol::{Code, Problem};
use wasm_bindgen::{JsCast, JsValue};
use worker::js_sys::Uint8Array;

use super::{
    bindings::{Options, R2Bucket, R2Object},
    property, resolved,
};
use crate::Result;

/// R2's error code, which ends its message.
const BAD_DIGEST: &str = "(10037)";

pub struct Files {
    bucket: R2Bucket,
    space_id: String,
}

impl Files {
    pub fn of(env: &JsValue, space_id: String) -> Result<Self> {
        let missing = || {
            Problem::new(
                Code::NotConfigured,
                "Images and files from the disk need an R2 bucket. Bind one as FILES.",
            )
        };
        Ok(Self { bucket: property(env, "FILES").ok_or_else(missing)?.unchecked_into(), space_id })
    }

    pub async fn put(&self, id: &str, bytes: &Uint8Array) -> Result<()> {
        resolved(self.bucket.put(&self.key(id), bytes)).await.map(drop)
    }

    /// Stores nothing unless the body, which may be a stream, has this hex SHA-256.
    pub async fn put_with_hash(&self, id: &str, body: &JsValue, hash: &str) -> Result<()> {
        let options = Options::new();
        options.set_sha256(hash);
        match resolved(self.bucket.put_with(&self.key(id), body, &options)).await {
            Err(problem) if problem.message.contains(BAD_DIGEST) => Err(Problem::new(
                Code::UploadRejected,
                "The body does not have the SHA-256 that its address names.",
            )),
            outcome => outcome.map(drop),
        }
    }

    pub async fn get(&self, id: &str) -> Result<R2Object> {
        let object = resolved(self.bucket.get(&self.key(id))).await?;
        if object.is_null() {
            return Err(loopback_domain::Error::UploadNotFound.into());
        }
        Ok(object.unchecked_into())
    }

    pub async fn bytes(&self, id: &str) -> Result<Vec<u8>> {
        Ok(Uint8Array::new(&resolved(self.get(id).await?.array_buffer()).await?).to_vec())
    }

    pub async fn delete(&self, ids: &[String]) -> Result<()> {
        let keys = ids.iter().map(|id| JsValue::from(self.key(id))).collect();
        resolved(self.bucket.delete(&keys)).await.map(drop)
    }

    /// A blob's name has its folder in it, and an upload's id has none.
    fn key(&self, id: &str) -> String {
        let folder = if id.contains('/') { "" } else { "uploads/" };
        format!("spaces/{}/{folder}{id}", self.space_id)
    }
}
