/** An ask and its reply. Each takes words of its own, so that no result can pass for another's. */
export type Sample = {
  tool: string;
  arguments(words: string): object;
  reply(words: string): object;
};

export const QUESTION: Sample = {
  tool: "ask_question",
  arguments: (question) => ({
    project: "bench",
    question,
    context: "The migration ran on staging and the **smoke tests** pass.",
    options: [{ label: "Yes", description: "Deploy now." }, { label: "No" }],
  }),
  reply: (text) => ({ outcome: "answered", selected: ["Yes"], text }),
};

// Short lines with quotes in them, as in real code: JSON has to escape both.
const diffLine = (line: number) =>
  `${"+- "[line % 3]}  const field${line} = read(row, "column_${line}") ?? fallback;\n`;
const diff = Array.from({ length: 4000 }, (_, line) => diffLine(line))
  .join("")
  .slice(0, 200_000);

export const LARGE_REVIEW: Sample = {
  tool: "request_review",
  arguments: (title) => ({ project: "bench", title, content: [{ type: "diff", filename: "rows.ts", diff }] }),
  reply: (note) => ({ outcome: "approved", note }),
};
