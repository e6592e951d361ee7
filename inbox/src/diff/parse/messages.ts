// The text between files: commits' messages, a mail's signature, and whatever else is there.
import { textOfBytes } from "../../lib/bytes.ts";
import { clip } from "../../lib/text.ts";
import type { DiffFile } from "../parse.ts";
import type { Read, Source } from "./source.ts";
import { LISTING, nextStart, type Start, VERSION } from "./starts.ts";

const TITLE_CHARS_MAX = 120;
const ENCODED_WORDS = /=\?utf-8\?q\?([^?\s]*)\?=(?: (?==\?))?/gi;

/** A message may say anything, so only what `git am` would apply, or the next commit, ends it. */
const endsMessage = (start: Start) => start === "file" || start === "commit" || start === "submodule";

/** Mail headers write other characters than ASCII as `=?UTF-8?q?caf=C3=A9?=`. */
function decoded(header: string): string {
  return header.replace(ENCODED_WORDS, (_, words: string) => {
    const bytes = (words.match(/=[0-9A-F]{2}|./gi) ?? []).map((part) =>
      part.length === 3 ? Number.parseInt(part.slice(1), 16) : (part === "_" ? " " : part).charCodeAt(0),
    );
    return textOfBytes(Uint8Array.from(bytes));
  });
}

function subjectOf(lines: string[]): string | undefined {
  const [first = ""] = lines;
  const blank = lines.indexOf("");
  const headers = blank < 0 ? lines : lines.slice(0, blank);
  const unfolded = headers.join("\n").replaceAll("\n ", " ").split("\n");
  const stated = unfolded.find((line) => /^(Subject|summary): /.test(line));
  if (stated) return decoded(stated.slice("Subject: ".length).trim());
  if (first.startsWith("# HG")) return lines.find((line) => !line.startsWith("#"));
  return /^[0-9a-f]{7,64} (.*)/s.exec(first)?.[1] ?? (blank < 0 ? undefined : lines[blank + 1]?.trim());
}

const asMessage = (source: Source, name: string, from: number, end: number): Read<DiffFile> => ({
  value: { ...source.excerpt(name, from, end), message: true },
  end,
});

export function readMessage(source: Source, at: number): Read<DiffFile> {
  if (source.text(at).startsWith("base-commit: ")) return asMessage(source, "Base", at, nextStart(source, at + 1));
  const end = nextStart(source, at + 1, endsMessage);
  const lines = Array.from({ length: end - at }, (_, index) => source.text(at + index));
  const [, commit] = /^(?:From |commit )?([0-9a-f]{7})/.exec(source.text(at)) ?? [];
  const kind = source.text(at).startsWith("tag ") ? "Tag" : commit ? `Commit ${commit}` : "Commit";
  const subject = subjectOf(lines);
  return asMessage(source, subject ? `${kind}: ${clip(subject, TITLE_CHARS_MAX)}` : kind, at, end);
}

/** Git signs with its version, which says nothing. */
export function readSignature(source: Source, at: number): Read<DiffFile | undefined> {
  if (VERSION.test(source.text(at + 1))) return { value: undefined, end: at + 2 };
  return asMessage(source, "Signature", at, nextStart(source, at + 1, endsMessage));
}

export function readStray(source: Source, at: number): Read<DiffFile> {
  const end = nextStart(source, at + 1);
  const isStat = source.lines.slice(at, end).some((line) => LISTING.test(line));
  return isStat && end < source.length ? asMessage(source, "Summary", at, end) : source.asWritten(at, end);
}
