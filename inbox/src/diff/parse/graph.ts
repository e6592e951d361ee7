// `git log --graph` draws history to the left of every line. The drawing is as wide as on its commit's first line.
import { COLOUR, withoutEscapes } from "./colour.ts";

const COMMIT = /^(([|\\/_ ]*)\*[-.|\\/_ ]* )(?:commit )?[0-9a-f]{7,64}\b/;
/** The line that parts two commits is drawn as wide as the second. */
const BETWEEN_COMMITS = /^\|[|\\/_ ]*$/;

const drawing = (width: number) => new RegExp(`^(?:(?:${COLOUR})*[-.*|\\\\/_ ]){${width}}`);

/** The lines are left alone unless every one has its drawing, and there is a diff behind it. */
export function withoutGraph(lines: string[]): string[] {
  const bare: string[] = [];
  let width = 0;
  let pattern: RegExp | undefined;
  for (const line of lines) {
    const [, drawn, beforeStar = ""] = COMMIT.exec(withoutEscapes(line)) ?? [];
    // A star further to the right is in a message or a file.
    if (drawn && beforeStar.length <= width) {
      width = drawn.length;
      pattern = drawing(width);
    }
    if (!pattern) return lines;
    const rest = line.replace(pattern, "");
    if (BETWEEN_COMMITS.test(withoutEscapes(rest))) bare.push("");
    else if (rest !== line || line.trim() === "") bare.push(rest);
    else return lines;
  }
  return bare.some((line) => withoutEscapes(line).startsWith("diff --")) ? bare : lines;
}
