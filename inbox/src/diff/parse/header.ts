// What comes before a file's first hunk, as git, GNU diff, Subversion and Mercurial write it.
import type { DiffFile } from "../parse.ts";
import { type NamedSide, namesOf, type Pair, pairOf, sideOf, unquoted, withoutPrefix } from "./names.ts";
import type { Read, Source } from "./source.ts";
import { GIT_HEADER, isContextNames, RULE } from "./starts.ts";

const FIELD =
  /^(index|mode|old mode|new mode|new file mode|deleted file mode|(?:dis)?similarity index|(?:rename|copy) (?:from|to)) (.+)/s;
const FIELD_VALUE = /^([0-9a-f,.]+( \d+)?|\d+%)$/;
const BINARY =
  /^(Binary files (.+ )?differ|Binary file .+ has changed|Cannot display: file marked as a binary type\.)$/s;
const BINARY_DATA = /^((literal|delta) \d+|[A-Za-z](\S{5})+|)$/;

const NEW_FILE_REMARKS: Record<string, string> = {
  100755: "An executable file.",
  120000: "A symbolic link.",
  160000: "A submodule.",
};

export interface FileHeader {
  /** Subversion's `Index:`. */
  index?: string;
  /** The `diff` line. */
  command?: string;
  fields: Map<string, string>;
  before?: NamedSide;
  after?: NamedSide;
  binary: boolean;
}

export function readHeader(source: Source, from: number): Read<FileHeader> {
  const header: FileHeader = { fields: new Map(), binary: false };
  let at = from;
  if (source.text(at).startsWith("Index: ")) header.index = source.text(at++).slice("Index: ".length);
  if (RULE.test(source.text(at))) at++;
  const isOwnCommand = header.index === undefined || source.text(at).includes(header.index);
  if (source.text(at).startsWith("diff ") && isOwnCommand) header.command = source.text(at++);

  for (; ; at++) {
    const [, field, value = ""] = FIELD.exec(source.text(at)) ?? [];
    // A terminal pads the lines that are copied from it.
    const isName = / (from|to)$/.test(field ?? "");
    if (!field || header.fields.has(field) || !(isName || FIELD_VALUE.test(value.trimEnd()))) break;
    header.fields.set(field, isName ? value : value.trimEnd());
  }

  // `--combined-all-paths` names the file once for each parent.
  while (source.text(at).startsWith("--- ") && source.text(at) === source.text(at + 1)) at++;
  if ((source.text(at).startsWith("--- ") && source.text(at + 1).startsWith("+++ ")) || isContextNames(source, at)) {
    header.before = sideOf(source.text(at++));
    header.after = sideOf(source.text(at++));
  } else if (BINARY.test(source.text(at))) {
    header.binary = true;
    if (source.text(++at).startsWith("svn:mime-type = ")) at++;
  } else if (source.text(at) === "GIT binary patch") {
    header.binary = true;
    for (at++; at < source.length && BINARY_DATA.test(source.text(at)); ) at++;
  }
  return { value: header, end: at };
}

/** The two paths on a `diff` line. GNU diff puts its options first, and quotes a path that has a space. */
function pathsOfCommand(command: string): Pair | undefined {
  const [, form, paths = ""] = GIT_HEADER.exec(command) ?? [];
  if (form) return form === "git" ? pairOf(paths, " ") : [unquoted(paths), unquoted(paths)];
  const [, mercurial] = /^diff(?: -r [0-9a-f]{12,40})+ (.+)/s.exec(command) ?? [];
  if (mercurial) return [mercurial, mercurial];
  const [before, after] = (command.match(/"(?:[^"\\]|\\.)*"?|\S+/g) ?? []).slice(1).slice(-2).map(unquoted);
  return before && after ? [before, after] : undefined;
}

/** Nothing if its lines disagree about the file, since tools that apply it would differ on which to believe. */
function namesIn(source: Source, { index, command, fields, before, after }: FileHeader) {
  const [from, to] = ["from", "to"].map((end) => fields.get(`rename ${end}`) ?? fields.get(`copy ${end}`));
  if (from !== undefined || to !== undefined) {
    const names = { from: unquoted(from ?? ""), name: unquoted(to ?? "") };
    const agree = before?.path?.endsWith(names.from) !== false && after?.path?.endsWith(names.name) !== false;
    return from && to && agree ? names : undefined;
  }
  const only = after?.path ?? before?.path;
  if (index !== undefined && only?.endsWith(index) !== false && before?.path?.endsWith(index) !== false) {
    return { name: index };
  }
  const stated = command === undefined ? undefined : pathsOfCommand(command);
  const pair: Pair | undefined = before?.path && after?.path ? [before.path, after.path] : stated;
  if (!pair || (only !== undefined && !pair.includes(only))) return { name: withoutPrefix(only ?? source.filename) };
  const names = namesOf(pair, command !== undefined);
  if (command && !GIT_HEADER.test(command) && !names.from) {
    [source.folders.old, source.folders.new] = pair.map((path) => path.slice(0, -names.name.length));
  }
  return names;
}

function modesIn(fields: Map<string, string>): Pair | undefined {
  const merged = fields.get("mode")?.split("..");
  const [before, after] = merged ?? [fields.get("old mode"), fields.get("new mode")];
  return (before || after) && before !== after ? [before ?? "unknown", after ?? "unknown"] : undefined;
}

function changeOf({ fields, before, after, binary }: FileHeader, { lines }: DiffFile): DiffFile["change"] {
  if (fields.has("rename to")) return "renamed";
  if (fields.has("copy to")) return "copied";
  // A file that exists may be dated 1970 too.
  const lacks = (side: NamedSide | undefined, number: "old" | "new") =>
    side?.markedAbsent && (!side.path || lines.every((line) => line[number] === undefined));
  if (fields.has("new file mode") || lacks(before, "old")) return "added";
  if (fields.has("deleted file mode") || lacks(after, "new")) return "deleted";
  return binary ? "binary" : undefined;
}

/** A file's lines with all that its header says. */
export function described(source: Source, header: FileHeader, content: DiffFile): DiffFile | undefined {
  const names = namesIn(source, header);
  if (!names) return undefined;
  const file: DiffFile = { ...content, ...names };
  const [change, modes] = [changeOf(header, content), modesIn(header.fields)];
  const remarks = [NEW_FILE_REMARKS[header.fields.get("new file mode") ?? ""]];
  if (header.binary) remarks.push("Binary file. Its content is not shown.");
  else if (file.lines.length === 0 && !modes) {
    remarks.push(header.fields.get("similarity index") === "100%" ? "Its content is unchanged." : "No lines to show.");
  }
  if (modes) remarks.push(`File mode changed from ${modes[0]} to ${modes[1]}.`);
  const remark = remarks.filter(Boolean).join(" ");
  return { ...file, ...(change && { change }), ...(modes && { modes }), ...(remark && { remark }) };
}
