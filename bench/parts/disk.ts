// A bridge's memory while it shows changes from the disk, and checks them after the approval.
import assert from "node:assert/strict";
import { join } from "node:path";
import { APPROVED, newMachine, ok, repositoryAt, startServer } from "../../tests/support/index.js";
import { peakMemoryMiB } from "../processes.ts";
import { figure, type Row } from "../report.ts";

const LINE_BYTES = 50;
const REVIEWS = [
  { files: 1, bytes: 1000 },
  { files: 1, bytes: 45_000_000 },
  { files: 2000, bytes: 20_000_000 },
];

/** One line in 40 holds `edit`. */
function contents({ files, bytes }: (typeof REVIEWS)[number], edit: string) {
  const line = (file: number, at: number) => `${file} ${at} ${at % 40 ? "" : edit}`.padEnd(LINE_BYTES - 1, ".");
  const text = (file: number) => Array.from({ length: bytes / files / LINE_BYTES }, (_, at) => `${line(file, at)}\n`);
  return Object.fromEntries(Array.from({ length: files }, (_, file) => [`src/${file}.txt`, text(file).join("")]));
}

export async function disk(): Promise<Row[]> {
  await using cleanUp = new AsyncDisposableStack();
  const server = cleanUp.adopt(await startServer(), (started) => started.dispose());
  const machine = await newMachine({ after: (step: () => Promise<void>) => cleanUp.defer(step) }, server);
  const rows: Row[] = [];
  for (const review of REVIEWS) {
    const folder = `review-${rows.length}`;
    repositoryAt(join(machine.root, folder), contents(review, "old")).write(contents(review, "new"));
    const bridge = await machine.startBridge({ folder });
    const input = { title: folder, content: [{ type: "changes" }], waitSeconds: 0 };
    const { askId } = await bridge.call("request_review", input);
    ok(await server.api.post(`/asks/${askId}/reply`, APPROVED));
    assert.equal((await bridge.call("wait_for_reply", { askIds: [askId] })).filesChanged, false);
    rows.push({
      measure: `A bridge's peak memory, for ${figure(review.bytes / 1e6)} MB in ${figure(review.files)} changed file${review.files > 1 ? "s" : ""}`,
      result: `${figure(peakMemoryMiB(bridge.child.pid ?? 0))} MiB`,
    });
  }
  return rows;
}
