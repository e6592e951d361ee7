// Diffs that no tool at hand writes: Codex's, Subversion's, Mercurial's, and those that models get wrong.
import assert from "node:assert/strict";
import { test } from "node:test";
import { parseDiff } from "../../inbox/src/diff/parse.ts";
import { seeded } from "../support/random.js";

const SIGNS = { add: "+", del: "-", context: " ", remark: "!" };
const drawn = ({ lines }) =>
  lines
    .filter(({ kind }) => kind in SIGNS)
    .map((line) => `${line.new ?? line.old ?? ""}${SIGNS[line.kind]}${line.text}`);
const read = (...lines) =>
  parseDiff(lines.join("\n")).map((file) => [
    [file.from, file.name, file.change, file.raw && "raw", file.message && "message"].filter(Boolean).join(" | "),
    ...drawn(file),
  ]);

test("a Codex patch is read file by file, and only a new file's lines have numbers", () => {
  const patch = [
    ...["*** Begin Patch", "*** Update File: a.py", "@@ def run():", " keep", "-one", "+two", "*** End of File"],
    ...["*** Add File: new.py", "+# a comment", "+x = 1", "*** Delete File: gone.py"],
    ...["*** Update File: b.py", "*** Move to: c.py", "--- old", "+++ new", "*** End Patch"],
  ];
  assert.deepEqual(read(...patch), [
    ["a.py", " keep", "-one", "+two", "!End of file"],
    ["new.py | added", "1+# a comment", "2+x = 1"],
    ["gone.py | deleted"],
    ["b.py | c.py | renamed", "--- old", "+++ new"],
  ]);
});

test("Subversion's and Mercurial's headers name the file", () => {
  const rule = "=".repeat(67);
  const subversion = [
    ...["Index: a b.c", rule, "--- a b.c\t(nonexistent)", "+++ a b.c\t(working copy)", "@@ -0,0 +1 @@", "+new", ""],
    ...["Property changes on: a b.c", "Added: svn:executable", "+*"],
    ...["Index: x.png", rule, "Cannot display: file marked as a binary type.", "svn:mime-type = image/png"],
  ];
  assert.deepEqual(read(...subversion), [
    ["a b.c | added", "1+new"],
    ["raw", "8 Property changes on: a b.c", "9 Added: svn:executable", "10 +*"],
    ["x.png | binary"],
  ]);
  const [command, date] = ["diff -r 0123456789ab -r ba9876543210", "\tSat Dec 26 19:39:37 2026 +0000"];
  const mercurial = [
    ...["# HG changeset patch", "Shout", "", `${command} a b.c`, `--- a/a b.c${date}`, `+++ b/a b.c${date}`],
    ...["@@ -1,1 +1,1 @@", "-a", "+A", `${command} x y.png`, "Binary file x y.png has changed"],
  ];
  assert.deepEqual(read(...mercurial), [
    ["Commit: Shout | message", "1 # HG changeset patch", "2 Shout"],
    ["a b.c", "1-a", "1+A"],
    ["x y.png | binary"],
  ]);
});

const NAMES = ["--- a/x", "+++ b/x"];

test("right counts end a hunk, and what follows is not taken for the file's lines", () => {
  assert.deepEqual(read(...NAMES, "@@ -1 +1 @@", "-a", "+b", "That is all."), [
    ["x", "1-a", "1+b"],
    ["raw", "6 That is all."],
  ]);
});

test("a hunk that is read forgivingly says so", () => {
  const remarkOn = (...hunk) => read(...NAMES, ...hunk)[0].at(-1);
  assert.match(remarkOn("@@ -1 +1 @@", "-a", "+b", "", "+c"), /more lines than its header/);
  assert.match(remarkOn("@@ -1,3 +1 @@", "-a", "+b", "+c"), /do not match/);
  assert.match(remarkOn("@@ -1,2 +1,2 @@", "}", "-a", "+b"), /no sign/);
  const [first, second] = read(
    ...NAMES,
    "@@ -1,2 +1,2 @@",
    "-a",
    "+b",
    "--- a/y",
    "+++ b/y",
    "@@ -1 +1 @@",
    "-c",
    "+d",
  );
  assert.match(first.at(-1), /cut off/);
  assert.deepEqual(second, ["y", "1-c", "1+d"]);
});

test("a list of commits above a diff is not taken for a graph", () => {
  const files = read("* 0123abc Mend it", "", ...NAMES, "@@ -1,2 +1,2 @@", "  kept", "- a", "+ b");
  assert.deepEqual(files.at(-1), ["x", "1  kept", "2- a", "2+ b"]);
});

test("a diff that a terminal padded with spaces, or that has CR line ends, is still drawn", () => {
  const lines = ["diff --git a/x b/x", "index 0123abc..4567def 100644", ...NAMES, "@@ -1 +1 @@", "-a", "+b"];
  assert.deepEqual(read(...lines.map((line) => `${line} `)), [["x", "1-a ", "1+b "]]);
  assert.deepEqual(read("*** Begin Patch\r*** Add File: x\r+a\r*** End Patch"), [["x | added", "1+a"]]);
});

test("two names that differ are both shown", () => {
  const hunk = ["@@ -1 +1 @@", "-a", "+b"];
  assert.equal(read("--- src/one/x", "+++ src/two/x", ...hunk)[0][0], "src/one/x | src/two/x");
  assert.equal(read("diff --git a/x b/y", "rename from x", "rename to y", "--- a/x", "+++ b/z", ...hunk)[0][0], "raw");
});

test("in any jumble of syntax, every other line is shown", () => {
  const syntax = [
    ...["diff --git a/x b/x", "diff --cc x", "diff -r o/x n/x", "Index: x", "=".repeat(67), ...NAMES, "*** o/x", ""],
    ...["@@ -1 +1 @@", "@@ -1,2 +1,2 @@", "@@", "@@@ -1 -1 +1 @@@", "1c1", "1a2", "---", "*".repeat(15), "*** 1 ****"],
    ...["--- 1 ----", "GIT binary patch", "Binary files a/x and b/x differ", "-- ", "2.47.3", "old mode 100644", "```"],
    ...["*** Begin Patch", "*** Add File: x", "*** Update File: x", "*** Delete File: x", "Submodule x 1234..5678:"],
    ...[`From ${"a".repeat(40)} Mon Sep 17`, "Subject: [PATCH] x", "Only in o: x"],
  ];
  const signs = ["", "+", "-", " ", "++", " -", "< ", "> ", "! ", "  > ", "\\ "];
  const random = seeded(1);
  for (let round = 0; round < 20_000; round++) {
    const lines = Array.from({ length: 1 + random(12) }, (_, index) =>
      random(5) < 2 ? `${signs[random(signs.length)]}my word${index};` : syntax[random(syntax.length)],
    );
    const diff = lines.join("\n");
    const shown = parseDiff(diff).flatMap(drawn).join("\n");
    for (const words of diff.match(/my word\d+;/g) ?? []) assert.ok(shown.includes(words), `${words} in\n${diff}`);
  }
});
