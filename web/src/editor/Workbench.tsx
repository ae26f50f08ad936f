import { ArrowLeftOutlined, CheckCircleFilled, CloseCircleFilled, WarningFilled } from "@ant-design/icons";
import { Alert, Button, ConfigProvider, Flex, Segmented, Splitter, Tabs } from "antd";
import { useMemo, useState } from "react";
import { useTranslation } from "react-i18next";
import type { Schemas } from "../api/client";
import type { Drawing } from "../graph/layout";
import { trace } from "../pages/run/trace";
import { Loaded } from "../ui/Loaded";
import { Nothing } from "../ui/PagedTable";
import { Canvas, StepCanvas, type CanvasProps } from "./Canvas";
import { useCheck, useDraft } from "./draft";
import { RowForm, Settings, StateForm, StepForm, VarsForm } from "./forms";
import { AddButton } from "./inputs";
import { Rows } from "./Rows";
import { useSchema } from "./schema";
import { statesIn } from "./states";
import { stepsIn } from "./steps";
import { Trial, useTrial } from "./Trial";
import { at, listOf, unused } from "./value";
import { insert, read, set } from "./yaml";
import { SourceView } from "./SourceView";

/** What the form is about: a step or a state, a row of a machine, or a step within a row. */
interface Focus {
  id?: string;
  row?: number;
  inRow?: boolean;
  /** A finding's line, which the YAML shows in place of the node's. */
  line?: number;
}

const noSteps: Drawing = {
  nodes: ["start", "end"].map((kind) => ({ id: `/${kind}`, kind, label: kind, line: 0 })),
  edges: [{ from: "/start", to: "/end", kind: "next", line: 0 }],
};

/** The graph, the form and the YAML of a draft, side by side. */
export function Workbench({ kind, stored, onType }: { kind: string; stored: string; onType: (text: string) => void }) {
  const { t } = useTranslation();
  const { text, root, edit, readOnly } = useDraft();
  const schema = useSchema();
  const { query, graph, current } = useCheck(text);
  const trial = useTrial(text);
  const [focus, setFocus] = useState<Focus>({});
  const [asTable, setAsTable] = useState(false);
  const [tab, setTab] = useState("form");
  const savedStates = useMemo(() => statesIn(read(stored)).map(({ name }) => name), [stored]);
  const findings = useMemo(() => query.data?.findings ?? [], [query.data]);
  const look = (next: Focus) => (setFocus(next), setTab("form"));

  const rows = listOf(at(root, ["transitions"]));
  const row = focus.row !== undefined && focus.row < rows.length ? focus.row : undefined;
  const inRow = row !== undefined && focus.inRow;
  const list = inRow ? ["transitions", row, "steps"] : ["steps"];
  const steps = stepsIn(root, list);
  const states = statesIn(root);
  const drawing: Drawing | undefined = inRow ? (graph?.rows?.find((one) => one.row === row + 1) ?? noSteps) : graph;
  const pick = (id?: string) => look(inRow ? { id, row, inRow } : { id });
  const addRow = (from: string, to: string) =>
    edit(insert(["transitions"], rows.length, { from: from.replace(/^\//, ""), event: "something.happened", to })) &&
    look({ row: rows.length });
  const addState = () => {
    const id = unused(
      "state",
      states.map(({ name }) => name),
    );
    if (edit(set(["states", id], {}))) pick(id);
  };

  const canvas: CanvasProps | undefined = drawing && {
    drawing,
    findings: findings.filter((finding) => !finding.step || finding.row === (inRow ? row + 1 : undefined)),
    picked: focus.id,
    onPick: pick,
    tried: tab === "trial" && graph && trial.result ? lit(graph, drawing, trial.result, inRow ? row + 1 : undefined) : undefined,
  };
  const picture = !canvas ? (
    <div className="canvas">
      <Loaded query={query}>{() => <Nothing text={t("The graph appears once the mistakes are mended.")} />}</Loaded>
    </div>
  ) : kind === "flow" || inRow ? (
    <StepCanvas {...canvas} list={list} />
  ) : (
    <div className="canvas">
      <Canvas
        {...canvas}
        onDraw={kind === "machine" ? addRow : undefined}
        onEdge={(edge) => look(edge.row ? { row: edge.row - 1, line: edge.line } : {})}
      />
    </div>
  );

  const step = steps.find(({ id }) => id === focus.id);
  const state = inRow ? undefined : states.find(({ name }) => name === focus.id);
  const form = () => {
    if (root === undefined) return <Alert type="warning" title={t("The forms come back once the YAML is one valid document.")} />;
    if (kind === "vars") return <VarsForm />;
    if (step) return <StepForm key={step.id} step={step} steps={steps} onPick={pick} />;
    if (state) return <StateForm key={state.name} state={state} saved={savedStates.includes(state.name)} onPick={pick} />;
    if (row !== undefined) return <RowForm key={row} index={row} onSteps={() => look({ row, inRow: true })} />;
    return <Settings kind={kind} />;
  };
  const loadedForm = (
    <ConfigProvider componentDisabled={readOnly}>
      <Loaded query={schema}>{form}</Loaded>
    </ConfigProvider>
  );
  const tabs = [
    { key: "form", label: t("Settings"), children: loadedForm },
    ...(readOnly ? [] : [{ key: "trial", label: t("Trial"), children: <Trial trial={trial} /> }]),
  ];
  const whole = (step || state || row !== undefined) && (
    <Button type="link" onClick={() => look({})}>
      {kind === "flow" ? t("Trigger and key") : t("Whole machine")}
    </Button>
  );
  const report = (
    <Findings
      findings={query.data && findings}
      error={query.error}
      onPick={({ step, state, row, line }) => look({ id: step ?? state, row: row && row - 1, inRow: !!step, line })}
    />
  );
  const line = focus.line ?? drawing?.nodes?.find(({ id }) => id === focus.id)?.line;
  const yaml = (
    <SourceView text={text} readOnly={readOnly} findings={current ? findings : undefined} line={line} onType={onType} />
  );
  const designed = kind === "flow" || kind === "machine";
  const table = asTable && !inRow; // It takes the room of the form, until a row is picked.

  return (
    <ConfigProvider componentSize="small">
      <Splitter className="workbench">
        <Splitter.Panel className="pane" min={280}>
          <div className="design">
            <div className="pane">
              {kind === "machine" && (
                <Flex className="palette" gap={6} align="center" wrap>
                  {inRow ? (
                    <>
                      <Button icon={<ArrowLeftOutlined />} aria-label={t("Back")} onClick={() => look({ row })} />
                      {t("The steps of row {{n}}", { n: row + 1 })}
                    </>
                  ) : (
                    <>
                      <Segmented
                        value={asTable}
                        options={[
                          { value: false, label: t("Diagram") },
                          { value: true, label: t("Table") },
                        ]}
                        onChange={(asTable) => (setAsTable(asTable), look({}))}
                      />
                      <AddButton onClick={addState}>{t("State")}</AddButton>
                      <AddButton onClick={() => addRow(state?.name ?? "any", states[0]?.name ?? "")}>{t("Row")}</AddButton>
                      {!asTable && !readOnly && <small className="quiet">{t("Drag from a state's dot to add a row.")}</small>}
                    </>
                  )}
                </Flex>
              )}
              {table ? (
                <ConfigProvider componentDisabled={readOnly}>
                  <Rows picked={row} findings={findings} onPick={(row) => look({ row })} />
                </ConfigProvider>
              ) : designed || kind === "notification" ? (
                picture
              ) : (
                <div className="canvas plain">
                  {kind === "vars" ? loadedForm : <Nothing text={t("This kind is edited as YAML.")} />}
                </div>
              )}
              {report}
            </div>
            {designed && (!table || whole) && (
              <Tabs className="inspector" activeKey={tab} onChange={setTab} items={tabs} tabBarExtraContent={whole} />
            )}
          </div>
        </Splitter.Panel>
        <Splitter.Panel collapsible min={200} defaultSize={designed ? "31%" : kind === "vars" ? "45%" : "62%"}>
          {yaml}
        </Splitter.Panel>
      </Splitter>
    </ConfigProvider>
  );
}

/** The path of a trial on a drawing: a run's steps, or an entity's states. */
function lit(graph: Schemas["Graph"], drawing: Drawing, tried: Schemas["Tried"], row?: number): CanvasProps["tried"] {
  if (graph.kind === "machine" && !row) {
    const path = ["/start", ...(tried.entities?.find(({ machine }) => machine === graph.name)?.path ?? [])];
    return {
      look: ({ id }) => (path.includes(id) ? { tone: "success", lit: id === path.at(-1) } : { faded: true }),
      taken: ({ from, to }) => path.some((state, i) => state === from && path[i + 1] === to),
    };
  }
  const run = tried.runs?.find((run) => run.kind === graph.kind && run.name === graph.name && run.row === row);
  return run && trace(drawing, run, run.history ?? []);
}

interface FindingsProps {
  findings?: Schemas["Finding"][];
  error: Error | null;
  onPick: (finding: Schemas["Finding"]) => void;
}

function Findings({ findings, error, onPick }: FindingsProps) {
  const { t } = useTranslation();
  if (error) return <Alert banner title={`${t("This could not be checked.")} ${error.message}`} />;
  return (
    <div className="findings" role="status" aria-label={t("Findings")}>
      {!findings && <span className="quiet">{t("Checking…")}</span>}
      {findings?.length === 0 && (
        <span>
          <CheckCircleFilled className="success" aria-hidden /> {t("No problems found")}
        </span>
      )}
      {findings?.map((finding, i) => (
        <button type="button" key={i} onClick={() => onPick(finding)}>
          {finding.severity === "error" ? <CloseCircleFilled className="error" /> : <WarningFilled className="warning" />}{" "}
          {t("Line {{n}}", { n: finding.line })} · {finding.message}{" "}
          <span className="quiet">{finding.fix && `— ${finding.fix}`}</span>
        </button>
      ))}
    </div>
  );
}
