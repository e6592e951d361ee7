// A file as a list shows it, whether it came from a disk or a pasted diff. No I/O.
import type { FileVersion, ManifestFile } from "../api/types.ts";
import { count } from "../lib/text.ts";
import type { Address } from "../review/places.ts";
import type { DiffFile, Line } from "./parse.ts";

/** One side of a file: a blob that `askId` gives access to, or a block's own `text` or upload. */
export interface Version extends Partial<FileVersion> {
  kind: FileVersion["kind"];
  askId?: string;
  text?: string;
  uploadId?: string;
}

export type Counts = Pick<DiffFile, "additions" | "deletions">;

export interface ListedFile extends Omit<DiffFile, "lines" | keyof Counts> {
  /** Tells it from the others of its review. */
  key: string;
  counts?: Counts;
  /** All that there is of a pasted file. Without them, the lines come from comparing `old` and `new`. */
  lines?: Line[];
  old?: Version;
  new?: Version;
  generated?: boolean;
  /** Code that has no sides. */
  code?: { text: string; language?: string };
  /** Where a comment on it goes, if it is in a review. */
  address?: Address;
  /** The same for its old side, if that is an earlier round's. */
  oldAddress?: Address;
}

const LOCK_FILE =
  /(^|\/)(.+\.lock|.+\.lockb|package-lock\.json|npm-shrinkwrap\.json|pnpm-lock\.yaml|go\.sum|packages\.lock\.json)$/;

const MODE_NAMES: Record<string, string> = {
  100644: "not executable",
  100755: "executable",
  120000: "a link",
  160000: "a submodule",
};

export const hasLines = (version: Version | undefined): boolean =>
  version?.kind === "text" || version?.kind === "link" || version?.kind === "submodule";

/** If the new side cannot be shown, the old alone would read as a deletion. */
export const isComparable = (file: ListedFile): boolean => hasLines(file.new ?? file.old);

export const isSameContent = (one: Version | undefined, other: Version | undefined): boolean =>
  one?.hash === other?.hash && one?.text === other?.text && one?.uploadId === other?.uploadId;

export function describeMode(mode: string): string {
  return MODE_NAMES[mode] ? `${mode} (${MODE_NAMES[mode]})` : mode;
}

function describe({ kind, size = 0 }: Version): string {
  const bytes = count(size, "byte");
  if (kind === "link") return "a symbolic link";
  if (kind === "submodule") return "a submodule";
  if (kind === "too_large") return `a file of ${bytes}, too large to show`;
  return `${kind === "image" ? "an image" : kind === "text" ? "a text file" : "a binary file"} of ${bytes}`;
}

const sentence = (words: string) => `${words.charAt(0).toUpperCase()}${words.slice(1)}.`;

function remarksOn(old: Version | undefined, now: Version | undefined): string[] {
  const only = now ?? old;
  if (!only || only.uploadId) return [];
  const remarks: string[] = [];
  const same = isSameContent(old, now);
  if (old && now && !same && (old.kind !== now.kind || !hasLines(now))) {
    remarks.push(`Was ${describe(old)}.`, `Is now ${describe(now)}.`);
  } else if (only.kind !== "text") remarks.push(sentence(describe(only)));
  else if (only.size === 0 && !(old && now)) remarks.push("An empty file.");
  if (same) remarks.push("Its content is unchanged.");
  if (!old && now?.mode === "100755") remarks.push("An executable file.");
  return remarks;
}

/** All that can be said of two versions without reading them. */
export function between(old: Version | undefined, now: Version | undefined, from?: string) {
  const modes: DiffFile["modes"] = old?.mode && now?.mode && old.mode !== now.mode ? [old.mode, now.mode] : undefined;
  const remarks = remarksOn(old, now);
  if (modes) remarks.push(`File mode changed from ${describeMode(modes[0])} to ${describeMode(modes[1])}.`);
  const change: DiffFile["change"] = !old ? "added" : !now ? "deleted" : from ? "renamed" : undefined;
  return { old, new: now, from, change, modes, remark: remarks.join(" ") || undefined };
}

export function listManifest(files: ManifestFile[], askId: string, block: number | undefined): ListedFile[] {
  return files.map(({ path, oldPath, old, new: now, added, removed, generated }) => ({
    ...between(old && { ...old, askId }, now && { ...now, askId }, oldPath),
    key: `${block}:${path}`,
    name: path,
    counts: { additions: added ?? 0, deletions: removed ?? 0 },
    generated,
    address: block === undefined ? undefined : { block, file: path },
  }));
}

export function listPasted(files: DiffFile[], block: number | undefined): ListedFile[] {
  return files.map(({ additions, deletions, ...file }, at) => ({
    ...file,
    // A diff may name a file twice.
    key: `${block}:${at}:${file.name}`,
    counts: { additions, deletions },
    generated: !file.message && LOCK_FILE.test(file.name),
    address: block === undefined ? undefined : { block, file: (!file.message && file.name) || undefined },
  }));
}

export const countsOf = (lines: Line[]): Counts => ({
  additions: lines.reduce((sum, { kind }) => sum + Number(kind === "add"), 0),
  deletions: lines.reduce((sum, { kind }) => sum + Number(kind === "del"), 0),
});

/** Nothing, unless every file's counts are known. */
export function totalOf(files: Pick<ListedFile, "counts">[]): Counts | undefined {
  const total = { additions: 0, deletions: 0 };
  for (const { counts } of files) {
    if (!counts) return undefined;
    total.additions += counts.additions;
    total.deletions += counts.deletions;
  }
  return total;
}
