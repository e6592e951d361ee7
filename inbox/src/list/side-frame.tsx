// What the list of asks and the list of agents share: the bar, the switch between them, search and the away switch.
import { signal } from "@preact/signals";
import { Keyboard, Moon, Search, Settings } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { useRef } from "preact/hooks";
import { messageOf } from "../api/client.ts";
import { lazyComponent } from "../lib/hooks.ts";
import { keyName, useKeys } from "../lib/keys.ts";
import { ConnectionDot } from "../screens/connection-banner.tsx";
import { sheetOpen } from "../screens/shortcuts.tsx";
import { away, comeBack } from "../state/away.ts";
import { yourTurnCount } from "../state/list.ts";
import { narrow } from "../state/prefs.ts";
import { go, linkTo, type Route } from "../state/route.ts";
import { canEdit } from "../state/session.ts";
import { haltedCount } from "../state/standings.ts";
import { warn } from "../state/toast.ts";
import { IconButton, Key } from "../ui/controls.tsx";
import { SmallButton } from "../ui/notice.tsx";
import { Moment } from "../ui/time.tsx";

const AwayDialog = lazyComponent(async () => (await import("../screens/away-dialog.tsx")).AwayDialog);
const choosingAway = signal(false);
const showAwayDialog = (shown: boolean) => {
  choosingAway.value = shown;
};

function AwayBar() {
  if (!away.value) return null;
  const { until, note } = away.value;
  const end = () => comeBack().catch((error) => warn(`You are still away. ${messageOf(error)}`));
  return (
    <div class="away-bar" role="status">
      <Moon />
      <p>
        <strong>
          Away until <Moment at={until} />
        </strong>{" "}
        {note}
      </p>
      {canEdit.value && <SmallButton onClick={end}>I'm back</SmallButton>}
    </div>
  );
}

interface SearchProps {
  label: string;
  text: string;
  onText(text: string): void;
  /** Opens the first match, and says whether there was one. */
  onEnter(): boolean;
}

export function SearchBox({ label, text, onText, onEnter }: SearchProps) {
  const search = useRef<HTMLInputElement>(null);
  useKeys({ "/": () => search.current?.select() });
  function onKeyDown(event: KeyboardEvent) {
    if (keyName(event) === "escape") onText("");
    if (keyName(event) === "enter" && onEnter()) search.current?.blur();
  }
  return (
    <label class="search">
      <Search />
      <input
        ref={search}
        type="search"
        aria-label={label}
        placeholder={label}
        maxLength={200}
        value={text}
        onInput={(event) => onText(event.currentTarget.value)}
        onKeyDown={onKeyDown}
      />
      <Key name="/" />
    </label>
  );
}

export function SideFrame({ name, children }: { name: "Asks" | "Agents"; children: ComponentChildren }) {
  const showSheet = () => {
    sheetOpen.value = true;
  };
  const view = (text: typeof name, to: Route, total: number) => (
    <a {...linkTo(to)} aria-current={text === name ? "page" : undefined}>
      {text} {total > 0 && <span class="total">{total}</span>}
    </a>
  );
  return (
    <nav class="sidebar" aria-label={name}>
      <header class="bar">
        <img src="/icon.svg" alt="" width={22} height={22} />
        <h1>Loopback</h1>
        <ConnectionDot />
        <span class="spacer" />
        {!narrow.value && <IconButton icon={Keyboard} label="Keyboard shortcuts" onClick={showSheet} />}
        <IconButton icon={Settings} label="Settings" onClick={() => go({ page: "settings" })} />
      </header>
      <div class="views">
        {view("Asks", {}, yourTurnCount.value)}
        {view("Agents", { page: "agents" }, haltedCount.value)}
        <span class="spacer" />
        {canEdit.value && (
          <button type="button" class="button small quiet" aria-haspopup="dialog" onClick={() => showAwayDialog(true)}>
            <Moon /> Away
          </button>
        )}
      </div>
      {children}
      <AwayBar />
      {choosingAway.value && <AwayDialog onClose={() => showAwayDialog(false)} />}
    </nav>
  );
}
