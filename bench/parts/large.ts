// A space with a long history, against a small one on the same server.
import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import type { Client } from "../client.ts";
import { probedBundle, takeCounts } from "../probed.ts";
import { compared, figure, type Row } from "../report.ts";
import { QUESTION } from "../samples.ts";
import { serve, tenancy } from "../server.ts";
import { interleaved, summarise, timed } from "../stats.ts";

const LARGE = { closed: 100_000, open: 10_000 };
const SMALL = { closed: 100, open: 10 };
const IMPORT_BATCH = 2000;
const STEPS = ["open", "reply", "first history page", "resume"] as const;

type Cost = { ms: number; rowsRead: number };

/** Imports copies of a real ask, as it was exported open and as it was exported closed. */
async function fill(client: Client, { closed, open }: typeof LARGE) {
  const exported = async () => JSON.parse((await client.get("/export")).trim().split("\n").at(-1) ?? "").ask;
  const pending = await client.ask(QUESTION);
  const openAsk = await exported();
  await pending.answer();
  const closedAsk = await exported();

  const total = closed + open;
  const earliest = Date.now() - (total + 1) * 1000;
  const line = (index: number) => {
    const at = new Date(earliest + index * 1000).toISOString();
    const model = index % (total / open) === 0 ? openAsk : { ...closedAsk, closedAt: at };
    const prompt = { ...model.prompt, question: `Ship build ${index}?` };
    return JSON.stringify({ type: "ask", ask: { ...model, id: randomUUID(), prompt, createdAt: at, updatedAt: at } });
  };
  for (let from = 0; from < total; from += IMPORT_BATCH) {
    const lines = Array.from({ length: Math.min(IMPORT_BATCH, total - from) }, (_, index) => line(from + index));
    assert.equal(JSON.parse(await client.post("/import", lines.join("\n"))).imported, lines.length);
  }
}

async function round(client: Client): Promise<Record<(typeof STEPS)[number], Cost>> {
  const costOf = async (ms: number) => {
    // A delivery is confirmed just after its response has ended.
    await sleep(6);
    return { ms, rowsRead: (await takeCounts(client)).rowsRead };
  };
  const since = client.cursor;
  const { id, askMs, answer } = await client.ask(QUESTION);
  const open = await costOf(askMs);
  const reply = await costOf(await answer());
  let [page, replayed] = ["", [] as string[]];
  const history = await costOf(await timed(async () => (page = await client.get("/asks"))));
  assert.equal(JSON.parse(page).items[0].id, id);
  const resume = await costOf(await timed(async () => (replayed = await client.resume(since))));
  assert.equal(replayed.at(-1), id);
  return { open, reply, "first history page": history, resume };
}

export async function large(): Promise<Row[]> {
  const { env, tokenFor } = await tenancy();
  await using server = await serve(probedBundle(), env);
  const inboxOf = async (space: string) => server.client(await tokenFor(space)).watch(2);
  for (const [space, size] of Object.entries({ large: LARGE, small: SMALL })) {
    const filler = await inboxOf(space);
    await fill(filler, size);
    filler.close();
  }
  const spaces = { large: await inboxOf("large"), small: await inboxOf("small") };
  await interleaved(spaces, 1, (client) => client.wholeAsk(QUESTION));
  await interleaved(spaces, 20, round);
  const samplesOf = await interleaved(spaces, 120, round);

  const costs = (space: string, step: (typeof STEPS)[number], cost: keyof Cost) =>
    samplesOf(space).map((sample) => sample[step][cost]);
  const rowsRead = (space: string) => STEPS.map((step) => summarise(costs(space, step, "rowsRead")).median);
  const [many, few] = [rowsRead("large"), rowsRead("small")];
  return [
    ...STEPS.map((step) =>
      compared({
        measure: `With ${figure(LARGE.closed + LARGE.open)} asks: ${step}`,
        unit: "ms",
        limit: 1.2,
        ours: costs("large", step, "ms"),
        yardstick: costs("small", step, "ms"),
      }),
    ),
    {
      measure: "Rows read by those four",
      result: many.join(", "),
      yardstick: few.join(", "),
      target: "no more",
      met: many.every((rows, step) => rows <= (few[step] ?? 0)),
    },
  ];
}
