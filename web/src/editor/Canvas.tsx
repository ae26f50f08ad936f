import { Badge, Button, Dropdown, Flex } from "antd";
import { useState, type DragEvent } from "react";
import { useTranslation } from "react-i18next";
import type { Schemas } from "../api/client";
import { Graph, type Look } from "../graph/Graph";
import type { Drawing, GraphEdge, GraphNode, Point } from "../graph/layout";
import { useWord, type Text } from "../i18n";
import { trace } from "../pages/run/trace";
import { useDraft } from "./draft";
import { useActions, useSchema, type Schema } from "./schema";
import { addAfter, blanks, connect, freeID, siblings, stepsIn, typeOf, type Exit } from "./steps";
import type { Fields, Path } from "./value";
import { insert } from "./yaml";

export interface CanvasProps {
  drawing: Drawing;
  findings: Schemas["Finding"][];
  picked?: string;
  onPick: (id?: string) => void;
  /** The trial whose path is lit. */
  tried?: Pick<ReturnType<typeof trace>, "look" | "taken">;
}

interface Extras {
  /** The person has drawn an edge, and let go at a point of the window. */
  onDraw?: (from: string, to: string, at: Point) => void;
  onEdge?: (edge: GraphEdge) => void;
}

const nodeAt = ({ x, y }: Point) => document.elementFromPoint(x, y)?.closest<HTMLElement>(".react-flow__node-place")?.dataset.id;

/** A draft's graph, with its findings. */
export function Canvas({ drawing, findings, picked, onPick, tried, onDraw, onEdge }: CanvasProps & Extras) {
  const { readOnly } = useDraft();
  const look = (node: GraphNode): Look => {
    if (tried) return tried.look(node);
    const own = findings.filter(({ step, state, line }) => ((step ?? state) ? (step ?? state) === node.id : line === node.line));
    const tone = own.some(({ severity }) => severity === "error") ? "error" : "warning";
    const lit = node.id === picked;
    if (!own.length) return { lit, tone: lit ? "processing" : "default" };
    const title = own.map(({ message }) => message).join("\n");
    return { lit, tone, badge: <Badge size="small" count={own.length} color={`var(--ant-color-${tone})`} title={title} /> };
  };
  return (
    <Graph
      key={drawing.nodes?.length} // A graph that has grown is fitted afresh.
      drawing={drawing}
      height="100%"
      look={look}
      taken={tried?.taken}
      onPick={({ id }) => onPick(id.replace(/\/undo$/, ""))}
      onPaneClick={() => onPick()}
      onEdgeClick={(_, { source, target }) => {
        const edge = drawing.edges?.find(({ from, to }) => from === source && to === target);
        if (edge) onEdge?.(edge);
      }}
      deleteKeyCode={null}
      nodesConnectable={!readOnly && !!onDraw}
      onConnectEnd={(event, { fromNode, fromHandle, toNode }) => {
        const { clientX: x = 0, clientY: y = 0 } = ("changedTouches" in event ? event.changedTouches[0] : event) ?? {};
        const other = nodeAt({ x, y }) ?? toNode?.id;
        if (!fromNode || !other || other === fromNode.id) return;
        if (fromHandle?.type === "source") onDraw?.(fromNode.id, other, { x, y });
        else onDraw?.(other, fromNode.id, { x, y });
      }}
    />
  );
}

const exitNames: Record<Exit, Text> = {
  case: "When a condition holds",
  next: "Then",
  on_error: "If it fails",
  on_timeout: "If it times out",
};

interface Tool {
  name: string;
  label: string;
  hint?: string;
  fields: (id: string) => Fields;
}

/** Where a step that is dropped would go: next to a node. */
interface Landing {
  id: string;
  before: boolean;
  mark: { left: number; top: number; width: number };
}

function landingOf({ currentTarget, clientX, clientY }: DragEvent): Landing | undefined {
  const nodes = [...currentTarget.querySelectorAll<HTMLElement>(".react-flow__node-place")].map((node) => {
    const box = node.getBoundingClientRect();
    const [dx, dy] = [Math.max(box.left - clientX, 0, clientX - box.right), clientY - box.top - box.height / 2];
    return { id: node.dataset.id ?? "", box, distance: Math.hypot(dx, dy) };
  });
  const [nearest] = nodes.filter(({ id }) => !/\/(undo|hold)$/.test(id)).sort((a, b) => a.distance - b.distance);
  if (!nearest) return undefined;
  const { id, box } = nearest;
  const before = id.endsWith("/end") || (clientY < box.top && !id.startsWith("/"));
  return { id, before, mark: { left: box.left + box.width / 2 - 60, width: 120, top: before ? box.top - 9 : box.bottom + 5 } };
}

/** The steps of a flow or of a row, with the palette to add more from. */
export function StepCanvas({ list, ...canvas }: CanvasProps & { list: Path }) {
  const { t } = useTranslation();
  const word = useWord();
  const { root, edit, readOnly } = useDraft();
  const actions = useActions();
  const hints = useSchema().data?.definitions?.Step?.properties;
  const [dragged, setDragged] = useState<Tool>();
  const [landing, setLanding] = useState<Landing>();
  const [drawn, setDrawn] = useState<{ from: string; to: string; at: Point }>();
  const steps = stepsIn(root, list);
  const find = (id?: string) => steps.find((step) => step.id === id);

  const groups: [string, Tool[]][] = [
    [
      t("Actions"),
      (actions.data?.items ?? []).map(({ name, description, with: schema }) => {
        const needed = ((schema as Schema | null)?.required ?? []).map((field) => [field, ""]);
        return { name, label: name, hint: description, fields: () => ({ do: name, with: Object.fromEntries(needed) as Fields }) };
      }),
    ],
    [
      t("Logic"),
      Object.entries(blanks).map(([name, fields]) => ({ name, label: word(name), hint: hints?.[name]?.description, fields })),
    ],
  ];

  const add = (tool: Tool, near = "/end", before = false) => {
    const id = freeID(steps, tool.name);
    const fields = { id, ...tool.fields(id) };
    const step = find(near.replace(/\/end$/, ""));
    const last = steps.findLast((step) => step.list.length === list.length);
    const after = step ? (before && step.id === near ? undefined : step) : near === "/end" ? last : undefined;
    if (edit(after ? addAfter(after, fields) : insert(step?.list ?? list, step?.index ?? 0, fields))) canvas.onPick(id);
  };

  const from = find(drawn?.from.replace(/\/end$/, ""));
  const to = drawn?.to.endsWith("/end") ? "end" : drawn?.to === "/hold" ? "hold" : (drawn?.to ?? "");
  const reachable = from && ["end", "hold", ...siblings(steps, from).map(({ id }) => id)].includes(to);
  const exits = (Object.keys(exitNames) as Exit[]).filter(
    (exit) => exit !== "case" || (from && typeOf(from.fields) === "switch"),
  );
  const items = reachable
    ? exits.map((exit) => ({
        key: exit,
        label: t(exitNames[exit]),
        onClick: () => edit(connect(from, exit, to)) && canvas.onPick(from.id),
      }))
    : [{ key: "none", label: t("An edge joins two steps of the same list."), disabled: true }];

  return (
    <>
      {!readOnly && (
        <div className="palette" role="toolbar" aria-label={t("Steps to add")}>
          {groups.map(([title, tools]) => (
            <Flex key={title} gap={4} wrap align="center">
              <span className="label">{title}</span>
              {tools.map((tool) => (
                <Button
                  key={tool.name}
                  draggable
                  title={tool.hint}
                  onClick={() => add(tool, find(canvas.picked)?.id)}
                  onDragStart={(event) => (event.dataTransfer.setData("application/x-baton-step", tool.name), setDragged(tool))}
                  onDragEnd={() => (setDragged(undefined), setLanding(undefined))}
                >
                  {tool.label}
                </Button>
              ))}
            </Flex>
          ))}
          <small className="quiet">
            {actions.error?.message ?? t("Drag a step onto the graph. Drag from a step's dot to draw an edge.")}
          </small>
        </div>
      )}
      <div
        className="canvas"
        onDragOver={(event) => dragged && (event.preventDefault(), setLanding(landingOf(event)))}
        onDragLeave={() => setLanding(undefined)}
        onDrop={(event) => {
          event.preventDefault();
          const place = landingOf(event);
          if (dragged) add(dragged, place?.id, place?.before);
        }}
      >
        <Canvas {...canvas} onDraw={(from, to, at) => setDrawn({ from, to, at })} onEdge={(edge) => canvas.onPick(edge.from)} />
        {landing && <div className="landing" style={landing.mark} />}
        {drawn && (
          <Dropdown open autoFocus trigger={["click"]} menu={{ items }} onOpenChange={() => setDrawn(undefined)}>
            <span style={{ position: "fixed", left: drawn.at.x, top: drawn.at.y, width: 1, height: 1 }} />
          </Dropdown>
        )}
      </div>
    </>
  );
}
