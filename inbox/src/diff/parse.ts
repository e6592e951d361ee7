// Reads a diff in any of the dialects that tools and models write. Every line of it is either syntax or shown, since
// a line that is skipped could be approved unseen. Libraries skip what they do not know, so none is used.
import { readCodexFile } from "./parse/codex.ts";
import { readBareDiff, readFile } from "./parse/file.ts";
import { readMessage, readSignature, readStray } from "./parse/messages.ts";
import { placeLoneFiles, readNotice, readSubmodule } from "./parse/notices.ts";
import { type Read, Source } from "./parse/source.ts";
import { nextStart, startAt } from "./parse/starts.ts";

export { fileOf, linesOfText } from "./parse/lines.ts";

export interface Line {
  kind: "context" | "add" | "del" | "hunk" | "remark";
  /** In a merge's diff, its column of marks for each parent, such as `"+ "`. It is drawn in place of the sign. */
  marks?: string;
  text: string;
  old?: number;
  new?: number;
  crlf?: boolean;
}

export interface DiffFile {
  name: string;
  /** The name before a rename or copy. */
  from?: string;
  change?: "added" | "deleted" | "renamed" | "copied" | "binary";
  lines: Line[];
  additions: number;
  deletions: number;
  /** What is wrong with it, or why it has no lines. */
  remark?: string;
  /** It could not be read as a diff, so `lines` is its text, numbered from the top of the whole diff. */
  raw?: boolean;
  /** It is no file but a commit's message, headed by `name`. It is numbered like `raw`, and is not counted as a file. */
  message?: boolean;
  /** Its modes before and after, if they differ. */
  modes?: [string, string];
}

function readEntry(source: Source, at: number): Read<DiffFile | undefined> {
  switch (startAt(source, at)) {
    case "file":
    case "hunk":
      return readFile(source, at);
    case "codex":
      return readCodexFile(source, at);
    case "commit":
    case "note":
      return readMessage(source, at);
    case "signature":
      return readSignature(source, at);
    case "submodule":
      return readSubmodule(source, at);
    case "notice":
      return readNotice(source, at);
    case undefined:
      return readStray(source, at);
  }
}

/** `filename` names the changes that the diff gives no name for. */
export function parseDiff(diff: string, filename = ""): DiffFile[] {
  const source = new Source(diff, filename);
  const first = source.skipBlanks(0);
  const hasStructure = nextStart(source, first) < source.length;
  if (!hasStructure && source.lines.some((line) => /^[-+]/.test(line))) return [readBareDiff(source, first)];

  const files: DiffFile[] = [];
  for (let at = first; at < source.length; ) {
    const { value, end } = readEntry(source, at);
    if (value) files.push(value);
    at = source.skipBlanks(end);
  }
  placeLoneFiles(source);
  return files;
}
