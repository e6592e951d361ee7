import type { Signal } from "@preact/signals";
import { Check, Reply } from "lucide-preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Ask } from "../api/types.ts";
import { AgentMessage, ThreadMessage } from "../ask/thread.tsx";
import { Blocks } from "../content/blocks.tsx";
import { Thumbnails } from "../content/image.tsx";
import { Markdown } from "../content/markdown.tsx";
import { classes } from "../lib/text.ts";
import { attachments } from "../state/attachments.ts";
import { EMPTY_POINT, saysSomething } from "../state/draft-model.ts";
import { draftOf } from "../state/drafts.ts";
import { DraftImages } from "../ui/composer.tsx";
import { Key, TextBox } from "../ui/controls.tsx";
import { type PointNode, type PointState, type PointTree, stateOf, type Turn } from "./fold.ts";
import { imagesAtPoint, tickPoints, writeAtPoint } from "./point-draft.ts";

const STATE_NAMES: Record<PointState, string> = {
  needs_you: "Needs you",
  with_agent: "With the agent",
  open: "Open",
  resolved: "Resolved",
};

export interface BriefingViewState {
  ask: Ask;
  answerable: boolean;
  /** The points as they will be once the draft is sent. */
  after: PointTree;
  /** The point that the keys act on. */
  current: Signal<string | undefined>;
  /** The point whose reply box was asked for. */
  replying: Signal<string | undefined>;
}

function TurnView({ turn }: { turn: Turn }) {
  if ("agent" in turn) return <AgentMessage entry={turn.agent} />;
  const { person, item } = turn;
  if (!person) return null;
  return (
    <ThreadMessage entry={person} did={item.resolved ? "resolved this" : "replied"}>
      {item.text && <p class="words">{item.text}</p>}
      <Thumbnails uploadIds={item.images ?? []} />
    </ThreadMessage>
  );
}

export function PointView({ node, viewState }: { node: PointNode; viewState: BriefingViewState }) {
  const { ask, answerable, after, current, replying } = viewState;
  const { id, title, detail, content } = node.point;
  const drafted = (answerable && draftOf(ask.id).points[id]) || EMPTY_POINT;
  const { text, resolved: ticked } = drafted;
  const images = imagesAtPoint(ask, node);
  const isUploading = attachments.value.some(({ holderId, place }) => holderId === ask.id && place === images.place);
  const begun = text !== "" || saysSomething(drafted) || (answerable && isUploading);
  const state = stateOf(after.byId.get(id) ?? node);
  const isCurrent = answerable && current.value === id;
  const wantsBox = answerable && replying.value === id;
  const box = useRef<HTMLTextAreaElement>(null);
  const [unfolded, setUnfolded] = useState<boolean>();
  // A point resolved in an earlier turn is out of the way, unless the briefing is being read back.
  const open = wantsBox || begun || (unfolded ?? (!node.resolved || ask.status === "closed"));

  useLayoutEffect(() => {
    if (wantsBox) box.current?.focus();
  }, [wantsBox]);
  const makeCurrent = () => {
    current.value = id;
  };
  const stateName = state === "with_agent" && saysSomething(drafted) ? "Reply ready" : STATE_NAMES[state];

  return (
    <li class={classes("point", state, isCurrent && "current")} data-point={id}>
      {/* biome-ignore lint/a11y/noStaticElementInteractions: it only notes which point is in use; its buttons act */}
      <div class="point-card" onPointerDown={makeCurrent} onFocusIn={makeCurrent} onDragEnter={makeCurrent}>
        <button type="button" class="point-head" aria-expanded={open} onClick={() => setUnfolded(!open)}>
          <span class="point-id">{id}</span>
          <span class="point-title">{title}</span>
          {(ask.status !== "closed" || state === "resolved") && <span class={`tag ${state}`}>{stateName}</span>}
        </button>
        {open && (
          <div class="point-body">
            {detail && <Markdown text={detail} />}
            <Blocks blocks={content} />
            {node.turns.map((turn, index) => (
              <TurnView key={index} turn={turn} />
            ))}
            {(wantsBox || begun) && (
              <div class="point-draft" data-draft="">
                <TextBox
                  boxRef={box}
                  label={`Reply to point ${id}`}
                  placeholder="Reply to this point"
                  value={text}
                  onText={(typed) => writeAtPoint(ask, node, { text: typed })}
                />
                <DraftImages holder={images} />
                {saysSomething(drafted) && (
                  <p class={classes("point-outcome", state === "resolved" && "closing")}>
                    {state === "resolved"
                      ? "Resolved, so this goes as a closing note and gets no answer."
                      : "The agent will answer this."}
                  </p>
                )}
              </div>
            )}
            {answerable && (
              <div class="point-actions">
                <button
                  type="button"
                  class="button small"
                  aria-label={`Write a reply to point ${id}`}
                  onClick={() => {
                    replying.value = id;
                    box.current?.focus();
                  }}
                >
                  <Reply /> Reply {isCurrent && <Key name="R" />}
                </button>
                {(ticked || state !== "resolved") && (
                  <button
                    type="button"
                    class="button small"
                    aria-label={`Resolve point ${id}`}
                    aria-pressed={ticked}
                    onClick={() => tickPoints(ask, [id], !ticked)}
                  >
                    <Check /> Resolve {isCurrent && <Key name="Y" />}
                  </button>
                )}
              </div>
            )}
          </div>
        )}
      </div>
      {open && node.children.length > 0 && (
        <ol class="points">
          {node.children.map((child) => (
            <PointView key={child.point.id} node={child} viewState={viewState} />
          ))}
        </ol>
      )}
    </li>
  );
}
