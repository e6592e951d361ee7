import { setTimeout as sleep } from "node:timers/promises";
import type { Pending } from "../client.ts";
import { probedBundle, takeCounts } from "../probed.ts";
import { memoryMiB } from "../processes.ts";
import { compared, figure, type Row } from "../report.ts";
import { QUESTION } from "../samples.ts";
import { FLOOR, type Server, serve } from "../server.ts";
import { inParallel, interleaved, timed } from "../stats.ts";

const AGENTS = 8000;
const BLOCKS = 8;
/** workerd puts an object to sleep after ten idle seconds. */
export const HIBERNATION_MS = 12_000;

async function warmed(server: Server) {
  const client = await server.client().watch();
  await inParallel(200, 32, () => client.wholeAsk(QUESTION));
  return { pid: server.pid, client, idleMiB: memoryMiB(server.pid), waiting: [] as Pending[] };
}

export async function waiting(): Promise<Row[]> {
  await using loopback = await serve(probedBundle());
  await using floor = await serve(FLOOR);
  const sides = { ours: await warmed(loopback), yardstick: await warmed(floor) };
  await interleaved(sides, BLOCKS, ({ client, waiting }) =>
    inParallel(AGENTS / BLOCKS, 32, async () => waiting.push(await client.ask(QUESTION))),
  );
  await takeCounts(sides.ours.client);
  await sleep(HIBERNATION_MS);

  const eachKiB = ({ pid, idleMiB }: typeof sides.ours) => [((memoryMiB(pid) - idleMiB) * 1024) / AGENTS];
  const memory = { ours: eachKiB(sides.ours), yardstick: eachKiB(sides.yardstick) };
  const asleep = await takeCounts(sides.ours.client);
  let woken = 0;
  const answerAll = ({ waiting }: typeof sides.ours) =>
    inParallel(AGENTS, 32, async (index) => {
      await waiting[index]?.answer();
      woken += Number(waiting === sides.ours.waiting);
    });
  // Each server has a core, and only Loopback's time is reported.
  const [ms] = await Promise.all([timed(() => answerAll(sides.ours)), answerAll(sides.yardstick)]);
  const { wakes } = await takeCounts(sides.ours.client);
  const disturbances = asleep.spaceRequests + asleep.spaceMessages;
  return [
    compared({ measure: `Memory for each of ${figure(AGENTS)} waiting agents`, unit: "KiB", limit: 1.2, ...memory }),
    {
      measure: "Of those, woken with their own reply",
      result: `${figure(woken)}, in ${figure(ms / 1000)} s`,
      target: "all",
      met: woken === AGENTS,
    },
    {
      measure: "The Space hibernates under them",
      result: `${disturbances} events while they waited; rebuilt ${wakes}× by the replies`,
      target: "yes",
      met: disturbances === 0 && wakes > 0,
    },
  ];
}
