import assert from "node:assert/strict";
import { existsSync, globSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { fileURLToPath, pathToFileURL } from "node:url";
import { marked } from "marked";

const ROOT = join(import.meta.dirname, "../..");
const PAGES = globSync(["*.md", "docs/**/*.md", "examples/*/*.md"], { cwd: ROOT });

function tokensOf(file, ...types) {
  const found = [];
  marked.walkTokens(marked.lexer(readFileSync(file, "utf8")), (token) => {
    if (types.includes(token.type)) found.push(token);
  });
  return found;
}

/** The anchors that GitHub gives a page's headings. */
function anchorsOf(file) {
  const words = ({ text }) => text.toLowerCase().replace(/[^\p{L}\p{N} _-]/gu, "");
  return tokensOf(file, "heading").map((heading) => `#${words(heading).replaceAll(" ", "-")}`);
}

const links = PAGES.flatMap((page) =>
  tokensOf(join(ROOT, page), "link", "image")
    .map(({ href }) => ({ page, href, url: new URL(href, pathToFileURL(join(ROOT, page))) }))
    .filter(({ url }) => url.protocol === "file:"),
);

test("every relative link and anchor in the docs resolves", () => {
  const resolves = ({ url }) => existsSync(url) && (!url.hash || anchorsOf(url).includes(decodeURI(url.hash)));
  assert.deepEqual(
    links.filter((link) => !resolves(link)).map(({ page, href }) => `${page}: ${href}`),
    [],
  );
});

test("the README links to every page in docs", () => {
  const listed = links.filter(({ page }) => page === "README.md").map(({ url }) => fileURLToPath(url));
  assert.ok(listed.length > 0);
  assert.deepEqual(
    PAGES.filter((page) => page.startsWith("docs/") && !listed.includes(join(ROOT, page))),
    [],
  );
});
