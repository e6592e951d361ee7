//! Files from a disk, sent as the bridge and the Worker send them.

use loopback_domain::ManifestOffer;
use loopback_protocol::blob_hash;
use loopback_space::{Authorization, BlobObjects, BlobSizes, Result};

use super::*;

pub fn hash_of(text: &str) -> String {
    blob_hash(text.as_bytes())
}

/// A manifest of new files, each named by its place.
pub fn manifest_of(texts: &[&str]) -> ManifestOffer {
    let file = |(place, text): (usize, &&str)| {
        let new = json!({ "kind": "text", "hash": hash_of(text), "size": text.len() });
        json!({ "path": format!("{place}.txt"), "new": new })
    };
    let json = json!({ "files": Vec::from_iter(texts.iter().enumerate().map(file)) }).to_string();
    ManifestOffer::read(&hash_of(&json), json.as_bytes()).unwrap()
}

pub fn changes(manifest: &ManifestOffer) -> Value {
    let snapshot =
        json!({ "manifest": manifest.hash, "files": manifest.files, "added": 1, "removed": 0 });
    json!([{ "type": "changes", "snapshot": snapshot }])
}

impl Rig {
    /// Gives what is missing, but for the manifest itself.
    pub fn offer(&self, by: Authorization, manifest: &ManifestOffer) -> Result<BlobSizes> {
        let receipt = self.call(by.clone(), OfferManifest { offer: manifest.clone() })?;
        let mut missing = manifest.blobs.clone();
        missing.retain(|hash, _| receipt["missing"].as_array().unwrap().contains(&json!(hash)));
        let own = missing.remove_entry(&manifest.hash);
        self.send_blobs(by, manifest, own.into_iter().collect())?;
        Ok(missing)
    }

    pub fn send_blobs(
        &self,
        by: Authorization,
        manifest: &ManifestOffer,
        sizes: BlobSizes,
    ) -> Result<BlobObjects> {
        let placing = PlaceBlobs { manifest: manifest.hash.clone(), sizes: sizes.clone() };
        let objects: BlobObjects = typed(self.call(by.clone(), placing)?);
        self.call(by, NoteBlobsSent { sizes, objects: objects.clone() })?;
        Ok(objects)
    }

    /// Sends these files whole, and gives the content that shows them.
    pub fn send_files(&self, by: Authorization, texts: &[&str]) -> Value {
        let manifest = manifest_of(texts);
        let missing = self.offer(by.clone(), &manifest).unwrap();
        self.send_blobs(by, &manifest, missing).unwrap();
        changes(&manifest)
    }

    /// Gives its name in the bucket.
    pub fn find_blob(&self, by: Authorization, ask_id: &str, text: &str) -> Result<String> {
        self.call(by, FindBlob { ask_id: ask_id.into(), hash: hash_of(text) }).map(typed)
    }
}
