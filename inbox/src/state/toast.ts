import { signal } from "@preact/signals";

export interface Toast {
  text: string;
  tone?: "warning";
  action?: { label: string; run(): void };
}

const SHOWN_MS = 6_000;

export const toast = signal<Toast | undefined>();

export function say(next: Toast): void {
  toast.value = next;
  setTimeout(() => {
    if (toast.peek() === next) toast.value = undefined;
  }, SHOWN_MS);
}

export const warn = (text: string, action?: Toast["action"]): void => say({ text, tone: "warning", action });
