// Inside a list, the lexer turns the tabs that indent code into spaces. A Makefile copied from there would not run.
import type { Token, Tokens } from "marked";

const TAB_COLUMNS = 4;

const indentOf = (line: string) => /^[ \t]*/.exec(line)?.[0] ?? "";

/** The end of an indent that is so many columns wide. What comes before it belongs to the list. */
function lastColumns(indent: string, columns: number): string | undefined {
  const starts = [0];
  for (const space of indent) {
    const column = starts.at(-1) ?? 0;
    starts.push(column + (space === "\t" ? TAB_COLUMNS - (column % TAB_COLUMNS) : 1));
  }
  const from = starts.indexOf((starts.at(-1) ?? 0) - columns);
  return from < 0 ? undefined : indent.slice(from);
}

function codeIn(token: Token): Tokens.Code[] {
  if (token.type === "code") return [token as Tokens.Code];
  return token.type === "list" ? (token as Tokens.List).items.flatMap(({ tokens }) => tokens.flatMap(codeIn)) : [];
}

export function restoreTabs(list: Tokens.List): void {
  if (!list.raw.includes("\t")) return;
  const written = list.raw.split("\n");
  const contents = written.map((line) => line.trimStart());
  let next = 0;
  function restored(line: string): string {
    const content = line.trimStart();
    const at = content ? contents.indexOf(content, next) : -1;
    if (at < 0) return line;
    next = at + 1;
    const indent = indentOf(line);
    return (lastColumns(indentOf(written[at] ?? ""), indent.length) ?? indent) + line.slice(indent.length);
  }
  for (const code of codeIn(list)) code.text = code.text.split("\n").map(restored).join("\n");
}
