// Runs inside workerd, wrapped round the built Worker, and counts what Cloudflare bills.

export type Counts = {
  workerRequests: number;
  spaceRequests: number;
  /** Messages that a Space received on its sockets. A close counts as one. */
  spaceMessages: number;
  /** How often a Space was built, which is once more each time one wakes. */
  wakes: number;
  rowsRead: number;
  /** Setting or deleting the alarm counts as one. */
  rowsWritten: number;
};

type Cursor = { rowsRead: number; rowsWritten: number };
type Handlers = { fetch(request: Request): unknown };
type SpaceClass = new (state: { storage: { sql: object } }, env: unknown) => Handlers;
type WorkerClass = new (context: unknown, env: unknown) => Handlers;

const zero = (): Counts => ({
  workerRequests: 0,
  spaceRequests: 0,
  spaceMessages: 0,
  wakes: 0,
  rowsRead: 0,
  rowsWritten: 0,
});
let counts = zero();
let latest: Cursor | undefined;
let storageWatched = false;

/** A cursor's counts are final once it has been read, which is before the next statement. */
function tally(next?: Cursor) {
  counts.rowsRead += latest?.rowsRead ?? 0;
  counts.rowsWritten += latest?.rowsWritten ?? 0;
  latest = next;
}

function watch<Result>(prototype: object, method: string, then: (result: Result) => void) {
  const original = Reflect.get(prototype, method);
  Reflect.set(prototype, method, function (this: unknown, ...parameters: unknown[]) {
    const result = original.apply(this, parameters);
    then(result);
    return result;
  });
}

export function probedSpace(Space: SpaceClass): SpaceClass {
  watch(Space.prototype, "fetch", () => counts.spaceRequests++);
  watch(Space.prototype, "alarm", () => counts.spaceRequests++);
  watch(Space.prototype, "webSocketMessage", () => counts.spaceMessages++);
  watch(Space.prototype, "webSocketClose", () => counts.spaceMessages++);
  return new Proxy(Space, {
    construct(target, [state, env]) {
      counts.wakes++;
      if (!storageWatched) {
        storageWatched = true;
        watch(Object.getPrototypeOf(state.storage.sql), "exec", tally);
        watch(Object.getPrototypeOf(state.storage), "setAlarm", () => counts.rowsWritten++);
        watch(Object.getPrototypeOf(state.storage), "deleteAlarm", () => counts.rowsWritten++);
      }
      return new target(state, env);
    },
  });
}

/** `GET /api/v1/probe` gives the counts since the last time it was asked. workerd runs everything in one isolate. */
export function probedWorker(Worker: WorkerClass) {
  return {
    fetch(request: Request, env: unknown, context: unknown) {
      if (!request.url.endsWith("/api/v1/probe")) {
        counts.workerRequests++;
        return new Worker(context, env).fetch(request);
      }
      tally();
      const response = Response.json(counts);
      counts = zero();
      return response;
    },
  };
}
