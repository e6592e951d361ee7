// What is being written to an agent. Each keystroke is saved in this browser.
import { signal } from "@preact/signals";
import { keysUnder, load, store, watchStorage } from "../lib/storage.ts";
import { readDraft } from "./draft-model.ts";
import { storagePrefix } from "./session.ts";

export interface MessageDraft {
  text: string;
  images: string[];
}

export const EMPTY_MESSAGE: MessageDraft = { text: "", images: [] };

/** By agent id, or by another name for a message to several. */
const drafts = signal<ReadonlyMap<string, MessageDraft>>(new Map());

const keyOf = (name: string) => storagePrefix("message-draft") + name;

export const messageDraftOf = (name: string): MessageDraft => drafts.value.get(name) ?? EMPTY_MESSAGE;

export function editMessageDraft(name: string, change: Partial<MessageDraft>): void {
  const draft = { ...messageDraftOf(name), ...change };
  store(keyOf(name), draft.text || draft.images.length ? draft : undefined);
  drafts.value = new Map(drafts.peek()).set(name, draft);
}

export function startMessageDrafts(): void {
  const read = (name: string) => {
    const { text, images } = readDraft(load(keyOf(name)));
    drafts.value = new Map(drafts.peek()).set(name, { text, images });
  };
  for (const key of keysUnder(keyOf(""))) read(key.slice(keyOf("").length));
  watchStorage(keyOf(""), read);
}
