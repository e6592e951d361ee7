// Images on their way into a draft. One that is stored leaves this list and lives in the draft by its id.
import { signal } from "@preact/signals";
import { json, messageOf, request } from "../api/client.ts";
import type { Ask, UploadTicket } from "../api/types.ts";
import { shrinkToFit } from "../lib/shrink.ts";
import { randomId } from "../lib/text.ts";
import { draftOf, editDraft } from "./drafts.ts";
import { warn } from "./toast.ts";

const IMAGES_MAX = 5;

export interface Attachment {
  id: string;
  askId: string;
  file: File;
  problem?: string;
}

export const attachments = signal<Attachment[]>([]);

export function removeAttachment(id: string): void {
  attachments.value = attachments.peek().filter((attachment) => attachment.id !== id);
}

export function attach(ask: Ask, files: File[]): void {
  const taken = draftOf(ask.id).images.length + attachments.peek().filter(({ askId }) => askId === ask.id).length;
  const room = Math.max(IMAGES_MAX - taken, 0);
  if (files.length > room) warn(`A reply takes at most ${IMAGES_MAX} images.`);
  for (const file of files.slice(0, room)) void upload(ask, { id: randomId(), askId: ask.id, file });
}

async function upload(ask: Ask, attachment: Attachment): Promise<void> {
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
    editDraft(ask, ({ images }) => ({ images: [...images, ticket.uploadId] }));
    removeAttachment(id);
  } catch (error) {
    attachments.value = attachments
      .peek()
      .map((each) => (each.id === id ? { ...each, problem: messageOf(error) } : each));
  }
}
