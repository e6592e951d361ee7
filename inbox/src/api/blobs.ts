// Files from an agent's disk. They are read through the ask that shows them.
import { createContext } from "preact";
import { askPath, json, request } from "./client.ts";
import type { Manifest } from "./types.ts";

/** The id of the ask on show. */
export const ShownAskContext = createContext("");

const blobPath = (askId: string, hash: string) => `${askPath(askId)}/blobs/${encodeURIComponent(hash)}`;

export const fetchManifest = (askId: string, hash: string): Promise<Manifest> => json("GET", blobPath(askId, hash));

export async function fetchBlob(askId: string, hash: string): Promise<Uint8Array<ArrayBuffer>> {
  return new Uint8Array(await (await request("GET", blobPath(askId, hash))).arrayBuffer());
}
