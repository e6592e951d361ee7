// The bridge's and the server's memory while changes are shown from the disk, and checked after the approval.
import assert from "node:assert/strict";
import { join } from "node:path";
import { APPROVED, newMachine, ok, repositoryAt, startServer } from "../../tests/support/index.js";
import { peakMemoryMiB } from "../processes.ts";
import { compared, figure, type Row } from "../report.ts";

const LINE_BYTES = 50;
const SMALL = { files: 1, bytes: 1000 };
type Review = typeof SMALL;
const LARGE: Review[] = [
  { files: 1, bytes: 45_000_000 },
  { files: 2000, bytes: 20_000_000 },
];

/** One line in 40 holds `edit`. */
function contents({ files, bytes }: Review, edit: string) {
  const line = (file: number, at: number) => `${file} ${at} ${at % 40 ? "" : edit}`.padEnd(LINE_BYTES - 1, ".");
  const text = (file: number) => Array.from({ length: bytes / files / LINE_BYTES }, (_, at) => `${line(file, at)}\n`);
  return Object.fromEntries(Array.from({ length: files }, (_, file) => [`src/${file}.txt`, text(file).join("")]));
}

async function peaks(review: Review) {
  await using cleanUp = new AsyncDisposableStack();
  const server = cleanUp.adopt(await startServer(), (started) => started.dispose());
  const machine = await newMachine({ after: (step: () => Promise<void>) => cleanUp.defer(step) }, server);
  repositoryAt(join(machine.root, "shop"), contents(review, "old")).write(contents(review, "new"));
  const bridge = await machine.startBridge({ folder: "shop" });
  const input = { title: "The change", content: [{ type: "changes" }], waitSeconds: 0 };
  const { askId } = await bridge.call("request_review", input);
  ok(await server.api.post(`/asks/${askId}/reply`, APPROVED));
  assert.equal((await bridge.call("wait_for_reply", { askIds: [askId] })).filesChanged, false);
  return { bridge: peakMemoryMiB(bridge.child.pid ?? 0), server: peakMemoryMiB(server.processIds()[0] ?? 0) };
}

export async function disk(): Promise<Row[]> {
  const [small, rows] = [await peaks(SMALL), [] as Row[]];
  for (const review of LARGE) {
    const [large, files] = [await peaks(review), review.files > 1 ? `${figure(review.files)} files` : "one file"];
    for (const who of ["bridge", "server"] as const) {
      const measure = `The ${who}'s peak memory for a review of ${figure(review.bytes / 1e6)} MB in ${files}, against 1 KB`;
      rows.push(compared({ measure, unit: "MiB", limit: 1.2, ours: [large[who]], yardstick: [small[who]] }));
    }
  }
  return rows;
}
