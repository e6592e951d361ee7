import { Archive, Keyboard, Search, Settings, X } from "lucide-preact";
import { useRef } from "preact/hooks";
import { memoizedComponent } from "../lib/hooks.ts";
import { keyName, useKeys } from "../lib/keys.ts";
import { ConnectionDot } from "../screens/connection-banner.tsx";
import { sheetOpen } from "../screens/shortcuts.tsx";
import { closeTicked } from "../state/actions.ts";
import {
  clearTicks,
  mineOnly,
  neighbour,
  project,
  projects,
  query,
  tab,
  tickedAsks,
  tickRows,
  yourTurnCount,
} from "../state/list.ts";
import { narrow } from "../state/prefs.ts";
import { go } from "../state/route.ts";
import { canEdit } from "../state/session.ts";
import { Action, IconButton, Key, Segments } from "../ui/controls.tsx";
import { SmallButton } from "../ui/notice.tsx";
import { RowList } from "./row-list.tsx";

function Filters() {
  const search = useRef<HTMLInputElement>(null);
  const projectMenu = useRef<HTMLSelectElement>(null);
  const show = (which: typeof tab.value) => {
    tab.value = which;
  };
  const toggleMine = () => {
    mineOnly.value = !mineOnly.value;
  };
  useKeys({
    "/": () => search.current?.select(),
    f: () => projectMenu.current?.focus(),
    m: toggleMine,
    i: () => show("inbox"),
    h: () => show("history"),
  });
  function onSearchKey(event: KeyboardEvent) {
    if (keyName(event) === "escape") query.value = "";
    const first = keyName(event) === "enter" && neighbour(undefined, 1);
    if (!first) return;
    search.current?.blur();
    go({ askId: first.id });
  }
  const total = yourTurnCount.value;
  return (
    <div class="filters">
      <label class="search">
        <Search />
        <input
          ref={search}
          type="search"
          aria-label="Search"
          placeholder="Search"
          maxLength={200}
          value={query.value}
          onInput={(event) => {
            query.value = event.currentTarget.value;
          }}
          onKeyDown={onSearchKey}
        />
        <Key name="/" />
      </label>
      <div class="filter-row">
        <Segments
          label="List"
          value={tab.value}
          options={[
            [
              "inbox",
              [
                "Inbox",
                total > 0 && (
                  <span key="count" class="count">
                    {total}
                  </span>
                ),
              ],
            ],
            ["history", "History"],
          ]}
          onChange={show}
        />
        <select
          ref={projectMenu}
          aria-label="Project"
          class={project.value ? "active" : undefined}
          value={project.value}
          onChange={(event) => {
            project.value = event.currentTarget.value;
          }}
        >
          <option value="">All projects</option>
          {projects.value.map((name) => (
            <option key={name} value={name}>
              {name}
            </option>
          ))}
        </select>
        <button
          type="button"
          class="button small"
          aria-pressed={mineOnly.value}
          title="Only asks from my own agents"
          onClick={toggleMine}
        >
          Mine
        </button>
      </div>
    </div>
  );
}

function BulkBar() {
  const total = tickedAsks.value.length;
  if (total === 0 || !canEdit.value) return null;
  return (
    <div class="bulk-bar">
      <IconButton icon={X} label="Untick all" onClick={clearTicks} />
      <strong>{total} ticked</strong>
      <span class="spacer" />
      <SmallButton onClick={() => tickRows()}>Tick all</SmallButton>
      <Action onClick={closeTicked} tone="primary" shortcut="E">
        <Archive /> Close {total}
      </Action>
    </div>
  );
}

export const Sidebar = memoizedComponent(() => {
  const showSheet = () => {
    sheetOpen.value = true;
  };
  return (
    <nav class="sidebar" aria-label="Asks">
      <header class="bar">
        <img src="/icon.svg" alt="" width={22} height={22} />
        <h1>Loopback</h1>
        <ConnectionDot />
        <span class="spacer" />
        {!narrow.value && <IconButton icon={Keyboard} label="Keyboard shortcuts" onClick={showSheet} />}
        <IconButton icon={Settings} label="Settings" onClick={() => go({ page: "settings" })} />
      </header>
      <Filters />
      <RowList />
      <BulkBar />
    </nav>
  );
});
