// Images on their way into a draft. One that is stored leaves this list and lives in the draft by its id.
import { signal } from "@preact/signals";
import { json, messageOf, request } from "../api/client.ts";
import type { UploadTicket } from "../api/types.ts";
import { shrinkToFit } from "../lib/shrink.ts";
import { randomId } from "../lib/text.ts";
import { warn } from "./toast.ts";

export const IMAGES_MAX = 20;

/** The draft of a reply or of a message. */
export interface ImageHolder {
  id: string;
  images(): string[];
  setImages(uploadIds: string[]): void;
}

export interface Attachment {
  id: string;
  holderId: string;
  file: File;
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

export function attach(holder: ImageHolder, files: File[]): void {
  const taken = holder.images().length + attachments.peek().filter(({ holderId }) => holderId === holder.id).length;
  const room = Math.max(IMAGES_MAX - taken, 0);
  if (files.length > room) warn(`A reply or message takes at most ${IMAGES_MAX} images.`);
  for (const file of files.slice(0, room)) void upload(holder, { id: randomId(), holderId: holder.id, file });
}

async function upload(holder: ImageHolder, attachment: Attachment): Promise<void> {
  const { id, file } = attachment;
  attachments.value = [...attachments.peek(), attachment];
  const image = await shrinkToFit(file).catch(() => undefined);
  if (!image) {
    removeAttachment(id);
    return warn(`${file.name} is not an image that this browser can read.`);
  }
  try {
    const ticket = await json<UploadTicket>("POST", "/uploads", { body: { contentType: image.type } });
    // The ticket names the public address, which may not be the one this page came from.
    await request("PUT", ticket.uploadUrl.slice(ticket.uploadUrl.lastIndexOf("/uploads/")), { body: image });
    if (!attachments.peek().includes(attachment)) return;
    holder.setImages([...holder.images(), ticket.uploadId]);
    removeAttachment(id);
  } catch (error) {
    attachments.value = attachments
      .peek()
      .map((each) => (each.id === id ? { ...each, problem: messageOf(error) } : each));
  }
}
