// Nothing that the release offered has been dropped or made stricter. Anything may be added.
import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { STOCK_BUNDLE } from "../support/bundle.js";
import { BINARY, modernCaller, ok, sharedServer } from "../support/index.js";
import { requiredIn } from "./help.js";
import { losses } from "./schemas.js";
import { assertKept, fixture } from "./support.js";

const server = sharedServer();

test("every tool keeps its arguments, its results and its hints", async () => {
  const { tools } = (await modernCaller(server).request("tools/list")).result;
  for (const { name, inputSchema, outputSchema, annotations } of fixture("tools.json")) {
    const tool = tools.find((tool) => tool.name === name);
    assert.ok(tool, `${name} is gone`);
    const lost = [
      ...losses("input", inputSchema, tool.inputSchema),
      ...losses("output", outputSchema, tool.outputSchema),
    ];
    assert.deepEqual({ [name]: lost }, { [name]: [] });
    assertKept(tool.annotations, annotations);
  }
});

function operationLosses(released, current, components) {
  if (!current) return ["is gone"];
  const inContent = (direction, before, after) =>
    Object.entries(before?.content ?? {}).flatMap(([type, { schema = {} }]) => {
      const kept = after?.content?.[type];
      return kept ? losses(direction, schema, kept.schema ?? {}, components) : [`lost its ${type} ${direction}`];
    });
  const parametersOf = ({ parameters = [] }) => ({
    properties: Object.fromEntries(parameters.map((one) => [`${one.in} ${one.name}`, one.schema])),
    required: parameters.filter((one) => one.required).map((one) => `${one.in} ${one.name}`),
  });
  const lostLevels = (released["x-levels"] ?? []).filter((level) => current["x-levels"]?.includes(level) === false);
  return [
    ...losses("input", parametersOf(released), parametersOf(current), components),
    ...inContent("input", released.requestBody, current.requestBody),
    ...Object.entries(released.responses).flatMap(([status, response]) =>
      current.responses[status] ? inContent("output", response, current.responses[status]) : [`lost status ${status}`],
    ),
    ...lostLevels.map((level) => `is closed to ${level}`),
    ...(current.operationId === released.operationId ? [] : ["has another operationId"]),
    ...(current.requestBody?.required && !released.requestBody?.required ? ["now needs a body"] : []),
    ...(current.security?.length && !released.security?.length ? ["now needs a credential"] : []),
  ];
}

test("every route keeps its parameters, bodies, statuses and levels, and every schema its fields", async () => {
  const [released, current] = [fixture("openapi.json"), ok(await server.api.get("/openapi.json"))];
  const components = { released: released.components.schemas, current: current.components.schemas };
  const inRoutes = Object.entries(released.paths).flatMap(([path, operations]) =>
    Object.entries(operations).flatMap(([method, operation]) =>
      operationLosses(operation, current.paths[path]?.[method], components).map((loss) => `${method} ${path} ${loss}`),
    ),
  );
  // Frames, webhook events, pushes and export lines belong to no route's JSON.
  const inSchemas = ["Alert", "ExportLine", "FrameV1", "FrameV2", "PaneReply", "WebhookEvent"].flatMap((name) => {
    const direction = name === "PaneReply" ? "input" : "output";
    const lost = losses(direction, components.released[name], components.current[name], components);
    return lost.map((loss) => `${name} ${loss}`);
  });
  assert.deepEqual([...inRoutes, ...inSchemas], []);
});

const SAMPLE_VALUES = { "--host": "127.0.0.1", "--cluster-addr": "127.0.0.1:1", "--cluster-advertise": "127.0.0.1:1" };
/** Spellings that the release took and its help did not show. */
const UNLISTED = [
  ["hook", "--uninstall"],
  ...["claude", "claudecode", "claude code", "vs-code", "vs code", "code", "gemini-cli", "gemini cli", "open-code"].map(
    (client) => ["connect", client],
  ),
];

/** A command line for each way to spell each flag, and for each listed value. */
function usesOf({ verb, positionals, flags }) {
  const ofFlags = flags.flatMap(({ spellings, value, values }) =>
    spellings.flatMap((spelling) => {
      if (!value) return [[spelling]];
      return (values.length ? values : [SAMPLE_VALUES[spelling] ?? "1"]).map((sample) => [spelling, sample]);
    }),
  );
  const ofValues = positionals.flatMap(({ values }) => values.map((value) => [value]));
  const allPositionals = positionals.flatMap(
    ({ name, values }) => values[0] ?? (name.endsWith("...") ? ["1", "2"] : "1"),
  );
  return [allPositionals, ...ofValues, ...ofFlags].map((words) => [...verb, ...words]);
}

test("every verb takes the flags and arguments that it took, and demands no more", () => {
  const verbs = fixture("verbs.json");
  // The parser refuses a word that it does not know before it gets to --help, and nothing is run.
  const refusalOf = (words) => spawnSync(BINARY, [...words, "--help"], { encoding: "utf8" }).stderr;
  assert.match(refusalOf(["ask", "--never-offered"]), /--never-offered/);
  assert.match(refusalOf(["connect", "never-offered"]), /never-offered/);
  for (const words of [...verbs.flatMap(usesOf), ...UNLISTED]) assert.equal(refusalOf(words), "", words.join(" "));
  for (const { verb, required } of verbs) {
    const demanded = requiredIn(execFileSync(BINARY, [...verb, "-h"], { encoding: "utf8" }));
    assert.ok(demanded.length <= required.length, `${verb.join(" ")} now demands ${demanded}`);
  }
});

// What each one does is tested with its feature. This catches a setting that is renamed along with its tests.
test("the command or the Worker still knows every setting by its name", () => {
  const programs = [BINARY, join(STOCK_BUNDLE, "worker/index_bg.wasm")].map((path) => readFileSync(path));
  const unknown = fixture("settings.json").filter((name) => !programs.some((bytes) => bytes.includes(name)));
  assert.deepEqual(unknown, []);
});
