// Hands diagrams to the worker one at a time, and ends it if one takes too long.

export interface DiagramJob {
  code: string;
  dark: boolean;
  /** The room there is, in pixels. A layout tries to fit it. */
  width: number;
}

export interface Drawing {
  svg: string;
  width: number;
  height: number;
  /** What could not be drawn as it was written. */
  remark?: string;
}

export type DiagramResult = Drawing | { problem: string };

const CODE_CHARS_MAX = 20_000;
/** The first job includes fetching Mermaid. */
const GIVE_UP_MS = 20_000;

let worker: Worker | undefined;
let queue: Promise<unknown> = Promise.resolve();

/** A job that is no longer `wanted` when its turn comes is skipped. */
export function drawDiagram(job: DiagramJob, wanted: AbortSignal): Promise<DiagramResult> {
  if (job.code.length > CODE_CHARS_MAX) return Promise.resolve({ problem: "It is too long." });
  const result = queue.then(() => (wanted.aborted ? { problem: "It is no longer shown." } : run(job)));
  queue = result;
  return result;
}

function run(job: DiagramJob): Promise<DiagramResult> {
  worker ??= new Worker(new URL("./mermaid.worker.ts", import.meta.url), { type: "module" });
  const running = worker;
  return new Promise((resolve) => {
    const finish = (result: DiagramResult) => {
      clearTimeout(timer);
      resolve(result);
    };
    const giveUp = (problem: string) => {
      running.terminate();
      worker = undefined;
      finish({ problem });
    };
    const timer = setTimeout(() => giveUp("It took too long."), GIVE_UP_MS);
    running.onerror = () => giveUp("What draws it did not load.");
    running.onmessage = ({ data }) => finish(data);
    running.postMessage(job);
  });
}
