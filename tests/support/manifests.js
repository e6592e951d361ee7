// Files from a disk, sent as a bridge sends them.
import { createHash } from "node:crypto";
import { ok } from "./http.js";

export const hashOf = (bytes) => createHash("sha256").update(bytes).digest("hex");

const BATCH_BYTES = 1_000_000;

/**
 * A manifest and its blobs. A file is `{path, old?, new?, …}`, and a side is text, a Buffer, or `{bytes, …}` with
 * other fields of its version.
 */
export function manifestOf(files) {
  const blobs = new Map();
  const version = (side) => {
    if (side === undefined) return undefined;
    const { bytes: content, ...fields } = side.bytes === undefined ? { bytes: side } : side;
    const bytes = Buffer.from(content);
    blobs.set(hashOf(bytes), bytes);
    return { kind: "text", hash: hashOf(bytes), size: bytes.length, mode: "100644", ...fields };
  };
  const listed = files.map((file) => ({ ...file, old: version(file.old), new: version(file.new) }));
  const json = Buffer.from(JSON.stringify({ files: listed }));
  const sum = (field) => files.reduce((total, file) => total + (file[field] ?? 0), 0);
  const snapshot = { manifest: hashOf(json), files: files.length, added: sum("added"), removed: sum("removed") };
  return { json, blobs, snapshot, route: `/agent/manifests/${snapshot.manifest}` };
}

/** Sends a manifest and what is missing of it. Returns the hashes that were missing. */
export async function sendManifest(api, { json, blobs, route }) {
  const { missing } = ok(await api.put(route, json));
  const batches = [];
  for (const hash of missing) {
    const bytes = blobs.get(hash);
    const last = batches.at(-1);
    if (bytes.length > BATCH_BYTES) ok(await api.put(`${route}/blobs/${hash}`, bytes), 204);
    else if (last?.length < 200 && last.reduce((sum, blob) => sum + blob.length, bytes.length) <= BATCH_BYTES)
      last.push(bytes);
    else batches.push([bytes]);
  }
  for (const batch of batches)
    ok(await api.post(`${route}/blobs`, { blobs: batch.map((bytes) => bytes.toString("base64")) }), 204);
  return missing;
}

/** Sends the files, and returns a `changes` block that shows them. `fields` may hold more of `snapshot`. */
export async function changesBlock(api, files, fields = {}) {
  const manifest = manifestOf(files);
  await sendManifest(api, manifest);
  return { type: "changes", ...fields, snapshot: { ...manifest.snapshot, ...fields.snapshot } };
}

/** The same for a `file` block. `images` are the files that come with it. */
export async function fileBlock(api, path, content, images = []) {
  const { snapshot } = await changesBlock(api, [{ path, new: content }, ...images]);
  return { type: "file", path, snapshot };
}
