import { setTimeout as sleep } from "node:timers/promises";
import type { Client, Pending } from "../client.ts";
import { memoryMiB, openFiles } from "../processes.ts";
import { figure, type Row } from "../report.ts";
import { QUESTION } from "../samples.ts";
import { LOOPBACK, serve, tenancy } from "../server.ts";
import { inParallel } from "../stats.ts";

const SPACES = 1000;
const IDLE_SECONDS_MAX = 45;

export async function spaces(): Promise<Row[]> {
  const { env, tokenFor } = await tenancy();
  await using server = await serve(LOOPBACK, env);
  const state = () => ({ mebibytes: memoryMiB(server.pid), files: openFiles(server.pid) });
  const warmer = await server.client(await tokenFor("first")).watch(2);
  await inParallel(200, 8, () => warmer.wholeAsk(QUESTION));
  const before = state();

  const clients: Client[] = [];
  const waiting: Pending[] = [];
  await inParallel(SPACES, 32, async (index) => {
    const client = await server.client(await tokenFor(`space-${index}`)).watch(2);
    clients.push(client);
    waiting.push(await client.ask(QUESTION));
  });
  let answered = 0;
  await inParallel(SPACES, 32, async (index) => {
    await waiting[index]?.answer();
    answered++;
  });
  const active = state();
  for (const client of clients) client.close();

  const returned = () => (active.mebibytes - state().mebibytes) / (active.mebibytes - before.mebibytes);
  let seconds = 0;
  for (; seconds < IDLE_SECONDS_MAX && returned() < 0.5; seconds++) await sleep(1000);
  const states = [before, active, state()];
  return [
    {
      measure: `${figure(SPACES)} spaces at once, each with an inbox and a waiting agent`,
      result: `${figure(answered)} answered`,
      target: "no errors",
      met: answered === SPACES,
    },
    {
      measure: `Memory before, with them, and ${seconds} s after they go idle`,
      result: `${states.map(({ mebibytes }) => figure(mebibytes)).join(", ")} MiB; ${states.map(({ files }) => files).join(", ")} open files`,
      target: "most is given back",
      met: returned() >= 0.5,
    },
  ];
}
