// Images on their way into a draft. One that is stored leaves this list and lives in the draft by its id.
import { signal } from "@preact/signals";
import { json, messageOf, request } from "../api/client.ts";
import type { UploadTicket } from "../api/types.ts";
import { randomId } from "../lib/text.ts";
import { say, warn } from "./toast.ts";

export const IMAGES_MAX = 20;
/** What fits, as base64, in the one tool result that an agent is handed. */
const INLINE_BYTES_MAX = 2_240_000;

/** The draft of a reply or of a message. */
export interface ImageHolder {
  id: string;
  /** Set where a draft holds images in several places, as a briefing does at its points. */
  place?: string;
  /** Those of every place, which share the limits. */
  allImages?(): string[];
  images(): string[];
  setImages(uploadIds: string[]): void;
}

export interface Attachment {
  id: string;
  holderId: string;
  place?: string;
  file: File;
  /** How many images it becomes. */
  tiles: number;
  problem?: string;
}

export const attachments = signal<Attachment[]>([]);

export function removeAttachment(id: string): void {
  attachments.value = attachments.peek().filter((attachment) => attachment.id !== id);
}

/** Says so to the person if one is not. */
export function imagesAreStored(holderId: string): boolean {
  const pending = attachments.peek().find((each) => each.holderId === holderId);
  if (pending)
    warn(pending.problem ? "An image was not uploaded. Retry or remove it." : "An image is still uploading.");
  return !pending;
}

/** The sizes of what this tab has uploaded, by upload id. */
const bytesOf = new Map<string, number>();

/** What is left for more images, and how many wait to share the bytes. */
function roomIn(holder: ImageHolder): { images: number; bytes: number; waiting: number } {
  const stored = holder.allImages?.() ?? holder.images();
  const pending = attachments.peek().filter(({ holderId }) => holderId === holder.id);
  return {
    images: pending.reduce((left, { tiles }) => left - tiles, IMAGES_MAX - stored.length),
    bytes: stored.reduce((left, id) => left - (bytesOf.get(id) ?? 0), INLINE_BYTES_MAX),
    waiting: pending.length,
  };
}

export async function attach(holder: ImageHolder, files: File[]): Promise<void> {
  const room = Math.max(roomIn(holder).images, 0);
  if (files.length > room) warn(`A reply or message takes at most ${IMAGES_MAX} images.`);
  const added = files
    .slice(0, room)
    .map((file) => ({ id: randomId(), holderId: holder.id, place: holder.place, file, tiles: 1 }));
  attachments.value = [...attachments.peek(), ...added];
  // One at a time, which keeps their order.
  for (const attachment of added) await upload(holder, attachment);
}

async function store(image: Blob): Promise<string> {
  const ticket = await json<UploadTicket>("POST", "/uploads", { body: { contentType: image.type } });
  // The ticket names the public address, which may not be the one this page came from.
  await request("PUT", ticket.uploadUrl.slice(ticket.uploadUrl.lastIndexOf("/uploads/")), { body: image });
  bytesOf.set(ticket.uploadId, image.size);
  return ticket.uploadId;
}

async function upload(holder: ImageHolder, { id, file }: Attachment): Promise<void> {
  const amend = (change: Partial<Attachment>) => {
    attachments.value = attachments.peek().map((each) => (each.id === id ? { ...each, ...change } : each));
  };
  try {
    const { shrinkToFit } = await import("../lib/shrink.ts");
    const room = roomIn(holder);
    // This one counts among those that wait.
    const own = { images: room.images + 1, bytes: room.bytes, sharedWith: Math.max(room.waiting - 1, 0) };
    const fitted = await shrinkToFit(file, own).catch(() => undefined);
    if (!fitted) {
      removeAttachment(id);
      return warn(`${file.name} is not an image that this browser can read.`);
    }
    const tiles = fitted.images.length;
    amend({ tiles });
    // A picture joins the draft with all of its tiles, or not at all.
    const uploadIds = await Promise.all(fitted.images.map(store));
    if (!attachments.peek().some((each) => each.id === id)) return;
    holder.setImages([...holder.images(), ...uploadIds]);
    removeAttachment(id);
    const cut = tiles > 1 ? `Cut into ${tiles} tiles. ` : "";
    if (fitted.squeezed) warn(`${cut}It was shrunk to stay within ${IMAGES_MAX} images, and may be hard to read.`);
    else if (roomIn(holder).bytes < 0) warn(`${cut}The agent will get some of these images as links only.`);
    else if (cut) say({ text: `Cut into ${tiles} tiles, so that it stays legible` });
  } catch (error) {
    amend({ problem: messageOf(error) });
  }
}
