// What waiting agents cost the server.
import { setTimeout as sleep } from "node:timers/promises";
import type { Pending } from "../client.ts";
import { probedBundle, takeCounts } from "../probed.ts";
import { memoryMiB } from "../processes.ts";
import { compared, figure, type Row } from "../report.ts";
import { QUESTION } from "../samples.ts";
import { FLOOR, serve } from "../server.ts";
import { inParallel, timed } from "../stats.ts";

const AGENTS = 8000;
/** workerd puts an object to sleep after ten idle seconds. */
export const HIBERNATION_MS = 12_000;

async function withWaitingAgents(side: "Bridge" | "Direct" | "floor") {
  await using server = await serve(side === "floor" ? FLOOR : probedBundle());
  const [client, waiting] = [await server.client().watch(), [] as Pending[]];
  const counts = () => (side === "floor" ? undefined : takeCounts(client));
  await inParallel(200, 32, () => client.wholeAsk(QUESTION));
  const idleMiB = memoryMiB(server.pid);
  await inParallel(AGENTS, 32, async () => {
    const agent = side === "Bridge" ? await client.standIn() : undefined;
    waiting.push(await client.ask(QUESTION, agent?.call));
  });
  await counts();
  const restAndCount = () => sleep(HIBERNATION_MS).then(counts);
  const rested = await restAndCount();
  const eachKiB = ((memoryMiB(server.pid) - idleMiB) * 1024) / AGENTS;
  // The Space's look at its agents' pings comes every four minutes, so it cannot fall in both.
  const asleep = rested?.spaceRequests ? await restAndCount() : rested;
  if (!asleep) return { eachKiB, rows: [] };

  // Each answer is checked, so this ends only if all have their own.
  const ms = await timed(() => inParallel(AGENTS, 32, async (index) => waiting[index]?.answer()));
  const [wakes, events] = [(await counts())?.wakes ?? 0, asleep.spaceRequests + asleep.spaceMessages];
  const row = {
    measure: `${side}: the Space hibernates under them`,
    result: `${events} events while they waited; rebuilt ${wakes}× to answer all in ${figure(ms / 1000)} s`,
    target: "yes",
    met: events === 0 && wakes > 0,
  };
  return { eachKiB, rows: [row] };
}

export async function waiting(): Promise<Row[]> {
  const [yardstick, table] = [[(await withWaitingAgents("floor")).eachKiB], [] as Row[]];
  for (const [side, limit] of [
    ["Bridge", 0.6],
    ["Direct", 1.2],
  ] as const) {
    const { eachKiB, rows } = await withWaitingAgents(side);
    const measure = `${side}: server memory for each of ${figure(AGENTS)} waiting agents`;
    table.push(compared({ measure, unit: "KiB", limit, ours: [eachKiB], yardstick }), ...rows);
  }
  return table;
}
