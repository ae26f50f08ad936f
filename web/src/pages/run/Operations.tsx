import { App, Form, Input, InputNumber, Typography } from "antd";
import type { ReactNode } from "react";
import { useTranslation } from "react-i18next";
import { useNavigate } from "react-router";
import { api, body, type Schemas } from "../../api/client";
import { optionalJSON } from "../../api/json";
import type { Text } from "../../i18n";
import { Ask, JsonField } from "../../ui/forms";
import { runPath } from "../../ui/paths";
import type { RunFilter } from "./RunTable";
import { Matching, Picked, Places } from "./Scope";

type Run = Schemas["Run"];
type Wait = Schemas["Wait"];
type Verb = "retry" | "skip" | "cancel" | "pause" | "resume" | "approve" | "migrate" | "ack" | "resend";

interface Operation {
  label: Text;
  verb: Verb;
  explains: Text;
  /** Whether to offer it for a run. */
  suits: (run: Pick<Run, "status"> & Partial<Run>) => boolean;
  approved?: boolean;
  look?: "primary" | "danger";
}

const moving = (run: Pick<Run, "status">) => run.status === "running" || run.status === "waiting";
const unfinished = (run: Pick<Run, "status">) => moving(run) || run.status === "paused" || run.status === "failed";
const waitsFor = (run: Partial<Run>, ...what: string[]) => run.waiting?.some((wait) => what.includes(wait.for)) ?? false;

const operations: Operation[] = [
  {
    label: "Retry",
    verb: "retry",
    look: "primary",
    explains: "The run goes on from the step that failed, with the same idempotency key.",
    suits: (run) => run.status === "failed",
  },
  {
    label: "Approve",
    verb: "approve",
    approved: true,
    look: "primary",
    explains: "The run goes on.",
    suits: (run) => waitsFor(run, "approval"),
  },
  {
    label: "Reject",
    verb: "approve",
    approved: false,
    explains: "The step fails, and takes its error exit.",
    suits: (run) => waitsFor(run, "approval"),
  },
  { label: "Resume", verb: "resume", look: "primary", explains: "The run goes on.", suits: (run) => run.status === "paused" },
  {
    label: "Acknowledge",
    verb: "ack",
    explains: "Nobody else is told.",
    suits: (run) => run.kind === "notification" && !run.acked_by,
  },
  {
    label: "Resend",
    verb: "resend",
    explains: "The receiver is told again, in a new run.",
    suits: (run) => run.kind === "notification",
  },
  {
    label: "Skip",
    verb: "skip",
    explains: "The run goes on without this step.",
    suits: (run) => run.status === "failed" || waitsFor(run, "timer", "event", "lane"),
  },
  { label: "Pause", verb: "pause", explains: "Calls in flight settle, and nothing new begins.", suits: moving },
  {
    label: "Migrate",
    verb: "migrate",
    explains: "The run moves to another version. Finished steps keep their outputs.",
    suits: unfinished,
  },
  {
    label: "Cancel run",
    verb: "cancel",
    look: "danger",
    explains: "The run stops, and what it has done is undone.",
    suits: unfinished,
  },
];

/** The waits that an operation is about. The server refuses it if one of them is over by then. */
function waitsOf(run: Run, { verb }: Operation): Wait[] {
  const among = (...what: string[]) => run.waiting?.filter((wait) => wait.id && what.includes(wait.for)) ?? [];
  if (verb === "approve") return among("approval");
  if (run.status === "failed" && verb !== "ack" && verb !== "resend") return among("operator");
  return verb === "skip" ? among("timer", "event", "lane") : [];
}

/** Those waits, as the groups that one request can mean: a decision answers one question, and a skip passes one step. */
function choicesOf(run: Run, operation: Operation): Wait[][] {
  const waits = waitsOf(run, operation);
  if (operation.verb === "approve") return waits.map((wait) => [wait]);
  if (operation.verb !== "skip") return waits.length ? [waits] : [];
  return [...new Set(waits.map(({ step }) => step))].map((step) => waits.filter((wait) => wait.step === step));
}

interface Values {
  comment?: string;
  /** An index into the choices. */
  choice?: number;
  output?: string;
  mapping?: string;
  version?: number | null;
}

// The routes of all verbs have one shape, and differ only in the fields of the body.
function requestOf({ approved }: Operation, { comment, output, mapping, version }: Values, waits?: Wait[]) {
  return {
    comment,
    waits: waits?.map(({ id }) => id),
    approved,
    version: version ?? undefined,
    output: optionalJSON(output),
    mapping: optionalJSON(mapping),
  } as Schemas["Comment"];
}

function operate(id: string, operation: Operation, values: Values, waits?: Wait[]) {
  return body(
    api.POST(`/api/v1/runs/{id}/${operation.verb}`, { params: { path: { id } }, body: requestOf(operation, values, waits) }),
  );
}

function OperationButton(props: {
  operation: Operation;
  /** Says what it acts on. */
  scope: ReactNode;
  submit: (values: Values) => Promise<unknown>;
}) {
  const { t } = useTranslation();
  const { operation } = props;
  const { verb, look } = operation;
  return (
    <Ask<Values>
      label={t(operation.label)}
      button={{ type: look === "primary" ? look : undefined, danger: look === "danger" }}
      submit={props.submit}
    >
      <Typography.Paragraph>{t(operation.explains)}</Typography.Paragraph>
      {props.scope}
      {verb === "skip" && <JsonField name="output" label={t("Output to give the step (optional)")} />}
      {verb === "migrate" && (
        <>
          <Form.Item name="version" label={t("Version")}>
            <InputNumber min={1} placeholder={t("latest")} />
          </Form.Item>
          <JsonField name="mapping" label={t("Renamed steps (optional)")} example='{"old": "new"}' />
        </>
      )}
      <Form.Item name="comment" label={t("Comment, for the audit log")}>
        <Input autoFocus />
      </Form.Item>
    </Ask>
  );
}

export function RunOperations({ run }: { run: Run }) {
  const navigate = useNavigate();
  const submit = async (operation: Operation, values: Values) => {
    const { id } = await operate(run.id, operation, values, choicesOf(run, operation)[values.choice ?? 0]);
    if (id !== run.id) await navigate(runPath(id));
  };
  return operations
    .filter((operation) => operation.suits(run))
    .map((operation) => (
      <OperationButton
        key={operation.label}
        operation={operation}
        scope={<Places choices={choicesOf(run, operation)} />}
        submit={(values) => submit(operation, values)}
      />
    ));
}

/** Acts on the picked runs or, if none is, on all that a filter with a status shows. */
export function BulkOperations({ picked, filter, onDone }: { picked: Run[]; filter: RunFilter; onDone: () => void }) {
  const { t } = useTranslation();
  const { notification } = App.useApp();
  const status = filter.status as Run["status"] | undefined;

  // Nobody is asked to choose here. Of several questions the first is answered, and several steps to skip are refused.
  const meant = (run: Run, operation: Operation) =>
    waitsOf(run, operation).slice(0, operation.verb === "approve" ? 1 : undefined);
  const submit = async (operation: Operation, values: Values) => {
    let done = 0;
    const refused: string[] = [];
    for (const run of picked) {
      // It may suit by now, but not for a reason that the person has seen.
      if (!operation.suits(run)) {
        refused.push(t("This does not apply to run {{id}}.", run));
        continue;
      }
      await operate(run.id, operation, values, meant(run, operation)).then(
        () => done++,
        (error: Error) => refused.push(error.message),
      );
    }
    for (let cursor: string | null | undefined = picked.length ? null : undefined; cursor !== null;) {
      const params = { query: { ...filter, cursor } };
      const report: Schemas["Report"] = await body(
        api.POST(`/api/v1/runs/${operation.verb}`, { params, body: requestOf(operation, values) }),
      );
      done += report.done.length;
      refused.push(...report.refused.map(({ reason }) => reason));
      cursor = report.next;
    }
    const title = t("{{done}} done, {{refused}} refused", { done, refused: refused.length });
    notification[refused.length ? "warning" : "success"]({ title, description: refused[0] });
    onDone();
  };
  const scope = (operation: Operation) =>
    picked.length ? <Picked runs={picked} waitsOf={(run) => meant(run, operation)} /> : <Matching filter={filter} />;
  return operations
    .filter((operation) => (picked.length ? picked.some(operation.suits) : status && operation.suits({ status })))
    .map((operation) => (
      <OperationButton
        key={operation.label}
        operation={operation}
        scope={scope(operation)}
        submit={(values) => submit(operation, values)}
      />
    ));
}
