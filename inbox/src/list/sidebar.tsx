import { Archive, X } from "lucide-preact";
import { useRef } from "preact/hooks";
import { memoizedComponent } from "../lib/hooks.ts";
import { useKeys } from "../lib/keys.ts";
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
import { go } from "../state/route.ts";
import { canEdit } from "../state/session.ts";
import { Action, IconButton, Segments } from "../ui/controls.tsx";
import { SmallButton } from "../ui/notice.tsx";
import { RowList } from "./row-list.tsx";
import { SearchBox, SideFrame } from "./side-frame.tsx";

function Filters() {
  const projectMenu = useRef<HTMLSelectElement>(null);
  const show = (which: typeof tab.value) => {
    tab.value = which;
  };
  const toggleMine = () => {
    mineOnly.value = !mineOnly.value;
  };
  useKeys({
    f: () => projectMenu.current?.focus(),
    m: toggleMine,
    i: () => show("inbox"),
    h: () => show("history"),
  });
  const search = (text: string) => {
    query.value = text;
  };
  function openFirst(): boolean {
    const first = neighbour(undefined, 1);
    if (first) go({ askId: first.id });
    return first !== undefined;
  }
  const total = yourTurnCount.value;
  return (
    <div class="filters">
      <SearchBox label="Search" text={query.value} onText={search} onEnter={openFirst} />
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

export const Sidebar = memoizedComponent(() => (
  <SideFrame name="Asks">
    <Filters />
    <RowList />
    <BulkBar />
  </SideFrame>
));
