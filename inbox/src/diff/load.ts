// Fetches the versions of a file and has them compared, a few files at a time.
import { fetchBlob, fetchManifest } from "../api/blobs.ts";
import type { ManifestFile } from "../api/types.ts";
import type { Compared, CompareJob } from "./compare.ts";
import { hasLines, type Version } from "./listed.ts";

const AT_ONCE = 3;
const BLOB_BYTES_KEPT = 8_000_000;
const MANIFEST_FILES_KEPT = 15_000;

/** Remembers what was loaded last, up to a total weight. What a hash names never changes. */
function recentLoads<T>(weightMax: number) {
  const kept = new Map<string, { loaded: Promise<T>; weight: number }>();
  let total = 0;
  const forget = (hash: string) => {
    total -= kept.get(hash)?.weight ?? 0;
    kept.delete(hash);
  };
  return (hash: string, weight: number, load: () => Promise<T>): Promise<T> => {
    const loaded = kept.get(hash)?.loaded ?? load();
    forget(hash);
    for (const oldest of kept.keys()) if (total + weight > weightMax) forget(oldest);
    kept.set(hash, { loaded, weight });
    total += weight;
    loaded.catch(() => forget(hash));
    return loaded;
  };
}

const blobs = recentLoads<Uint8Array>(BLOB_BYTES_KEPT);
const manifests = recentLoads<ManifestFile[]>(MANIFEST_FILES_KEPT);

export async function loadManifest(askId: string, snapshot?: { manifest: string; files: number }) {
  if (!snapshot) throw new Error("Its files were not sent.");
  const { manifest, files } = snapshot;
  return manifests(manifest, files + 1, async () => (await fetchManifest(askId, manifest)).files);
}

async function bytesOf(version: Version | undefined): Promise<Uint8Array> {
  if (!version || !hasLines(version)) return new Uint8Array();
  const { askId, hash, size = 0, text } = version;
  if (!askId || !hash || size === 0) return new TextEncoder().encode(text);
  return blobs(hash, size, () => fetchBlob(askId, hash));
}

let worker: Worker | undefined;
/** The worker answers in the order that it was asked. */
const awaited: { resolve(compared: Compared): void; reject(error: Error): void }[] = [];

/** Called early, the worker starts while the files are still on their way. */
export function startComparer(): Worker {
  if (worker) return worker;
  worker = new Worker(new URL("./compare.worker.ts", import.meta.url));
  worker.onmessage = ({ data }) => awaited.shift()?.resolve(data);
  worker.onerror = (event) => {
    event.preventDefault();
    worker?.terminate();
    worker = undefined;
    for (const { reject } of awaited.splice(0)) reject(new Error("Its versions could not be compared."));
  };
  return worker;
}

function inWorker(job: CompareJob): Promise<Compared> {
  return new Promise((resolve, reject) => {
    awaited.push({ resolve, reject });
    startComparer().postMessage(job);
  });
}

let running = 0;
const waiting: (() => void)[] = [];

/** What is no longer wanted by its turn is not fetched, so dragging the scroll bar loads only where it stops. */
export async function compareVersions(
  old: Version | undefined,
  now: Version | undefined,
  { ignoreWhitespace = false, signal }: { ignoreWhitespace?: boolean; signal?: AbortSignal } = {},
): Promise<Compared> {
  if (running < AT_ONCE) running++;
  else await new Promise<void>((proceed) => waiting.push(proceed));
  try {
    signal?.throwIfAborted();
    const [before, after] = await Promise.all([bytesOf(old), bytesOf(now)]);
    return await inWorker({ old: before, new: after, ignoreWhitespace });
  } finally {
    const next = waiting.pop();
    if (next) next();
    else running--;
  }
}
