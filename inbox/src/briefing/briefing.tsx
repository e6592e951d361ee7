import { useSignal } from "@preact/signals";
import { useMemo } from "preact/hooks";
import type { AskOf, PointReply } from "../api/types.ts";
import { Composer, Frame, useComposer, type ViewProps } from "../ask/frame.tsx";
import { Thread } from "../ask/thread.tsx";
import { Markdown } from "../content/markdown.tsx";
import { MOD, useKeys } from "../lib/keys.ts";
import { count } from "../lib/text.ts";
import { sendReply } from "../state/actions.ts";
import { unplacedImagesOf } from "../state/draft-model.ts";
import { draftOf } from "../state/drafts.ts";
import { Action } from "../ui/controls.tsx";
import { foldBriefing, itemsOf, type PointNode, type PointTree, selfAndAncestors, stateOf } from "./fold.ts";
import { type BriefingViewState, PointView } from "./point.tsx";
import { imagesAtPoint, tickPoints } from "./point-draft.ts";

const needsAttention = (node: PointNode) => ["needs_you", "open"].includes(stateOf(node));

function BriefingComposer({
  ask,
  tree,
  viewState,
  items,
}: {
  ask: AskOf<"briefing">;
  tree: PointTree;
  viewState: BriefingViewState;
  items: PointReply[];
}) {
  const composer = useComposer(ask);
  const { after, current, replying } = viewState;
  const points = after.inOrder;
  const owed = points.filter((node) => stateOf(node) === "with_agent");
  const resolved = points.filter((node) => node.resolved).length;
  const finished = resolved === points.length;
  const at = points.findIndex(({ point }) => point.id === current.value);
  const here = points[at];

  function show(node: PointNode | undefined): void {
    if (!node) return;
    current.value = node.point.id;
    const head = document.querySelector<HTMLElement>(`[data-point="${CSS.escape(node.point.id)}"] .point-head`);
    head?.focus({ preventScroll: true });
    head?.parentElement?.scrollIntoView({ block: "nearest" });
  }
  const nextPoint = (skip = (_node: PointNode) => false) =>
    show([...points.slice(at + 1), ...points.slice(0, at + 1)].find((node) => needsAttention(node) && !skip(node)));

  function toggleResolved(): void {
    if (!here) return;
    const ticked = draftOf(ask.id).points[here.point.id]?.resolved === true;
    if (ticked || !here.resolved) tickPoints(ask, [here.point.id], !ticked);
    if (!ticked) nextPoint((node) => selfAndAncestors(node).includes(here));
  }
  function resolveRest(): void {
    // Resolving a point settles all below it, which would swallow a reply that waits for an answer.
    const above = new Set(owed.flatMap(selfAndAncestors));
    const rest = points.filter((node) => !node.resolved && !above.has(node));
    tickPoints(
      ask,
      rest.map(({ point }) => point.id),
      true,
    );
  }
  function send(): void {
    if (items.length === 0 || (!finished && owed.length === 0)) {
      composer.need(`Reply to a point, or resolve the ${count(points.length - resolved, "open point")}.`);
      return;
    }
    const reply = { outcome: "responded", points: items, images: composer.images } as const;
    sendReply(ask, reply, finished ? "Finished the briefing" : "Replied");
  }
  function reply(): void {
    replying.value = here?.point.id;
    document.querySelector<HTMLElement>(".point.current > .point-card textarea")?.focus();
  }
  useKeys({
    n: () => nextPoint(),
    p: () => show(points.slice(0, Math.max(at, 0)).findLast(({ parent }) => !parent?.resolved)),
    r: reply,
    y: toggleResolved,
    "shift+y": resolveRest,
    "mod+enter": send,
  });

  const notes = items.filter(({ point, text, images }) => (text || images) && after.byId.get(point)?.resolved).length;
  const outcome = finished
    ? "Ends the briefing"
    : owed.length > 0 && `The agent will answer ${count(owed.length, "point")}`;
  const status = (
    <>
      <progress value={resolved} max={points.length} aria-label="Points resolved" />
      {resolved} of {points.length} resolved{outcome && `. ${outcome}`}
      {notes > 0 && `, with ${count(notes, "closing note")}`}
    </>
  );
  const pastedAt = tree.byId.get(current.value ?? "");
  const remaining = points.some(needsAttention);
  return (
    <Composer state={composer} status={status} incoming={pastedAt && imagesAtPoint(ask, pastedAt)}>
      {remaining && (
        <Action onClick={() => nextPoint()} shortcut="N">
          Next point
        </Action>
      )}
      {remaining && <Action onClick={resolveRest}>Resolve the rest</Action>}
      <Action onClick={send} tone={(finished || owed.length > 0) && "primary"} shortcut={`${MOD} ↵`}>
        {finished ? "Finish" : "Send"}
      </Action>
    </Composer>
  );
}

function useCurrentPoint(tree: PointTree) {
  const current = useSignal<string | undefined>(undefined);
  // Each turn starts at the first point that needs the person.
  const first = tree.inOrder.find(needsAttention)?.point.id;
  useMemo(() => {
    current.value = first;
  }, [current, first]);
  return current;
}

export function Briefing({ ask, answerable }: ViewProps<"briefing">) {
  const tree = useMemo(() => foldBriefing(ask), [ask]);
  const items = answerable ? itemsOf(draftOf(ask.id), tree) : [];
  const current = useCurrentPoint(tree);
  const replying = useSignal<string | undefined>(undefined);
  const viewState: BriefingViewState = {
    ask,
    answerable,
    after: items.length ? foldBriefing(ask, items) : tree,
    current,
    replying,
  };
  const { title, summary, sections } = ask.prompt;
  // Words show at their points. The thread has only what belongs to no point.
  const unplaced = ask.thread.filter(
    (entry) =>
      entry.author === "human" &&
      (entry.takenBackAt || entry.reply.outcome === "dismissed" || unplacedImagesOf(entry.reply).length > 0),
  );
  return (
    <Frame
      ask={ask}
      composer={answerable && <BriefingComposer ask={ask} tree={tree} viewState={viewState} items={items} />}
    >
      <h2 class="ask-title">{title}</h2>
      {summary && <Markdown text={summary} class="lead" />}
      {sections.map((section, index) => (
        <section key={index}>
          {section.title && <h3 class="rule">{section.title}</h3>}
          <ol class="points">
            {section.points.map(({ id }) => {
              const node = tree.byId.get(id);
              return node && <PointView key={id} node={node} viewState={viewState} />;
            })}
          </ol>
        </section>
      ))}
      <Thread ask={ask} entries={unplaced} />
    </Frame>
  );
}
