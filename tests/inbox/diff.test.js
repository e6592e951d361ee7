// Reading diffs as agents write them.
import assert from "node:assert/strict";
import { test } from "node:test";
import { changedWords, partnersOf, splitRows } from "../../inbox/src/diff/layout.ts";
import { parseDiff } from "../../inbox/src/diff/parse.ts";
import { diffOf } from "./space.js";

const SIGNS = { add: "+", del: "-", context: " " };
const drawn = ({ lines }) =>
  lines.filter(({ kind }) => kind in SIGNS).map((line) => `${line.new ?? line.old}${SIGNS[line.kind]}${line.text}`);
const changes = (file) => drawn(file).filter((line) => /^\d+[-+]/.test(line));
const asWritten = ({ raw, lines }) => raw && lines.map(({ text }) => text).join("\n");
const remarks = ({ lines }) => lines.filter(({ kind }) => kind === "remark").map(({ text }) => text);

const CLEAN = diffOf("a.ts") + diffOf("dir/b c.ts");
const VARIANTS = {
  "CRLF line ends": CLEAN.replaceAll("\n", "\r\n"),
  "CR line ends": CLEAN.replaceAll("\n", "\r"),
  "a byte order mark": `\ufeff${CLEAN}`,
  "no final newline": CLEAN.trimEnd(),
  "blank lines around files": `\n${CLEAN.replaceAll("diff --git", "\ndiff --git")}\n\n`,
  "no git headers": CLEAN.replace(/^diff .*\n/gm, ""),
  "no a/ and b/": CLEAN.replace(/^diff .*\n/gm, "").replace(/ [ab]\//g, " "),
  "counts too low": CLEAN.replaceAll("-1,5 +1,6", "-1,2 +1,2"),
  "counts too high": CLEAN.replaceAll("-1,5 +1,6", "-1,50 +1,60"),
  "no numbers": CLEAN.replaceAll("@@ -1,5 +1,6 @@", "@@ ... @@"),
  "a code fence": `\`\`\`diff\n${CLEAN}\`\`\`\n`,
};
for (const [name, variant] of Object.entries(VARIANTS)) {
  test(`a diff with ${name} reads as the clean one does`, () => {
    const read = (diff) => parseDiff(diff).map((file) => [file.name, drawn(file)]);
    assert.deepEqual(read(variant), read(CLEAN));
  });
}

test("lines get their numbers, and a cut-off hunk is labelled without harming the next file", () => {
  const [cut, whole] = parseDiff(diffOf("a.ts").replace("   return taken;\n }\n", "") + diffOf("b.ts"));
  assert.match(remarks(cut)[0], /cut off/);
  assert.deepEqual(remarks(whole), []);
  assert.deepEqual(changes(whole), ["2-  const limit = 10;", "2+  const limit = 20;", "4+  log(taken.length);"]);
});

test("a removed SQL comment is not taken for a file header", () => {
  const files = parseDiff("--- a/q.sql\n+++ b/q.sql\n@@ -1,2 +1,2 @@\n--- old\n+++ new\n select 1;\n");
  assert.deepEqual(files.map(drawn), [["1--- old", "1+++ new", "2 select 1;"]]);
});

test("bare signed lines are a diff, and other text is kept as written", () => {
  assert.deepEqual(drawn(parseDiff("-one\n+two", "x.txt")[0]), ["1-one", "1+two"]);
  assert.equal(asWritten(parseDiff("Nothing changed.")[0]), "Nothing changed.");
});

const GIT = "diff --git a/a b/a";
const OUTSIDE_A_HUNK = {
  "changes with no hunk header": `${GIT}\n--- a/a\n+++ b/a\n-old\n+new`,
  "changes before the first hunk": `${GIT}\n--- a/a\n+++ b/a\n+early\n@@ -1 +1 @@\n-old\n+new`,
  "changes that look like file names": `${GIT}\n--- a/a\n+++ b/a\n--- old\n+++ new`,
  "changes after a binary file": `${GIT}\nBinary files a/a and b/a differ\n+new`,
};
for (const [name, text] of Object.entries(OUTSIDE_A_HUNK)) {
  test(`a diff with ${name} is shown as written, and the next file is drawn`, () => {
    const [odd, ...rest] = parseDiff(`${text}\n${CLEAN}`);
    assert.equal(asWritten(odd), text);
    assert.deepEqual(rest, parseDiff(CLEAN));
  });
}

test("the headers that git and Subversion write are read, not shown as written", () => {
  const hunk = "--- a/a\n+++ b/a\n@@ -1 +1 @@\n-old\n+new";
  const sections = [
    `${GIT}\nold mode 100644\nnew mode 100755`,
    `${GIT}\nnew file mode 100644\nindex 0000000..e69de29`,
    `${GIT}\ndissimilarity index 90%\nindex 1234567..89abcde 100644\n${hunk}`,
    `${GIT}\nindex 1234567..89abcde 100644\nGIT binary patch\nliteral 3\nKcmZQzWC8#H2LJ>B\n\nliteral 0\nHcmV?d00001\n`,
    `Index: a\n${"=".repeat(67)}\n${hunk}`,
  ];
  assert.deepEqual(
    parseDiff(sections.join("\n")).map(({ name, raw }) => [name, raw]),
    sections.map(() => ["a", undefined]),
  );
});

test("any cut of a diff is read without losing a changed line", () => {
  for (let end = 0; end <= CLEAN.length; end++) {
    const text = CLEAN.slice(0, end);
    const shown = parseDiff(text).flatMap(
      (file) => asWritten(file)?.split("\n") ?? drawn(file).map((line) => line.replace(/^\d+/, "")),
    );
    for (const line of text.match(/^[-+] {2}.*/gm) ?? []) assert.ok(shown.includes(line), `cut at ${end}: ${line}`);
  }
});

test("changed words are marked, and split rows pair old with new", () => {
  const { lines } = parseDiff(diffOf("a.ts"))[0];
  const partners = partnersOf(lines);
  const marked = lines.flatMap((line) =>
    changedWords(line, partners.get(line)).map((range) => line.text.slice(...range)),
  );
  assert.deepEqual(marked, ["10", "20"]);
  const rows = splitRows(lines, partners)
    .slice(1)
    .map(([left, right]) => `${left?.old ?? ""}|${right?.new}`);
  assert.deepEqual(rows, ["1|1", "2|2", "3|3", "|4", "4|5", "5|6"]);
});
