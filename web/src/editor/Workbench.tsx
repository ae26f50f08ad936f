import { ArrowLeftOutlined } from "@ant-design/icons";
import { Alert, Button, ConfigProvider, Flex, Segmented, Splitter, Tabs } from "antd";
import { useMemo, useState } from "react";
import { useTranslation } from "react-i18next";
import type { Drawing } from "../graph/layout";
import { Nothing } from "../ui/bits";
import { Loaded } from "../ui/Loaded";
import { Canvas, type CanvasProps } from "./Canvas";
import { useCheck } from "./check";
import { useDraft } from "./draft";
import { Findings } from "./Findings";
import { RowForm, Settings, StateForm, StepForm, VarsForm } from "./forms";
import { AddButton } from "./inputs";
import { Rows } from "./Rows";
import { useSchema } from "./schema";
import { SourceView } from "./SourceView";
import { stateNames, statesIn } from "./states";
import { StepCanvas } from "./StepCanvas";
import { stepsIn } from "./steps";
import { Trial, trialPath, useTrial } from "./Trial";
import { at, listOf, unused } from "./value";
import { insert, set } from "./yaml";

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

/** The room of the form and the YAML, by kind. */
const sideWidths: Partial<Record<string, string>> = { flow: "58%", machine: "31%", vars: "45%" };

/** The graph, the form and the YAML of a draft, side by side. */
export function Workbench({ kind, stored, onType }: { kind: string; stored: string; onType: (text: string) => void }) {
  const { t } = useTranslation();
  const { text, root, edit, readOnly } = useDraft();
  const schema = useSchema();
  const { query, graph, current } = useCheck();
  const trial = useTrial(text);
  const [focus, setFocus] = useState<Focus>({});
  const [asTable, setAsTable] = useState(false);
  const [tab, setTab] = useState("form");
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
    const id = unused("state", stateNames(root));
    if (edit(set(["states", id], {}))) pick(id);
  };

  const canvas: CanvasProps | undefined = drawing && {
    drawing,
    findings: findings.filter((finding) => !finding.step || finding.row === (inRow ? row + 1 : undefined)),
    picked: focus.id,
    onPick: pick,
    tried:
      tab === "trial" && graph && trial.result ? trialPath(graph, drawing, trial.result, inRow ? row + 1 : undefined) : undefined,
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
    if (state) return <StateForm key={state.name} state={state} stored={stored} onPick={pick} />;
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
  const line = focus.line ?? drawing?.nodes.find(({ id }) => id === focus.id)?.line;
  const yaml = (
    <SourceView text={text} readOnly={readOnly} findings={current ? findings : undefined} line={line} onType={onType} />
  );
  const designed = kind === "flow" || kind === "machine";
  const machineTools = inRow ? (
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
  );
  const design = () => {
    if (asTable && !inRow) {
      return (
        <ConfigProvider componentDisabled={readOnly}>
          <Rows picked={row} findings={findings} onPick={(row) => look({ row })} />
        </ConfigProvider>
      );
    }
    if (designed || kind === "notification") return picture;
    return (
      <div className="canvas plain">{kind === "vars" ? loadedForm : <Nothing text={t("This kind is edited as YAML.")} />}</div>
    );
  };

  return (
    <ConfigProvider componentSize="small">
      <Splitter className="workbench">
        <Splitter.Panel className="pane" min={280}>
          {kind === "machine" && (
            <Flex className="palette" gap={6} align="center" wrap>
              {machineTools}
            </Flex>
          )}
          {design()}
          {report}
        </Splitter.Panel>
        <Splitter.Panel collapsible min={200} defaultSize={sideWidths[kind] ?? "62%"}>
          {designed ? (
            // A state diagram is wide, so its form stands above the YAML and not beside it.
            <Splitter vertical={kind === "machine"}>
              <Splitter.Panel min={160} defaultSize="47%">
                <Tabs className="inspector" activeKey={tab} onChange={setTab} items={tabs} tabBarExtraContent={whole} />
              </Splitter.Panel>
              <Splitter.Panel collapsible min={120}>
                {yaml}
              </Splitter.Panel>
            </Splitter>
          ) : (
            yaml
          )}
        </Splitter.Panel>
      </Splitter>
    </ConfigProvider>
  );
}
