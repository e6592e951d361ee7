/** A run of characters and the class that colours it. */
export type Token = [length: number, scope: string];

export interface HighlightJob {
  code: string;
  language: string;
}

const GIVE_UP_MS = 10_000;

let worker: Worker | undefined;
let queue = Promise.resolve<Token[][]>([]);

/** The tokens of each line. There are none if the language is unknown or highlighting fails. */
export function highlight(code: string, language: string | undefined): Promise<Token[][]> {
  if (!language?.trim()) return Promise.resolve([]);
  queue = queue.then(() => run({ code, language: language.trim().toLowerCase() }));
  return queue;
}

function run(job: HighlightJob): Promise<Token[][]> {
  worker ??= new Worker(new URL("./highlight.worker.ts", import.meta.url));
  const running = worker;
  return new Promise((resolve) => {
    const finish = (lines: Token[][]) => {
      clearTimeout(timer);
      resolve(lines);
    };
    const giveUp = () => {
      running.terminate();
      worker = undefined;
      finish([]);
    };
    const timer = setTimeout(giveUp, GIVE_UP_MS);
    running.onerror = giveUp;
    running.onmessage = ({ data }) => finish(data);
    running.postMessage(job);
  });
}

/** The highlighter knows languages by their usual extensions too. */
export const languageOf = (filename: string | undefined): string | undefined => filename?.split(/[./]/).at(-1);
