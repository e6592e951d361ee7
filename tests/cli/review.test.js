import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { test } from "node:test";
import { watchedServer } from "../reviews/support.js";
import { APPROVED, filesShown, png, reply, repositoryAt, unique, until } from "../support/index.js";
import { newUser } from "./support.js";

const server = watchedServer();

/** A user in a repository, where `a.txt` has changed. `review` runs the command until it waits. */
function newShop(t) {
  const user = newUser(t);
  const shop = repositoryAt(join(user.home, "shop"), { "a.txt": "one\ntwo\n", "docs/b.md": "# B\n" });
  shop.write({ "a.txt": "one\n2\n" });
  const options = { cwd: shop.folder, env: { LOOPBACK_URL: server.url, LOOPBACK_TOKEN: server.token } };
  return {
    ...shop,
    user,
    options,
    async review(flags = [], input = "") {
      const running = user.begin(["review", ...flags], { ...options, input });
      const [, id] = await until(() => {
        assert.equal(running.child.exitCode, null, running.stderr);
        return running.stderr.match(/waiting for a reply at \S+\/(\S+)\n/);
      });
      const { prompt } = (await server.api.get(`/asks/${id}`)).body;
      return {
        id,
        prompt,
        shown: (index = 0) => filesShown(server.api, id, prompt.content[index]),
        end: (body = APPROVED) => reply(server.api, id, body).then(() => running.done),
      };
    },
  };
}

test("with no input it reviews the working tree, and flags choose other changes", async (t) => {
  const shop = newShop(t);
  shop.write({ "docs/new.md": "New\n" });
  const [edit, added] = [{ "a.txt": ["one\ntwo\n", "one\n2\n"] }, { "docs/new.md": [undefined, "New\n"] }];
  const whole = await shop.review();
  assert.equal(whole.prompt.title, "Uncommitted changes");
  assert.deepEqual(await whole.shown(), { ...edit, ...added });
  const { code, stdout } = await whole.end();
  assert.deepEqual([code, stdout], [0, "approved\n"]);

  shop.commit();
  await shop.user.fails(["review"], /nothing in .*shop differs from HEAD/, shop.options);
  assert.deepEqual(await (await shop.review(["--base", "HEAD~1..HEAD", "--path", "docs"])).shown(), added);
  await shop.user.fails(["review", "docs"], /docs is a folder.*--path docs/, shop.options);
});

test("an empty pipe is not taken for the working tree", async (t) => {
  const { user, options } = newShop(t);
  const { code, stderr } = await user.launch("sh", ["-c", 'true | "$0" review', user.binary], options).done;
  assert.equal(code, 1);
  assert.match(stderr, /standard input is empty/);
});

test("an approval of changes that are no longer there does not let a script go on", async (t) => {
  const shop = newShop(t);
  const [changes, named] = [await shop.review(["--json"]), await shop.review(["a.txt"])];
  shop.write({ "a.txt": "unseen\n" });
  const [ofChanges, ofFile] = [await changes.end(), await named.end()];
  assert.deepEqual([ofChanges.code, JSON.parse(ofChanges.stdout).filesChanged], [10, true]);
  assert.deepEqual([ofFile.code, ofFile.stdout], [0, "approved\n"]);
  for (const { stderr } of [ofChanges, ofFile]) assert.match(stderr, /changed since the person saw them: a\.txt/);
});

test("files are named and shown, wherever they are", async (t) => {
  const shop = newShop(t);
  const long = "select 1;\n".repeat(40_000);
  shop.write({ "x.png": png(), "../long.sql": long, "wide.md": Buffer.from("\ufeff# Wide", "utf16le") });
  const review = await shop.review(["docs/b.md", "x.png", "../long.sql", "wide.md"]);
  assert.match(review.prompt.title, /^docs\/b\.md, x\.png, \.\.\/long\.sql/);
  assert.deepEqual(await review.shown(0), { "docs/b.md": [undefined, "# B\n"] });
  assert.deepEqual(await review.shown(1), { "x.png": [undefined, png()] });
  assert.deepEqual(await review.shown(2), { "../long.sql": [undefined, long] });
  assert.deepEqual(review.prompt.content[3], { type: "markdown", text: "# Wide" });
  const { stdout } = await review.end({ ...APPROVED, comments: [{ block: 0, line: 1, text: "Longer" }] });
  assert.equal(stdout, "approved\ndocs/b.md:1: Longer\n");
});

test("what git and diff write is a diff, piped or saved", async (t) => {
  const shop = newShop(t);
  shop.write({ "../old/a": "one\n", "../new/a": "two\n", "../new/only": "" });
  shop.commit("Mend it\n\n```sh\nmake");
  const diff = (...flags) => spawnSync("diff", [...flags, "../old", "../new"], { cwd: shop.folder }).stdout.toString();
  const patch = shop.git("format-patch", "--stdout", "-1");
  for (const text of [patch, shop.git("log", "-p", "-1"), diff("-r"), diff("-rc"), diff("-ru"), diff("-rq")]) {
    assert.deepEqual((await shop.review([], text)).prompt.content, [{ type: "diff", diff: text }]);
  }
  shop.write({ "fix.patch": patch });
  assert.deepEqual((await shop.review(["fix.patch"])).prompt.content, [{ type: "diff", diff: patch }]);
});

test("bytes that are not UTF-8 stay apart", async (t) => {
  const review = await newShop(t).review([], Buffer.from("@@ -1 +1 @@\n-caf\xe9\n+caf\xe8\n", "latin1"));
  assert.equal(review.prompt.content[0].diff, "@@ -1 +1 @@\n-caf\\xE9\n+caf\\xE8\n");
});

test("a comment is printed with its side, all that it is on, and what it suggests", async (t) => {
  const shop = newShop(t);
  const earlier = await shop.review();
  const review = await shop.review(["--revises", earlier.id]);
  const [removed, added] = [
    { block: 0, file: "a.txt", side: "old", line: 1, endLine: 2, quote: "one\ntwo" },
    { block: 0, file: "a.txt", side: "new", line: 2, quote: "2" },
  ];
  const comments = [
    { ...removed, text: "Keep these" },
    { ...added, spans: [removed, added], text: "Spell it", suggestion: "  two\nthree" },
    { ...added, text: "Or drop it", suggestion: "" },
    { ...added, side: "old", round: earlier.id, text: "This was better" },
  ];
  const { stdout } = await review.end({ outcome: "changes_requested", feedback: "Nearly", comments });
  assert.deepEqual(stdout.split("\n"), [
    "changes_requested",
    "Nearly",
    ...["a.txt:1-2 (old side): Keep these", "  > one", "  > two"],
    ...["a.txt:1-2 (old side): Spell it", "  > one", "  > two", "  and a.txt:2:", "  > 2"],
    ...["  suggestion: replace a.txt:2 with", "  +   two", "  + three"],
    ...["a.txt:2: Or drop it", "  > 2", "  suggestion: delete a.txt:2"],
    ...[`a.txt:2 (as it was in the earlier review ${earlier.id}): This was better`, "  > 2"],
    "",
  ]);
});

test("a server that is too old for files gets their text", async (t) => {
  const shop = newShop(t);
  shop.write({ "a.sql": "select 1", "x.png": png() });
  await server.order({ isOlder: true });
  t.after(() => server.order());
  assert.deepEqual((await shop.review(["--title", unique("Both"), "docs/b.md", "a.sql"])).prompt.content, [
    { type: "markdown", text: "# B\n" },
    { type: "code", code: "select 1", language: "sql", filename: "a.sql" },
  ]);
  await shop.user.fails(["review", "x.png"], /too old.*x\.png is not text/, shop.options);
  await shop.user.fails(["review"], /too old.*pipe `git diff`/, shop.options);
});
