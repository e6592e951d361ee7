// Recognises the line on which something new begins. Nothing here looks more than three lines with text ahead.
import type { Source } from "./source.ts";

/** A `note` is text that goes with commits, and can be part of one's message. A `notice` is one line about a file. */
export type Start = "file" | "hunk" | "codex" | "commit" | "note" | "signature" | "submodule" | "notice";

export const GIT_HEADER = /^diff --(git|cc|combined) (.+)/s;
export const NORMAL_HUNK = /^(\d+)(?:,(\d+))?([acd])(\d+)(?:,(\d+))?$/;
export const CONTEXT_HUNK = /^\*{15}( |$)/;
export const RULE = /^={20,}$/;
export const SUBMODULE =
  /^Submodule (.+) ([0-9a-f]{4,64}\.\.\.?[0-9a-f]{4,64}(?: \([a-z ]+\))?:?|contains (?:modified|untracked) content)$/s;
export const VERSION = /^\d+\.\d[\w.-]*( \([\w .-]+\))?$/;

/** What `--stat`, `--numstat`, `--raw` and `--summary` say of a file, or of them all. */
export const LISTING =
  /^( ?\d+ files? changed| \S.* \| +(\d|Bin)|(\d+|-)\t(\d+|-)\t|:+\d{6} \d{6} | ((create|delete) mode|mode change) \d{6} | (rename|copy|rewrite) .+ \(\d+%\)$)/;

const CODEX = /^\*\*\* ((Begin|End) Patch\s*$|(Add|Update|Delete) File: )/;
const NOTICE =
  /^(Only in [^:]+: .|(Binary files|Files|Symbolic links) .+ (differ|are identical)$|Common subdirectories: |File .+ while file |\* Unmerged path |Property changes on: )/s;
const SHORT_COMMIT = /^[0-9a-f]{7,64} /;
const NOTE = /^(From: \S.*>$|Subject: \[|base-commit: [0-9a-f]{40})/s;

export const isNormalHunk = (source: Source, at: number): boolean =>
  NORMAL_HUNK.test(source.text(at)) && /^[<>]/.test(source.text(at + 1));

/** A removed line may start with "--" too, but is not followed by both of the others. */
export const isUnifiedNames = (source: Source, at: number): boolean =>
  source.text(at).startsWith("--- ") && source.text(at + 1).startsWith("+++ ") && source.text(at + 2).startsWith("@@");

export const isContextNames = (source: Source, at: number): boolean =>
  source.text(at).startsWith("*** ") &&
  source.text(at + 1).startsWith("--- ") &&
  CONTEXT_HUNK.test(source.text(at + 2));

function isFile(source: Source, at: number): boolean {
  const [line, next] = [source.text(at), source.text(at + 1)];
  if (line.startsWith("diff ")) {
    return GIT_HEADER.test(line) || /^(--- |\*\*\* |Binary file )/.test(next) || isNormalHunk(source, at + 1);
  }
  if (line.startsWith("Index: ")) return RULE.test(next) || next.startsWith("--- ");
  return isUnifiedNames(source, RULE.test(line) ? at + 1 : at) || isContextNames(source, at);
}

function isCommit(line: string, next: string): boolean {
  if (/^commit [0-9a-f]{7,64}\b/.test(line)) return /^(Author|Merge|Reflog|gpg): |^tree /.test(next);
  if (line.startsWith("tag ")) return next.startsWith("Tagger: ");
  return /^(From [0-9a-f]{40,64} \w{3} |# HG changeset patch$|changeset: +\d+:[0-9a-f]{12})/.test(line);
}

/** A commit as `--oneline` gives it. */
function isShortCommit(source: Source, at: number): boolean {
  if (!SHORT_COMMIT.test(source.text(at))) return false;
  const next = source.skipBlanks(source.text(at + 1) === "---" ? at + 2 : at + 1);
  return next >= source.length || [GIT_HEADER, LISTING, SHORT_COMMIT].some((each) => each.test(source.text(next)));
}

export function startAt(source: Source, at: number): Start | undefined {
  const [line, next] = [source.text(at), source.text(at + 1)];
  if (line.startsWith("@@") || isNormalHunk(source, at)) return "hunk";
  if (CODEX.test(line)) return "codex";
  if (isFile(source, at)) return "file";
  if (isCommit(line, next)) return "commit";
  if (NOTE.test(line) || isShortCommit(source, at)) return "note";
  if (source.isMail && (line === "-- " || line === "--") && /^[^-+ @\\]/.test(next) && !GIT_HEADER.test(next)) {
    return line === "-- " || VERSION.test(next) ? "signature" : undefined;
  }
  if (SUBMODULE.test(line)) return "submodule";
  return NOTICE.test(line) ? "notice" : undefined;
}

/** The first line from here on that starts something `wanted`, or the end. */
export function nextStart(source: Source, from: number, wanted: (start: Start) => boolean = () => true): number {
  for (let at = from; at < source.length; at++) {
    const start = startAt(source, at);
    if (start && wanted(start)) return at;
  }
  return source.length;
}
