// Markdown is formatted where that is plainly meant, and is otherwise shown as written.
import assert from "node:assert/strict";
import { test } from "node:test";
import { blockParts } from "../../inbox/src/content/markdown-blocks.ts";
import { plainLine } from "../../inbox/src/content/markdown-inline.ts";
import { lex, passagesOf } from "../../inbox/src/content/markdown-lexer.ts";
import { textOf } from "../../inbox/src/content/markdown-parts.ts";
import { seeded } from "../support/random.js";

/** Parts in short, such as `p{a em{b}}`. */
function outline(part) {
  if (typeof part === "string") return part;
  if (part.class === "mark") return textOf(part.children);
  if (part.kind === "fence") return `fence{${part.info}|${part.code}}`;
  return `${part.tag ?? part.kind}${part.marker ?? ""}{${part.children.map(outline).join("")}}`;
}
const drawn = (markdown) => blockParts(lex(markdown)).map(outline).join("");

const AS_WRITTEN = String.raw`Remove src/__init__.py and build/*/*.log in C:\app\.cache? Is 2*3*4 ok?
Call __init__ and __main__, then obj.__dict__ or _private_name_.
Match **/*.ts, src/**/test/**, **/node_modules/** and dist/**.
Delete *.log and *.tmp, foo* and bar*, '*test*' or *test.* and .*
a*b + c*d, a * b * c, 2**3**4, (a+b)**2 + (c)**2 and f(*args, **kwargs)
COUNT(*) or SUM(*), char **argv and int *a, *b; /* note */ and 0 */5 * * *
snake_case_name, MAX_SIZE_, _ and ____
\\server\share\_build\*.dll and C:\Users\#1\[x]\(y)\
^\d+\.\d+\*\$ or \[a-z\]\+ and a\_b
It takes ~5 min (~300 s) and costs 10~20 or 30~40, ~/a to ~/b, ~5ms/~10ms, a~~b~~c
Vec<String>, <T>, <b>bold</b>, Box<std::string> and <!-- a comment -->
&amp; &lt; &#42; &copy; a&b and ?a=1&copy=2
handlers[i](event), a[0][1], [local](./docs/a.md) and [x](javascript:run())
>= 5
>>> print(1)
> 5 GB goes
> $20 a month
# of rows: 5
* * * * * /bin/job
* * * * *
* 5 * * 1
two  spaces`
  .split("\n")
  .concat("it`s not, and that`s not");

test("paths, globs, sums, patterns and markup are shown as written", () => {
  for (const line of AS_WRITTEN) {
    assert.equal(drawn(line), `p{${line}}`);
    assert.equal(drawn(`**Mind:** ${line}\nnext`), `p{strong{Mind:} ${line}br{}next}`);
    assert.equal(plainLine(line), line);
  }
});

const FORMATTED = {
  "**c**, ***d***, __two words__ and ~~gone~~.": "strong{c}, strong{em{d}}, strong{two words} and del{gone}.",
  "*A sentence.* _(an aside)_ *Note well:* x": "em{A sentence.} em{(an aside)} em{Note well:} x",
  "*A whole line*": "em{A whole line}",
  "**Remove *.log** and **src/__init__.py**": "strong{Remove *.log} and strong{src/__init__.py}",
  "**`code`**, **--force**, **.env**, **/api/x**": "strong{code{code}}, strong{--force}, strong{.env}, strong{/api/x}",
  "**bold *and more*** or *more **and bold***": "strong{bold *em{and more}*} or *em{more strong{and bold}}*",
  '**yes**/**no**, "**this**", non-**zero**-ish': 'strong{yes}/strong{no}, "strong{this}", non-strong{zero}-ish',
  "**_both_** _**ways**_ _also **this**_": "strong{_em{both}_} _em{strong{ways}}_ _em{also strong{this}}_",
  "这是**重点**内容，*好*。": "这是strong{重点}内容，*em{好}*。",
  "[**docs**](https://a.test/b)": "link{strong{docs}}span{ (https://a.test/b)}",
  "[https://a.test](https://b.test)": "link{https://a.test}span{ (https://b.test)}",
  "[https://a.test](https://a.test) https://a.test/__x__/y": "link{https://a.test} link{https://a.test/__x__/y}",
  "[![chart](chart.png)](https://a.test)": "image{![chart](chart.png)} link{(https://a.test)}",
  "![chart](chart.png)": "image{![chart](chart.png)}",
};

test("emphasis around words is drawn, and a link shows where it leads", () => {
  for (const [markdown, expected] of Object.entries(FORMATTED)) assert.equal(drawn(markdown), `p{${expected}}`);
  assert.equal(plainLine("## Drop **all** of `a*b`?"), "Drop all of a*b?");
  assert.equal(plainLine("Wipe **~~prod~~** staging?"), "Wipe ~~prod~~ staging?");
});

test("italics that could be a pattern, a name or a pointer keep their marks", () => {
  for (const line of ["rm *test* now", "*test*", "x = *p + q*", "int *a, b* c", "Define _missing_ or _a and b_ too"]) {
    assert.equal(plainLine(line), line);
    assert.match(drawn(line), /[*_]em\{/);
  }
});

const BLOCKS = {
  "1. a\n1. b\n7. c\n\n007) d": "ol{li1.{a}li1.{b}li7.{c}}ol{li007){d}}",
  "- old\n+ new": "ul{li-{old}}ul{li+{new}}",
  "- [x] done\n- **plain**": "ul{li{☑ done}li{strong{plain}}}",
  "[a][1]\n\n[1]: https://a.test\n[TODO]: delete": "p{link{[a][1]}}p{[1]: https://a.test}p{[TODO]: delete}",
  "a|b\n-|-\n`ls | rm`|RISK\n`a \\| b`|c\n| x || rm | MORE |":
    "table{thead{tr{th{a}th{b}}}tbody{tr{td{code{ls | rm}}td{RISK}}tr{td{code{a | b}}td{c}}tr{td{| x || rm | MORE |}}}}",
  "if x:\n    y()\n\tz": "p{if x:br{}    y()br{}\tz}",
  "- if x:\n      y()\n    z": "ul{li{if x:br{}    y()br{}  z}}",
  "Run `cd a\nrm b`": "p{Run code{cd a\nrm b}}",
  "- ```make\n  a:\n  \tcc\n      b\n  ```": "ul{li{fence{make|a:\n\tcc\n    b}}}",
  "1. a\n\t- b\n\t  ```\n\t  \t\tc\n\t  ```": "ol{li1.{aul{li{bfence{|\t\tc}}}}}",
  "-": "p{-}",
  "> 1. first": "blockquote{ol{li1.{first}}}",
  "* * *": "hr{}",
  "---\ntitle: A *b*\ntags:\n  - db\n---\n# Plan": "dl{dt{title}dd{A *b*}dt{tags}dd{  - db}}h1{Plan}",
  "---\nText\n\n---": "hr{}p{Text}hr{}",
  "```sh as root\nls\n```": "fence{sh as root|ls}",
  "# Press #\n5\n-": "h1{Press #}p{5\n-}",
  "> quoted": "blockquote{p{quoted}}",
};

test("blocks keep their numbers, signs, definitions, cells and metadata", () => {
  for (const [markdown, expected] of Object.entries(BLOCKS)) assert.equal(drawn(markdown), expected);
});

const LINE_STARTS = [
  ...["", "", "", "  ", "    ", "\t", "> ", ">", "- ", "+ ", "* ", "3. ", "1) ", "- [ ] ", "# ", "| ", "```", "~~~"],
  ...["\n", "---\n", "===\n", "|-|-|\n", "-|-\n", "[ref]: ", "<div>", "<!--"],
];
const MARKS = [
  ...' * ** *** _ __ ~ ~~ ` `` \\ | [ ] ( ) ]( ![ < > --> & ; # : " / . [ref] https://a.test/'.split(" "),
  ...[" ", " ", " ", " ", ": ", " | "],
];

/** Jumbled Markdown in which each word is unique, and names its line. */
function jumble(random) {
  const pick = (choices) => choices[random(choices.length)];
  const some = (most, make) => Array.from({ length: random(most + 1) }, make).join("");
  const skeleton = some(
    8,
    () => `${some(2, () => pick(LINE_STARTS))}${some(8, () => (random(3) ? pick(MARKS) : "W"))}\n`,
  );
  let words = 0;
  const lines = skeleton.split("\n").map((line, index) => line.replaceAll("W", () => `w${words++}on${index + 1}x`));
  return lines.join(random(5) ? "\n" : "\r\n");
}
const wordsIn = (text) => text.match(/w\d+on\d+x/g) ?? [];

test("in any jumble of marks, every word is shown in order, in the passage that has its line", () => {
  const random = seeded(1);
  for (let round = 0; round < Number(process.env.MARKDOWN_ROUNDS ?? 5_000); round++) {
    const markdown = jumble(random);
    const shown = passagesOf(markdown).flatMap(({ tokens, line, endLine }) => {
      const words = wordsIn(textOf(blockParts(tokens)));
      for (const word of words) {
        const written = Number(/on(\d+)/.exec(word)[1]);
        assert.ok(line <= written && written <= endLine, `${word} at ${line} in ${JSON.stringify(markdown)}`);
      }
      return words;
    });
    assert.deepEqual(shown, wordsIn(markdown), JSON.stringify(markdown));
  }
});

test("in a sentence, only the marks of emphasis that is drawn are left out", () => {
  const marks = [..."* ** *** _ __ ~ ~~ \\ / . ( ) < > &amp; a b 2 é 字".split(" "), " ", " ", " "];
  const restored = (part, index, siblings) => {
    if (typeof part === "string") return part.replace(/[*_]/g, "*");
    const isMarked =
      part.tag === "em" && siblings[index - 1]?.class === "mark" && siblings[index + 1]?.class === "mark";
    const mark = isMarked ? "" : { em: "*", strong: "**", del: "~~", p: "", span: "" }[part.tag];
    return mark + part.children.map(restored).join("") + mark;
  };
  const random = seeded(2);
  for (let round = 0; round < 5_000; round++) {
    const line = `So ${Array.from({ length: random(16) }, () => marks[random(marks.length)]).join("")} end`;
    assert.equal(blockParts(lex(line)).map(restored).join(""), restored(line));
  }
});
