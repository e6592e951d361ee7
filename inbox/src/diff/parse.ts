// Reads a diff as agents really write it. The `diff` library parses it, strictly, so each file is
// first cut out and has its hunks recounted: one damaged file then costs nothing but a label.
import { parsePatch } from "diff";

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

interface Hunk {
  header: string;
  body: string[];
}

interface Section {
  /** How many lines of the diff come before it. */
  offset: number;
  head: string[];
  hunks: Hunk[];
}

const HUNK_HEADER = /^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@/;
const FILE_START = /^(diff |Index: )/;
const BINARY = /^(GIT binary patch|Binary files .* differ$)/;
const BINARY_DATA = /^((literal|delta) \d+|[A-Za-z](\S{5})+|)$/;
const NAME = /^(---|\+\+\+) /;
const METADATA =
  /^(index \S+( \d+)?|(old|new|new file|deleted file) mode \d+|(dis)?similarity index \d+%|(rename|copy) (from|to) .+|=+|\s*)$/;

const onOldSide = (line: string) => !/^[+\\]/.test(line);
const onNewSide = (line: string) => !/^[-\\]/.test(line);

function cut(lines: string[]): Section[] {
  const sections: Section[] = [];
  for (const [index, line] of lines.entries()) {
    let section = sections.at(-1);
    // A removed line may start with "--" too, but is not followed by both of these.
    const names = line.startsWith("--- ") && lines[index + 1]?.startsWith("+++ ") && lines[index + 2]?.startsWith("@@");
    const headerIsOpen = section?.hunks.length === 0 && FILE_START.test(section.head[0] ?? "");
    if (!section || FILE_START.test(line) || (names && !headerIsOpen)) {
      section = { offset: index, head: [], hunks: [] };
      sections.push(section);
    }
    if (line.startsWith("@@")) section.hunks.push({ header: line.replace(/\r$/, ""), body: [] });
    else if (section.hunks.length) section.hunks.at(-1)?.body.push(line);
    else section.head.push(line.replace(/\r$/, ""));
  }
  return sections.filter(({ head, hunks }) => hunks.length > 0 || head.join("").trim() !== "");
}

/** The hunk with a header that tells the truth about its body, and what was wrong with the one it had. */
function recount({ header, body }: Hunk): { text: string[]; numbered: boolean; remark?: string } {
  const [stated, oldStart = "1", oldCount = "1", newStart = "1", newCount = "1"] = HUNK_HEADER.exec(header) ?? [];
  let [olds, news] = [body.filter(onOldSide).length, body.filter(onNewSide).length];
  let end = body.length;
  // Blank lines beyond the stated count separate files. They are not part of one.
  while (/^\r?$/.test(body[end - 1] ?? "x") && (!stated || olds > +oldCount || news > +newCount)) {
    [end, olds, news] = [end - 1, olds - 1, news - 1];
  }
  const lines = body.slice(0, end).map((line) => (/^[-+ \\]/.test(line) ? line : ` ${line}`));
  const text = [`@@ -${oldStart},${olds} +${newStart},${news} @@`, ...lines];
  if (!stated)
    return { text, numbered: false, remark: "This hunk gives no line numbers. They are counted from its start." };
  if (olds < +oldCount || news < +newCount) {
    return { text, numbered: true, remark: "This hunk is cut off: it has fewer lines than its header says." };
  }
  const overlong = olds > +oldCount || news > +newCount;
  return { text, numbered: true, remark: overlong ? "This hunk has more lines than its header says." : undefined };
}

function readSection({ head, hunks }: Section, fallbackName: string): DiffFile {
  const binaryAt = head.findIndex((line) => BINARY.test(line));
  const [header, data] = binaryAt < 0 ? [head, []] : [head.slice(0, binaryAt), head.slice(binaryAt + 1)];
  // The library skips any line before a hunk that it does not know, and a skipped line could be approved unseen.
  const isHeader = (line: string) =>
    FILE_START.test(line) || METADATA.test(line) || (NAME.test(line) && hunks.length > 0);
  if (!header.every(isHeader) || !data.every((line) => BINARY_DATA.test(line))) throw new Error("Not a diff");

  const recounted = hunks.map(recount);
  const [patch, ...others] = parsePatch([...header, ...recounted.flatMap(({ text }) => text)].join("\n"));
  if (!patch || others.length > 0 || patch.hunks.length !== hunks.length) throw new Error("Not a diff");

  const [before, after] = [patch.oldFileName, patch.newFileName].map((name) =>
    name === "/dev/null" ? undefined : name,
  );
  const prefixed = (before ?? "a/").startsWith("a/") && (after ?? "b/").startsWith("b/");
  const [from, to] = [before, after].map((name) => (prefixed ? name?.slice(2) : name));
  if (!from && !to && hunks.length === 0) throw new Error("Not a diff");

  const lines: Line[] = [];
  const next = { old: 1, new: 1 };
  for (const [index, hunk] of patch.hunks.entries()) {
    const { numbered, remark } = recounted[index] ?? {};
    if (numbered) Object.assign(next, { old: Math.max(hunk.oldStart, 1), new: Math.max(hunk.newStart, 1) });
    lines.push({ kind: "hunk", text: hunks[index]?.header ?? "" });
    for (const line of hunk.lines) {
      const content = { text: line.slice(1).replace(/\r$/, ""), crlf: line.endsWith("\r") };
      if (line[0] === "\\") lines.push({ kind: "remark", text: content.text.trim() });
      else if (line[0] === "+") lines.push({ kind: "add", ...content, new: next.new++ });
      else if (line[0] === "-") lines.push({ kind: "del", ...content, old: next.old++ });
      else lines.push({ kind: "context", ...content, old: next.old++, new: next.new++ });
    }
    if (remark) lines.push({ kind: "remark", text: remark });
  }

  const file = fileOf(to ?? from ?? fallbackName, lines);
  if (patch.isCreate || patch.oldFileName === "/dev/null") file.change = "added";
  if (patch.isDelete || patch.newFileName === "/dev/null") file.change = "deleted";
  if (patch.isRename || patch.isCopy) Object.assign(file, { from, change: patch.isCopy ? "copied" : "renamed" });
  if (binaryAt >= 0)
    return { ...file, change: file.change ?? "binary", remark: "Binary file. Its content is not shown." };
  if (patch.oldMode && patch.newMode && patch.oldMode !== patch.newMode) {
    file.remark = `File mode changed from ${patch.oldMode} to ${patch.newMode}.`;
  } else if (lines.length === 0) file.remark = file.from ? "Its content is unchanged." : "No lines to show.";
  return file;
}

export function fileOf(name: string, lines: Line[]): DiffFile {
  const total = (kind: Line["kind"]) => lines.filter((line) => line.kind === kind).length;
  return { name, lines, additions: total("add"), deletions: total("del") };
}

export function parseDiff(diff: string, filename = ""): DiffFile[] {
  // Where even the headers end in CR or CRLF, that is how the diff was saved and says nothing of the files.
  const text = /^@@.*\r/m.test(diff) ? diff.replace(/\r\n?/g, "\n") : diff;
  const lines = text
    .replace(/^\ufeff/, "")
    .replace(/^\s*```\w*\n(.*\n)```\s*$/s, "$1")
    .replace(/\n$/, "")
    .split("\n");
  const bare = !lines.some((line) => line.startsWith("@@") || FILE_START.test(line));
  if (bare && lines.some((line) => /^[-+]/.test(line))) {
    lines.splice(lines[0]?.startsWith("--- ") && lines[1]?.startsWith("+++ ") ? 2 : 0, 0, "@@");
  }
  return cut(lines).map((section) => {
    try {
      return readSection(section, filename);
    } catch {
      const written = [...section.head, ...section.hunks.flatMap(({ header, body }) => [header, ...body])];
      return {
        // Such sections share a name, so only its line's number tells which one a comment is on.
        ...fileOf(filename, linesOfText(written.join("\n"), section.offset)),
        raw: true,
        remark: "This is not a diff that can be drawn, so it is shown as written.",
      };
    }
  });
}

/** Plain text as the unchanged lines of a file. */
export function linesOfText(text: string, offset = 0): Line[] {
  const lines = text.replace(/\r?\n$/, "").split(/\r?\n/);
  return lines.map((line, index) => ({ kind: "context", text: line, new: offset + index + 1 }));
}
