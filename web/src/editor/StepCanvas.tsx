import { Button, Dropdown, Flex } from "antd";
import { useState, type DragEvent } from "react";
import { useTranslation } from "react-i18next";
import type { Point } from "../graph/layout";
import { useWord, type Text } from "../i18n";
import { Canvas, type CanvasProps } from "./Canvas";
import { useDraft } from "./draft";
import { useActions, useSchema, type Schema } from "./schema";
import { addAfter, blanks, connect, freeID, siblings, stepsIn, typeOf, type Exit } from "./steps";
import type { Fields, Path } from "./value";
import { insert } from "./yaml";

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
