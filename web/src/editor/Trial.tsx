import { useMutation } from "@tanstack/react-query";
import { Alert, Button, Checkbox, Form, Input } from "antd";
import { useTranslation } from "react-i18next";
import { api, body, type Schemas } from "../api/client";
import { optionalJSON, showJSON } from "../api/json";
import type { Drawing } from "../graph/layout";
import { trace } from "../graph/trace";
import { Status } from "../ui/bits";
import { Folded } from "../ui/Code";
import { JsonField } from "../ui/forms";
import { History } from "../ui/History";
import { references } from "./condition";
import type { CanvasProps } from "./Canvas";
import { useDraft } from "./draft";
import { Refusal } from "./Review";
import { at, listOf, replaced, textOf, type Value } from "./value";

interface Values {
  type: string;
  data?: string;
  succeed: boolean;
  answer?: string;
  advance?: string;
}

export function useTrial(source: string) {
  const trial = useMutation({
    mutationFn: async ({ type, data, succeed, answer, advance }: Values) => {
      const mocks = succeed ? [{ action: "http", body: optionalJSON(answer) ?? {} }, {}] : undefined;
      const event = { type: type.trim(), data: optionalJSON(data) };
      return {
        source,
        ...(await body(api.POST("/api/v1/trial", { body: { source, event, mocks, advance: advance || undefined } }))),
      };
    },
  });
  // A path that an earlier text took would mislead.
  return { ...trial, result: trial.data?.source === source ? trial.data : undefined };
}

/** The path of a trial on a drawing: a run's steps, or an entity's states. */
export function trialPath(
  graph: Schemas["Graph"],
  drawing: Drawing,
  tried: Schemas["Tried"],
  row?: number,
): CanvasProps["tried"] {
  if (graph.kind === "machine" && !row) {
    const path = ["/start", ...(tried.entities.find(({ machine }) => machine === graph.name)?.path ?? [])];
    return {
      look: ({ id }) => (path.includes(id) ? { tone: "success", lit: id === path.at(-1) } : { faded: true }),
      taken: ({ from, to }) => path.some((state, i) => state === from && path[i + 1] === to),
    };
  }
  const run = tried.runs.find((run) => run.kind === graph.kind && run.name === graph.name && run.row === row);
  return run && trace(drawing, run, run.history);
}

/** An event of the first type that the draft takes, with the fields that it reads. */
function sample(root: Value | undefined, text: string): Partial<Values> {
  const [first] = listOf(at(root, ["on"]) ?? at(root, ["transitions"]));
  const fields = references(text).filter((field) => field.startsWith("payload."));
  const data = fields.reduce<Value | undefined>((data, field) => replaced(data, field.split(/\??\./).slice(1), "1"), {});
  return {
    type: textOf(listOf(at(first, ["event"]) ?? first)[0]),
    data: showJSON(data).replaceAll(': "1"', ": 1"),
    succeed: true,
  };
}

export function Trial({ trial }: { trial: ReturnType<typeof useTrial> }) {
  const { t } = useTranslation();
  const { root, text } = useDraft();
  return (
    <div className="fields">
      <span className="quiet">{t("A trial calls nothing and stores nothing.")}</span>
      <Form<Values>
        name="trial"
        layout="vertical"
        requiredMark={false}
        initialValues={sample(root, text)}
        onFinish={(values) => trial.mutate(values)}
      >
        <Form.Item name="type" label={t("Event")} rules={[{ required: true }]}>
          <Input />
        </Form.Item>
        <JsonField name="data" label={t("Payload")} />
        <details>
          <summary className="quiet">{t("Calls and time")}</summary>
          <Form.Item name="succeed" valuePropName="checked">
            <Checkbox>{t("Calls succeed")}</Checkbox>
          </Form.Item>
          <JsonField name="answer" label={t("The body of each HTTP answer")} example="{}" />
          <Form.Item name="advance" label={t("Then let time pass")}>
            <Input placeholder="30m" />
          </Form.Item>
        </details>
        <Button block type="primary" htmlType="submit" loading={trial.isPending}>
          {t("Run the trial")}
        </Button>
      </Form>
      {trial.error && <Refusal error={trial.error} />}
      {trial.result && <Result {...trial.result} />}
    </div>
  );
}

function Result({ runs, entities, dead_letters: letters, unmocked }: Schemas["Tried"]) {
  const { t } = useTranslation();
  return (
    <div className="fields" role="status">
      {!runs.length && !entities.length && <Alert type="info" title={t("This event starts nothing.")} />}
      {letters.map((reason, i) => (
        <Alert key={i} type="warning" title={reason} />
      ))}
      {unmocked.map(({ step }, i) => (
        <Alert key={i} type="info" title={t("Stopped at {{step}}, which has no answer.", { step })} />
      ))}
      {entities.map(({ machine, key, path, data }) => (
        <div key={`${machine}/${key}`}>
          <strong>{`${machine} ${key}`}</strong> {path.join(" → ")}
          <Folded label={t("Data")} value={data} />
        </div>
      ))}
      {runs.map((run) => (
        <div key={run.id}>
          <strong>{run.name}</strong> <span className="mono">{run.key}</span> <Status of={run.status} />
          <div className="text">{run.reason}</div>
          <History entries={run.history.filter(({ step, outcome }) => step && outcome !== "joined")} />
          <Folded label={t("Output")} value={run.output} />
        </div>
      ))}
    </div>
  );
}
