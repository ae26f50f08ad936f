import { ArrowDownOutlined, ArrowUpOutlined, DeleteOutlined } from "@ant-design/icons";
import { App, Button, Flex } from "antd";
import type { ReactNode } from "react";
import { useTranslation } from "react-i18next";
import { useNames } from "../api/definitions";
import { references } from "./condition";
import { useDraft } from "./draft";
import { Field, Form } from "./Field";
import { IconButton, TextInput } from "./inputs";
import { only, useActions, useSchema, type Schema } from "./schema";
import { renameState, rowOffers, stateNames, type State } from "./states";
import { pathOf, removeStep, renameStep, siblings, typeOf, type Step } from "./steps";
import { textOf } from "./value";
import { read, set, swap } from "./yaml";

const useDefinition = (name: string) => useSchema().data?.definitions?.[name];

const ownFields: Record<string, string[]> = {
  do: ["with", "timeout", "retry", "ok_when", "retry_when", "idempotency_key", "undo"],
  wait: ["timeout"],
  approve: ["timeout"],
  parallel: ["timeout"],
  each: ["concurrency", "timeout"],
  call: ["with", "timeout"],
};

interface NameProps {
  label: string;
  name: string;
  taken: string[];
  onRename: (name: string) => void;
  children: ReactNode;
}

function Name({ label, name, taken, onRename, children }: NameProps) {
  const { t } = useTranslation();
  const { message } = App.useApp();
  const commit = (to: string) => {
    if (taken.includes(to)) void message.warning(t("The name {{name}} is taken.", { name: to }));
    else if (to) onRename(to);
  };
  return (
    <div>
      <div className="label required">{label}</div>
      <Flex gap={2}>
        <TextInput label={label} value={name} onCommit={(to) => commit(to.trim())} />
        {children}
      </Flex>
    </div>
  );
}

export function StepForm({ step, steps, onPick }: { step: Step; steps: Step[]; onPick: (id?: string) => void }) {
  const { t } = useTranslation();
  const { edit } = useDraft();
  const actions = useActions().data?.items ?? [];
  const flows = useNames("flow").options.map(({ value }) => value);
  const type = typeOf(step.fields);
  const action = actions.find(({ name }) => name === textOf(step.fields.do));
  const exits = type === "fail" || type === "suppress" ? [] : ["next", "on_error", "on_timeout"];
  const names = [type, ...(ownFields[type] ?? []), "if", ...exits, "description"];
  const schema = only(useDefinition("Step"), names, [type]);
  if (action?.with) schema.properties = { ...schema.properties, with: action.with as Schema };
  const list = siblings(steps, step);
  const next = [...list.map(({ id }) => id).filter((id) => id !== step.id), "end"];
  const offers = {
    next,
    on_error: [...next, "hold"],
    on_timeout: [...next, "hold"],
    do: actions.map(({ name }) => name),
    call: flows,
  };
  return (
    <div className="fields">
      <Name
        label={t("Step")}
        name={step.id}
        taken={["end", "hold", ...steps.map(({ id }) => id)]}
        onRename={(id) => edit(renameStep(steps, step, id)) && onPick(id)}
      >
        <IconButton
          label={t("Move up")}
          icon={<ArrowUpOutlined />}
          onClick={step.index > 0 && (() => edit(swap(step.list, step.index - 1)))}
        />
        <IconButton
          label={t("Move down")}
          icon={<ArrowDownOutlined />}
          onClick={step.index < list.length - 1 && (() => edit(swap(step.list, step.index)))}
        />
        <IconButton
          label={t("Delete step")}
          icon={<DeleteOutlined />}
          onClick={() => edit(removeStep(steps, step)) && onPick()}
        />
      </Name>
      <Form path={pathOf(step)} schema={schema} offers={offers} />
    </div>
  );
}

const settings: Record<string, [string, string[]]> = {
  flow: [
    "Flow",
    ["on", "key", "description", "enabled", "priority", "exclusive", "overlap", "concurrency", "cancel_on", "output"],
  ],
  machine: ["Machine", ["key", "description", "retain"]],
};

/** The fields of a flow or a machine as a whole. */
export function Settings({ kind }: { kind: string }) {
  const [name = "", fields = []] = settings[kind] ?? [];
  const key = references(useDraft().text).filter((field) => field.startsWith("payload."));
  return <Form path={[]} schema={only(useDefinition(name), fields)} offers={{ key }} />;
}

export function VarsForm() {
  const { t } = useTranslation();
  return (
    <div className="fields vars">
      <span className="quiet">{t("Rules read these as vars.NAME. Put a number in quotes to keep it as text.")}</span>
      <Field path={["values"]} schema={{ type: "object" }} label={t("Value")} required />
    </div>
  );
}

export function StateForm({ state, stored, onPick }: { state: State; stored: string; onPick: (name?: string) => void }) {
  const { t } = useTranslation();
  const { root, edit } = useDraft();
  const path = [...state.within, state.name];
  const fields = ["label", "final", "timeout", "sla", "initial", "defer", "views", "replaces", "description"];
  return (
    <div className="fields">
      <Name
        label={t("State")}
        name={state.name}
        taken={["start", "any", ...stateNames(root)]}
        onRename={(to) => edit(renameState(root, state, to, stateNames(read(stored)).includes(state.name))) && onPick(to)}
      >
        <IconButton label={t("Delete state")} icon={<DeleteOutlined />} onClick={() => edit(set(path, undefined)) && onPick()} />
      </Name>
      <Form
        path={path}
        schema={only(useDefinition("State"), fields)}
        offers={{ initial: stateNames(root, [...path, "states"]) }}
      />
    </div>
  );
}

export function RowForm({ index, onSteps }: { index: number; onSteps: () => void }) {
  const { t } = useTranslation();
  const { root } = useDraft();
  const fields = ["from", "event", "when", "to", "role", "set", "on_done", "on_error", "description"];
  return (
    <div className="fields">
      <Flex justify="space-between" align="center">
        <strong>{t("Row {{n}}", { n: index + 1 })}</strong>
        <Button disabled={false} onClick={onSteps}>
          {t("Its steps")}
        </Button>
      </Flex>
      <Form
        path={["transitions", index]}
        schema={only(useDefinition("Transition"), fields, ["from", "event"])}
        offers={rowOffers(root)}
      />
    </div>
  );
}
