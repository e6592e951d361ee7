// Terminal colours. Only escapes where git and GNU diff put them are removed: others are the file's own content.

const ESCAPE = "\x1b";
export const COLOUR = `${ESCAPE}\\[[\\d;]*m`;
const GIT_RESET = `${ESCAPE}[m`;

const COLOURED_HEADER = new RegExp(`^${COLOUR}(@@|diff |\\*\\*\\* |commit |\\d+(,\\d+)?[acd]\\d)`);
const EVERY_COLOUR = new RegExp(COLOUR, "g");
const OPENING = new RegExp(`^${COLOUR}`);
const AFTER_INDENT = new RegExp(`^([ \\t]*)${COLOUR}`);
const GNU_CLOSING = new RegExp(`${ESCAPE}\\[0m$`);
const STAT_LINE = new RegExp(`^ [^|]+\\| +(\\d+|Bin) ${COLOUR}`);
const CHANGED_WORDS = new RegExp(`${ESCAPE}\\[3([12])m([^${ESCAPE}]*)${ESCAPE}\\[m`, "g");

export const isColoured = (lines: string[]): boolean => lines.some((line) => COLOURED_HEADER.test(line));

export const withoutEscapes = (line: string): string => line.replace(EVERY_COLOUR, "");

export function withoutColour(line: string): string {
  if (!line.includes(ESCAPE)) return line;
  const bare = withoutEscapes(line);
  if (!/^[-+ <>!]/.test(bare) || STAT_LINE.test(line)) return bare;
  const [first = "", ...others] = line.split(GIT_RESET);
  if (others.length === 0) return OPENING.test(line) ? line.replace(OPENING, "").replace(GNU_CLOSING, "") : line;
  return first.replace(OPENING, "") + others.map((piece) => piece.replace(AFTER_INDENT, "$1")).join("");
}

/** `--color-words` marks changes by colour alone. This writes them as `--word-diff` does. */
export function withWordMarks(line: string): string {
  const marked = line.replace(CHANGED_WORDS, (_, colour: string, words: string) => {
    if (/^(\[-|\{\+)/.test(words)) return words;
    return colour === "1" ? `[-${words}-]` : `{+${words}+}`;
  });
  return withoutEscapes(marked);
}

/** Whether red or green starts anywhere but at a sign. */
export function hasColouredWords(line: string): boolean {
  const [first] = line.matchAll(CHANGED_WORDS);
  return first !== undefined && (first.index > 0 || !/^ *[-+]/.test(first[2] ?? ""));
}
