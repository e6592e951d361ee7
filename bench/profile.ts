// node bench/profile.ts [question|review] prints where the Worker's CPU time goes, from workerd's inspector.
// Only a bundle from `make worker bundle WORKER_FLAGS=--profiling` has the names of its functions.
import { once } from "node:events";
import { createServer } from "node:net";
import { WebSocket } from "ws";
import { LARGE_REVIEW, QUESTION } from "./samples.ts";
import { LOOPBACK, serve } from "./server.ts";
import { inParallel } from "./stats.ts";

type Profile = { nodes: { id: number; callFrame: { functionName: string; url: string } }[]; samples: number[] };

const [sample, asks] = process.argv[2] === "review" ? [LARGE_REVIEW, 200] : [QUESTION, 1500];

const spare = createServer().listen(0, "127.0.0.1");
await once(spare, "listening");
const inspectorAddress = `127.0.0.1:${(spare.address() as { port: number }).port}`;
await once(spare.close(), "close");

await using server = await serve(LOOPBACK, { WORKERD_INSPECTOR_ADDR: inspectorAddress });
const client = await server.client().watch();
const work = () => inParallel(asks, 8, () => client.wholeAsk(sample));
await work();

const inspector = new WebSocket(`ws://${inspectorAddress}/worker`);
await once(inspector, "open");
async function command(method: string, params?: object): Promise<{ profile: Profile }> {
  inspector.send(JSON.stringify({ id: 1, method, params }));
  for (;;) {
    const message = JSON.parse(`${(await once(inspector, "message"))[0]}`);
    if (message.id === 1) return message.result;
  }
}
await command("Profiler.enable");
await command("Profiler.setSamplingInterval", { interval: 200 });
await command("Profiler.start");
await work();
const { profile } = await command("Profiler.stop");
inspector.close();

const frames = new Map(profile.nodes.map(({ id, callFrame }) => [id, callFrame]));
const sampled = profile.samples.flatMap((id) => frames.get(id) ?? []);
function printShares(title: string, groups: Map<string, unknown[]>) {
  console.log(`\n${title}`);
  for (const [name, { length }] of [...groups].sort(([, a], [, b]) => b.length - a.length).slice(0, 30)) {
    console.log(`${((100 * length) / sampled.length).toFixed(1).padStart(5)}%  ${name.slice(0, 110)}`);
  }
}
const place = (url: string) => (url === "" ? "the runtime" : url.includes("wasm") ? "Wasm" : "JavaScript glue");
printShares(
  "By place",
  Map.groupBy(sampled, ({ url }) => place(url)),
);
printShares(
  "By function, not counting what it calls",
  Map.groupBy(sampled, ({ functionName }) => functionName),
);
