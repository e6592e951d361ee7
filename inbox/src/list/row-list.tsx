import { CheckCheck, Inbox, SearchX } from "lucide-preact";
import { useEffect, useLayoutEffect, useRef } from "preact/hooks";
import { step } from "../ask/ask-view.tsx";
import { loaded } from "../state/asks.ts";
import { history, loadHistoryPage } from "../state/history.ts";
import {
  clearFilters,
  filtering,
  holdRows,
  releaseRows,
  rowIndex,
  rows,
  showsHistory,
  tab,
  yourTurnCount,
} from "../state/list.ts";
import { narrow } from "../state/prefs.ts";
import { openAskId } from "../state/route.ts";
import { Notice, SmallButton, Spinner } from "../ui/notice.tsx";
import { useHoldStill } from "./hold-still.ts";
import { AskRow } from "./row.tsx";
import { useVirtualRows } from "./virtual.ts";

const LOAD_AHEAD_ROWS = 5;

function ListEnd({ empty }: { empty: boolean }) {
  const { state, problem } = history.value;
  if (showsHistory.value && state === "failed") {
    return (
      <Notice tone="warning" action={<SmallButton onClick={loadHistoryPage}>Try again</SmallButton>}>
        Closed asks did not load. {problem}
      </Notice>
    );
  }
  if (!loaded.value || (showsHistory.value && state !== "complete")) return <Spinner />;
  if (!empty) return null;
  return (
    <div class="empty">
      {filtering.value ? <SearchX /> : <Inbox />}
      <p>
        {filtering.value ? "No ask matches." : tab.value === "history" ? "Nothing has closed yet." : "No asks yet."}
      </p>
      {filtering.value && <SmallButton onClick={clearFilters}>Clear filters</SmallButton>}
    </div>
  );
}

export function RowList() {
  const scroller = useRef<HTMLDivElement>(null);
  const all = rows.value;
  const selectedId = openAskId.value;
  const virtualizer = useVirtualRows(scroller, all);
  const items = virtualizer.getVirtualItems();
  const holdStill = useHoldStill(holdRows, releaseRows);

  useLayoutEffect(() => {
    const index = rowIndex.peek().get(selectedId ?? "");
    if (index !== undefined && !narrow.peek()) virtualizer.scrollToIndex(index);
  }, [selectedId, virtualizer]);

  const wantsPage =
    showsHistory.value && history.value.state === "more" && (items.at(-1)?.index ?? 0) >= all.length - LOAD_AHEAD_ROWS;
  // A page that was all filtered out calls for another.
  useEffect(() => {
    if (wantsPage) void loadHistoryPage();
  }, [wantsPage, history.value]);

  function onKeyDown(event: KeyboardEvent) {
    if (event.key !== "ArrowDown" && event.key !== "ArrowUp") return;
    event.preventDefault();
    step(event.key === "ArrowDown" ? 1 : -1);
    // The focused row may scroll out of the page, and take the focus with it.
    scroller.current?.focus({ preventScroll: true });
  }
  return (
    // biome-ignore lint/a11y/noStaticElementInteractions: the keys only move between the links inside
    <div ref={scroller} class="rows" tabIndex={-1} onKeyDown={onKeyDown}>
      <ul style={{ height: `${virtualizer.getTotalSize()}px` }} {...holdStill}>
        {items.map(({ index, key, start }) => {
          const row = all[index];
          if (!row) return null;
          return (
            <li key={key} ref={virtualizer.measureElement} data-index={index} style={{ top: `${start}px` }}>
              {"ask" in row ? (
                <AskRow ask={row.ask} selected={row.key === selectedId} />
              ) : (
                <h2 class="group">
                  {row.heading} <span>{row.size}</span>
                </h2>
              )}
            </li>
          );
        })}
      </ul>
      <ListEnd empty={all.length === 0} />
      {narrow.value && !showsHistory.value && yourTurnCount.value === 0 && all.length > 0 && (
        <div class="empty">
          <CheckCheck />
          <p>All clear. Nothing needs you.</p>
        </div>
      )}
    </div>
  );
}
