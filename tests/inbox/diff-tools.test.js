// The parser against real `git` and `diff`: for random changes and flags, what is shown must rebuild the new files.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { chmodSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { test } from "node:test";
import { parseDiff } from "../../inbox/src/diff/parse.ts";
import { seeded } from "../support/random.js";

const ROUNDS = Number(process.env.DIFF_ROUNDS ?? 8);
const NAMES = ["a.txt", "b/a.txt", "w/x y.md", "src/é.rs", 'q"uote', "x and y", "a b/c", "tab\there", "src/deep/z"];
/** Content that looks like a diff's own syntax. */
const LINES = [
  ...[
    "one",
    "two",
    "  indented",
    "\ttab ",
    "",
    "",
    " ",
    "crlf\r",
    "lone\rreturn",
    "é\u2028x",
    "[-a-]{+b+}",
    "~",
    "```",
  ],
  ...["- ", "-", "--", "-- note", "++ note", "-- a/x", "--- a/x", "+++ b/x", "@@ -1 +1 @@", "diff --git a/x b/x"],
  ...[
    "\\ No newline at end of file",
    "Only in a: b",
    "2.47.3",
    "1c1",
    "< x",
    "*** End Patch",
    "x \x1b[31mred\x1b[0m y",
  ],
];
const MESSAGE = "Change café\n\n- a bullet\n+ another\n```\nrun\n```\ndiff is small\n@@ here\nOnly in tests: this\n";

function workspace(t) {
  const root = mkdtempSync(join(tmpdir(), "loopback-diff-"));
  t.after(() => rmSync(root, { recursive: true }));
  const env = { PATH: process.env.PATH, HOME: root, LC_ALL: "C", GIT_CONFIG_NOSYSTEM: "1" };
  const run = (command, ...args) => {
    const { status, stdout, stderr } = spawnSync(command, args, { cwd: root, env, encoding: "utf8" });
    assert.ok(status === 0 || status === 1, stderr);
    return stdout;
  };
  const git = (...args) => run("git", "-c", "user.name=T", "-c", "user.email=t@example.invalid", ...args);
  const write = (folder, tree) => {
    rmSync(join(root, folder), { recursive: true, force: true });
    mkdirSync(join(root, folder));
    for (const [name, text] of tree) {
      mkdirSync(dirname(join(root, folder, name)), { recursive: true });
      writeFileSync(join(root, folder, name), text);
    }
  };
  const commit = (message) => {
    git("add", "-A");
    git("commit", "--allow-empty", "-m", message);
  };
  return { root, run, git, write, commit };
}

const pick = (random, choices) => choices[random(choices.length)];
const someLines = (random, most) => Array.from({ length: random(most + 1) }, () => `${pick(random, LINES)}\n`);
const linesIn = (text) => text.match(/[^\n]*\n|[^\n]+/g) ?? [];

function edited(random, text) {
  const lines = linesIn(text);
  for (let edits = 1 + random(3); edits > 0; edits--) {
    lines.splice(random(lines.length + 1), random(3), ...someLines(random, 3));
  }
  return random(4) ? lines.join("") : `${lines.join("")}last`;
}

/** Edits, adds, deletes and moves files. */
function changed(random, before) {
  const after = new Map(before);
  for (const name of NAMES) {
    const [text, free] = [after.get(name), NAMES.find((each) => !after.has(each) && !before.has(each))];
    const action = random(6);
    if (action < 3) after.set(name, edited(random, text ?? someLines(random, 30).join("")));
    else if (action < 5) after.delete(name);
    if (action === 4 && free && text) after.set(free, random(2) ? text : edited(random, text));
  }
  return after;
}

/** Applies what is shown, by its numbers, and checks each old line on the way. */
function rebuilt(text, { lines }) {
  const [old, result] = [linesIn(text), []];
  let taken = 0;
  for (const [index, line] of lines.entries()) {
    if (line.kind === "remark") assert.equal(line.text, "No newline at end of file");
    if (line.kind === "hunk" || line.kind === "remark") continue;
    const written = `${line.text}${line.crlf ? "\r" : ""}${lines[index + 1]?.kind === "remark" ? "" : "\n"}`;
    while (taken < old.length && (line.old ? taken < line.old - 1 : result.length < line.new - 1)) {
      result.push(old[taken++]);
    }
    if (line.kind !== "add") assert.deepEqual([line.old, written], [taken + 1, old[taken++]]);
    if (line.kind !== "del") assert.equal(line.new, result.push(written));
  }
  return [...result, ...old.slice(taken)].join("");
}

function applied(before, files) {
  const after = new Map(before);
  for (const { change, from } of files) if (change === "renamed") after.delete(from);
  for (const file of files) {
    assert.ok(!file.raw, "It is drawn");
    const text = rebuilt(before.get(file.from ?? file.name) ?? "", file);
    if (file.change === "deleted") assert.deepEqual([text, after.delete(file.name)], ["", true]);
    else after.set(file.name, text);
  }
  return after;
}

function check(diff, label, assertions) {
  try {
    assertions(parseDiff(diff));
  } catch (error) {
    throw new Error(`${label}\n${JSON.stringify(diff).replaceAll("\\n", "\n")}`, { cause: error });
  }
}

const GIT_SETTINGS = ["diff.mnemonicPrefix", "diff.noprefix", "diff.suppressBlankEmpty", "core.quotePath=false", "x.y"];
const GIT_FLAGS = [
  ["-U0", "-U0", "-U1", "-U3", "-U9999", "--inter-hunk-context=5", "--function-context"],
  ["--no-renames", "-M", "-M20%", "-C", "--find-copies-harder", "--break-rewrites"],
  ["--color=always", "--no-color", "--no-color"],
  ["--patience", "--histogram", "--minimal", "--color-moved", "--ws-error-highlight=all"],
  ["--full-index", "--binary", "--text", "--no-prefix", "--src-prefix=before/", "--dst-prefix=x/after/"],
  ["-p", "--patch-with-stat", "--patch-with-raw", "--numstat", "--shortstat", "--summary", "--compact-summary"],
];
const GIT_COMMANDS = [
  ["diff", "--cached", "HEAD^"],
  ["diff", "HEAD^", "HEAD"],
  ["show"],
  ["show", "--oneline"],
  ["diff", "-R", "HEAD", "HEAD^"],
  ["show", "--format="],
  ["show", "--format=%h %s"],
  ["log", "-p", "-1", "--format=fuller"],
  ["log", "-p", "-1", "--format=raw"],
  ["log", "-p", "-1", "--graph"],
  ["format-patch", "--stdout", "-1"],
  ["format-patch", "--stdout", "-1", "--signature=Sent from a desk", "--base=HEAD^"],
];

test("what is shown of git's diffs, logs and mails rebuilds the new files", (t) => {
  const { git, write, commit } = workspace(t);
  const random = seeded(1);
  git("init");
  let before = new Map();
  commit("Start");
  for (let round = 0; round < ROUNDS; round++) {
    const after = changed(random, before);
    write("tree", after);
    commit(MESSAGE);
    for (const [command, ...args] of GIT_COMMANDS) {
      const flags = GIT_FLAGS.map((choices) => pick(random, choices));
      const call = ["-c", pick(random, GIT_SETTINGS), command, "--relative=tree", "-p", ...flags, ...args];
      check(git(...call), call.join(" "), (files) => {
        const changes = files.filter(({ message }) => !message);
        assert.deepEqual(applied(before, changes), after);
      });
    }
    before = after;
  }

  for (const call of [
    ["format-patch", "--stdout", "--cover-letter", `-${ROUNDS}`],
    ["log", "-p", "--reverse", "--stat", "--decorate", "--color=always"],
  ]) {
    check(git(...call, "--relative=tree"), call.join(" "), (files) => {
      const commits = [];
      for (const file of files) file.message ? commits.push([]) : commits.at(-1).push(file);
      assert.deepEqual(commits.reduce(applied, new Map()), before);
      const messages = files.filter(({ name }) => /^Commit \w{7}: .*Change café$/.test(name));
      assert.equal(messages.length, ROUNDS);
      for (const { lines } of messages) assert.ok(lines.some(({ text }) => text.endsWith("Only in tests: this")));
    });
  }
});

test("what is shown of unified, context and normal output of diff -r rebuilds the new files", (t) => {
  const { run, write } = workspace(t);
  const random = seeded(2);
  const filled = (tree) => new Map([...tree].filter(([, text]) => text !== ""));
  for (let round = 0; round < ROUNDS; round++) {
    const before = filled(changed(random, changed(random, new Map())));
    const after = filled(changed(random, before));
    write("old", before);
    write("new", after);
    for (const format of ["-u", "-U0", "-up", "-c", "-C0", "-C1", "--normal"]) {
      const call = [
        "-rN",
        format,
        pick(random, ["--color=always", "--minimal", "--text", "--suppress-blank-empty"]),
        "old",
        "new",
      ];
      check(run("diff", ...call), call.join(" "), (files) => assert.deepEqual(filled(applied(before, files)), after));
    }
  }
});

test("a merge's diff numbers its lines as the result and the first parent have them", (t) => {
  const { git, write, commit } = workspace(t);
  const random = seeded(3);
  git("init");
  const version = (text, ...parents) => {
    write("tree", [["n.txt", text]]);
    git("add", "-A");
    return git("commit-tree", git("write-tree").trim(), "-m", "Merge", ...parents.flatMap((id) => ["-p", id])).trim();
  };
  commit("Start");
  for (let round = 0; round < ROUNDS; round++) {
    const base = someLines(random, 30).join("");
    const [result, ...parents] = Array.from({ length: 3 + random(2) }, (_, n) => `${edited(random, base)}${n}\n`);
    const merge = version(result, ...parents.map((text) => version(text)));
    for (const flag of ["-c", "--cc"]) {
      check(git("show", flag, pick(random, ["-U1", "-U3", "--color=always"]), merge), flag, ([message, ...files]) => {
        assert.deepEqual([message.message, files.map(({ name }) => name)], [true, ["tree/n.txt"]]);
        for (const line of files[0].lines.filter(({ kind }) => kind !== "hunk")) {
          assert.equal(line.marks?.length, parents.length, line.text);
          const written = `${line.text}${line.crlf ? "\r" : ""}\n`;
          if (line.kind === "del") assert.match(line.marks, /-/);
          else assert.equal(written, linesIn(result)[line.new - 1]);
          if (line.old) assert.equal(written, linesIn(parents[0])[line.old - 1]);
        }
      });
    }
  }
});

test("a log with a graph of branches shows the same files as without it", (t) => {
  const { git, write, commit } = workspace(t);
  const random = seeded(4);
  git("init", "--initial-branch=trunk");
  commit("Start");
  for (const branch of ["one", "two", "three", "unmerged"]) {
    git("switch", "-c", branch, "trunk");
    write(branch, changed(random, new Map([["a.txt", "* 0123abc\n"]])));
    commit("Change\n\n* 0123abc is mended");
  }
  git("switch", "trunk");
  git("merge", "--no-ff", "one", "two", "three");
  const changes = (...flags) =>
    parseDiff(git("log", "-p", "--all", "--topo-order", ...flags)).filter(({ message }) => !message);
  assert.ok(changes().length > 4);
  for (const flag of ["--oneline", "--color=always", "--stat"])
    assert.deepEqual(changes("--graph", flag), changes(), flag);
});

test("lines that git prints in two hunks are shown once", (t) => {
  const { git, write, commit } = workspace(t);
  git("init");
  // The second hunk reaches back over its function's comment, where the first hunk's context ends.
  const before = "one\nfirst\n/ a\n/ b\n/ c\n/ d\nsecond\n 1\n 2\n 3\n 4\n 5\n 6\n";
  const after = before.replace("one\n", "").replace(" 6\n", " six\n");
  write("tree", [["f", before]]);
  commit("Start");
  write("tree", [["f", after]]);
  const diff = git("diff", "--function-context");
  assert.equal(diff.split("\n / b\n").length, 3, diff);
  check(diff, "--function-context", ([file]) => assert.equal(rebuilt(before, file), after));
});

const summary = (diff) => parseDiff(diff).map(({ name, change, remark }) => [name, change, remark]);

test("files with no lines to show each get an entry", (t) => {
  const { root, run, git, write, commit } = workspace(t);
  write("old", Object.entries({ "a.txt": "1\n", "gone.txt": "1\n", "x and y.bin": "\0a", "sub/same": "1\n" }));
  write("new", Object.entries({ "a.txt": "2\n", "sub/b: c": "1\n", "x and y.bin": "\0b", "sub/same": "1\n" }));
  assert.deepEqual(summary(run("diff", "-ru", "old", "new")), [
    ["a.txt", undefined, undefined],
    ["gone.txt", "deleted", "Only in old: gone.txt"],
    ["sub/b: c", "added", "Only in new/sub: b: c"],
    ["x and y.bin", "binary", "Binary files old/x and y.bin and new/x and y.bin differ"],
  ]);

  git("init");
  commit("Start");
  chmodSync(join(root, "old/x and y.bin"), 0o755);
  writeFileSync(join(root, "new/x and y.bin"), "\0c");
  writeFileSync(join(root, "run"), "", { mode: 0o755 });
  commit("Change");
  for (const flag of ["--binary", "--no-prefix"]) {
    const diff = git("diff", flag, "HEAD^");
    assert.deepEqual(summary(diff).toSpliced(1, 1), [
      ["new/x and y.bin", "binary", "Binary file. Its content is not shown."],
      ["run", "added", "An executable file. No lines to show."],
    ]);
    const { name, modes } = parseDiff(diff)[1];
    assert.deepEqual([name, modes], ["old/x and y.bin", ["100644", "100755"]]);
  }
});

test("a submodule is an entry of its own, with its commits or its files", (t) => {
  const { root, git, write, commit } = workspace(t);
  git("init");
  write("lib", []);
  git("-C", "lib", "init");
  for (const text of ["First", "Second"]) {
    for (const name of ["a.txt", "lib/in.txt", "z.txt"]) writeFileSync(join(root, name), `${text}\n`);
    git("-C", "lib", "add", "-A");
    git("-C", "lib", "commit", "-m", `${text} in lib`);
    commit(text);
  }
  const read = (form) =>
    parseDiff(git("diff", `--submodule=${form}`, "HEAD^")).map(({ name, lines }) => [name, lines.at(-1)?.text]);
  const [a, inner, z] = ["a.txt", "lib/in.txt", "z.txt"].map((name) => [name, "Second"]);
  assert.deepEqual(read("log"), [a, ["lib", "> Second in lib"], z]);
  assert.deepEqual(read("diff"), [a, ["lib", undefined], inner, z]);
});

test("a word diff is shown as written, with marks where it had only colours", (t) => {
  const { git, write, commit } = workspace(t);
  git("init");
  for (const word of ["old", "new"]) {
    write(
      "tree",
      Object.entries({ indented: `  the ${word} way\n`, listed: `- the ${word} way\n`, word: `${word}\n` }),
    );
    commit(word);
  }
  for (const flags of ["--word-diff", "--color-words", "--word-diff --color=always", "--word-diff=porcelain"]) {
    const files = parseDiff(git("diff", ...flags.split(" "), "HEAD^"));
    const change = flags.endsWith("porcelain") ? "-old\n+new" : "[-old-]{+new+}";
    const texts = files.map(({ raw, lines }) => raw && lines.map(({ text }) => text).join("\n"));
    assert.deepEqual(
      texts.map((text) => text?.includes(change)),
      [true, true, true],
      flags,
    );
  }
});
