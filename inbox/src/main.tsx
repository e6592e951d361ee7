import { effect } from "@preact/signals";
import { render } from "preact";
import { App } from "./app.tsx";
import serviceWorkerUrl from "./service-worker/sw.ts?worker&url";
import { startLive } from "./state/live.ts";
import { theme } from "./state/prefs.ts";
import { isConsentPage } from "./state/route.ts";
import { codeIn, session, signInAutomatically } from "./state/session.ts";
import { startSignOuts } from "./state/sign-out.ts";
import "./styles/base.css";
import "./styles/controls.css";
import "./styles/shell.css";
import "./styles/list.css";
import "./styles/rows.css";
import "./styles/away.css";
import "./styles/ask.css";
import "./styles/composer.css";
import "./styles/content.css";
import "./styles/comments.css";
import "./styles/briefing.css";

effect(() => {
  document.documentElement.dataset.theme = theme.value;
});
session.subscribe((started) => started && !isConsentPage && startLive());
startSignOuts();
if (location.pathname === "/sign-in") void import("./people/openid.ts").then(({ finishSignIn }) => finishSignIn());
else void signInAutomatically();

// A sign-in link pasted into an open tab changes only the fragment.
addEventListener("hashchange", () => codeIn(location.hash) && location.reload());
// Missing on plain HTTP, where the inbox works without it.
navigator.serviceWorker?.register(serviceWorkerUrl).catch(() => undefined);

render(<App />, document.getElementById("app") ?? document.body);
