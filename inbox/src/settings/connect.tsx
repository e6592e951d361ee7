import { Settings } from "lucide-preact";
import { useState } from "preact/hooks";
import { Snippet } from "../content/snippet.tsx";
import { narrow } from "../state/prefs.ts";
import { go } from "../state/route.ts";
import { isAdmin } from "../state/session.ts";
import { IconButton, Segments } from "../ui/controls.tsx";
import { clientSetups } from "./clients.ts";
import { Page } from "./section.tsx";
import { createToken } from "./tokens.tsx";

const PLACEHOLDER = "AGENT_TOKEN";

export function Connect({ firstRun }: { firstRun: boolean }) {
  const [token, setToken] = useState<string>();
  const [chosen, setChosen] = useState("Claude Code");
  const setups = clientSetups(location.origin, token ?? PLACEHOLDER);
  const setup = setups.find(({ name }) => name === chosen);
  // On a phone this screen stands in for the list, and so for its way to Settings.
  const lead =
    firstRun && narrow.value ? (
      <IconButton icon={Settings} label="Settings" onClick={() => go({ page: "settings" })} />
    ) : undefined;
  return (
    <Page title={firstRun ? "Welcome to Loopback" : "Connect an agent"} lead={lead}>
      {firstRun && (
        <div>
          <p class="ask-title">Connect your first agent</p>
          <p class="muted">When an agent needs a decision or a review, it asks here and waits for your answer.</p>
        </div>
      )}
      <ol class="steps">
        <li>
          <h3>Give it a token</h3>
          {token ? (
            <p class="muted" role="status">
              The token is filled in below. It is not shown again.
            </p>
          ) : (
            <p class="muted">
              An agent's token can ask, but never answer. {isAdmin.value ? "Create one, or put" : "Put"} the one that
              your server printed or an admin gave you in place of <code>{PLACEHOLDER}</code>.
            </p>
          )}
          {isAdmin.value && !token && (
            <button
              type="button"
              class="button primary"
              onClick={async () => setToken((await createToken(chosen, "agent"))?.token)}
            >
              Create an agent token
            </button>
          )}
        </li>
        <li>
          <h3>Add Loopback to its client</h3>
          <Segments
            label="Client"
            value={chosen}
            options={setups.map(({ name }) => [name, name])}
            onChange={setChosen}
          />
          <p class="muted">{setup?.where}:</p>
          {setup && <Snippet code={setup.text} language={setup.language} />}
          {setup?.commandName && (
            <p class="muted">
              Or, where the server runs, <code>loopback connect {setup.commandName}</code> does both steps, and also
              lets you see the agent and write to it.
            </p>
          )}
        </li>
        <li>
          <h3>Try it</h3>
          <p class="muted">Start the agent afresh, and tell it:</p>
          <Snippet code="Ask me in Loopback which task you should start with." />
          {firstRun && (
            <p class="listening" role="status">
              Waiting for the first ask
            </p>
          )}
        </li>
      </ol>
    </Page>
  );
}
