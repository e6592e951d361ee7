// The service worker's entry. Each job is a module that adds its own listeners to the scope.
import { showPushes } from "./push.ts";
import { serveShellOffline } from "./shell.ts";

declare const self: ServiceWorkerGlobalScope;

serveShellOffline(self);
showPushes(self);
