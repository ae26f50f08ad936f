import { ArrowUpOutlined, CloseOutlined, PlusOutlined } from "@ant-design/icons";
import { Button, Dropdown, Flex, Select } from "antd";
import { useState } from "react";
import { useTranslation } from "react-i18next";
import { useWord } from "../i18n";
import { ConditionInput } from "./ConditionInput";
import { useDraft } from "./draft";
import { AddButton, IconButton, TextInput } from "./inputs";
import { resolve, shapeOf, useSchema, type Schema } from "./schema";
import { beforeDefault, note } from "./steps";
import { at, entriesOf, isScalar, listOf, shown, textOf, typed, unused, type Path, type Value } from "./value";
import { insert, rename, set, swap } from "./yaml";

export interface FieldProps {
  path: Path;
  schema: Schema;
  label: string;
  /** An empty field stays in the source. */
  required?: boolean;
  /** What to offer for the fields with these names. */
  offers?: Record<string, string[]>;
}

/** Shown even while they are empty. */
const common = ["on", "key", "event", "when", "if", "with", "body", "data", "next", "on_error", "to"];
const conditions = ["when", "if", "ok_when", "retry_when"];
const labels: Record<string, string> = { on: "triggers", if: "only if", do: "action", with: "arguments", switch: "cases" };

/** The controls for the properties of an object. Those that are seldom used wait in a menu. */
export function Form({ path, schema, offers }: Omit<FieldProps, "label">) {
  const { t } = useTranslation();
  const word = useWord();
  const { root, readOnly } = useDraft();
  const [opened, setOpened] = useState<string[]>([]);
  const labelOf = (name: string) => word(labels[name] ?? name).replace(/^./, (first) => first.toUpperCase());
  const needs = (name: string) => schema.required?.includes(name) ?? false;
  const visible = (name: string) =>
    at(root, [...path, name]) !== undefined || (!readOnly && (needs(name) || common.includes(name) || opened.includes(name)));
  const rank = (name: string) => (!needs(name) ? 0 : name === "next" ? 1 : -1); // A case reads "when, next".
  const properties = Object.entries(schema.properties ?? {}).sort(([a], [b]) => rank(a) - rank(b));
  const more = properties.filter(([name]) => !visible(name)).map(([name]) => ({ key: name, label: labelOf(name) }));
  return (
    <div className="fields">
      {properties
        .filter(([name]) => visible(name))
        .map(([name, property]) => (
          <div key={name}>
            <div className={`label ${needs(name) ? "required" : ""}`} title={property.description}>
              {labelOf(name)}
            </div>
            <Field path={[...path, name]} schema={property} label={labelOf(name)} required={needs(name)} offers={offers} ruled />
          </div>
        ))}
      {!readOnly && more.length > 0 && (
        <Dropdown trigger={["click"]} menu={{ items: more, onClick: ({ key }) => setOpened([...opened, key]) }}>
          <Button type="link" className="more">
            {t("More fields")}
          </Button>
        </Dropdown>
      )}
    </div>
  );
}

/** The control for one value. A ruled one has its name from a schema, and not from the person. */
export function Field({ ruled, ...props }: FieldProps & { ruled?: boolean }) {
  const { t } = useTranslation();
  const { root, edit, readOnly } = useDraft();
  const definitions = useSchema().data;
  const { path, label, required } = props;
  const value = at(root, path);
  const schema = resolve(definitions, props.schema, value);
  const name = ruled && !path.includes("with") ? String(path.at(-1)) : "";
  const options = props.offers?.[name];
  const put = (next: Value | undefined) => void edit(set(path, next));
  const commit = (text: string) => put(text || required ? typed(text) : undefined);
  switch (shapeOf(definitions, schema, value)) {
    case "form":
      return (
        <div className="nested">
          <Form {...props} schema={schema} />
        </div>
      );
    case "pairs":
      return <Pairs {...props} schema={schema} />;
    case "list":
      return <List {...props} schema={schema} />;
    case "words":
      return (
        <Select
          mode="tags"
          className="wide"
          aria-label={label}
          value={listOf(value).map(shown)}
          options={options?.map((value) => ({ value }))}
          notFoundContent={null}
          onChange={(words) => {
            const items = words.map(typed);
            put(items.length > 1 || (items.length && (Array.isArray(value) || !name)) ? items : items[0]);
          }}
        />
      );
    case "choice":
      return (
        <Select
          className="wide"
          aria-label={label}
          allowClear={!required}
          value={textOf(value) || undefined}
          options={(schema.enum ?? [true, false]).map((choice) => ({ value: String(choice) }))}
          onChange={(choice?: string) => commit(choice ?? "")}
        />
      );
    case "text": {
      if (conditions.includes(name)) return <ConditionInput label={label} value={textOf(value)} onCommit={commit} />;
      const onlyText = [schema.type].flat().join() === "string";
      const items = [
        { key: "fields", label: t("Named values"), onClick: () => put({ name: "" }) },
        { key: "list", label: t("A list"), onClick: () => put([""]) },
      ];
      return (
        <Flex gap={2} className="wide">
          <TextInput
            label={label}
            value={onlyText ? textOf(value) : shown(value)}
            options={options}
            onCommit={(text) => (onlyText && text ? put(text) : commit(text))}
          />
          {!schema.type && !textOf(value) && !readOnly && (
            <Dropdown trigger={["click"]} menu={{ items }}>
              <Button type="text" icon={<PlusOutlined />} aria-label={t("Several values")} />
            </Dropdown>
          )}
        </Flex>
      );
    }
  }
}

/** Values under names that the person chooses. */
function Pairs({ path, schema }: FieldProps) {
  const { t } = useTranslation();
  const { root, edit } = useDraft();
  const pairs = entriesOf(at(root, path));
  const names = pairs.map(([name]) => name);
  const inner = typeof schema.additionalProperties === "object" ? schema.additionalProperties : {};
  // The steps of a branch are edited on the graph.
  const branches = path.at(-1) === "parallel" && inner.type === "array";
  const fresh = unused(branches ? "branch" : "name", names);
  const first = branches ? [note(`${textOf(at(root, [...path.slice(0, -1), "id"]))}_${fresh}`)] : "";
  return (
    <div className="fields">
      {pairs.map(([name, value]) => (
        <div className={`pair ${branches || isScalar(value) ? "" : "deep"}`} key={name}>
          <TextInput label={t("Name")} value={name} onCommit={(to) => to && edit(rename(path, name, to))} />
          <div>{!branches && <Field path={[...path, name]} schema={inner} label={name} required />}</div>
          <IconButton label={t("Remove")} icon={<CloseOutlined />} onClick={() => edit(set([...path, name], undefined))} />
        </div>
      ))}
      <AddButton onClick={() => edit(set([...path, fresh], first))}>{branches ? t("Branch") : t("Value")}</AddButton>
    </div>
  );
}

const firstItems: Record<string, Value> = { on: { event: "something.happened" }, switch: { when: typed("false"), next: "end" } };

function List({ path, schema, label, offers }: FieldProps) {
  const { t } = useTranslation();
  const { root, edit } = useDraft();
  const value = at(root, path);
  const items = listOf(value);
  const first = (schema.items && (firstItems[String(path.at(-1))] ?? {})) ?? "";
  return (
    <div className="fields">
      {items.map((_, i) => {
        const item = Array.isArray(value) ? [...path, i] : path;
        return (
          <div className="item" key={i}>
            <Field path={item} schema={schema.items ?? {}} label={`${label} ${i + 1}`} offers={offers} required />
            <Flex vertical={!!schema.items}>
              <IconButton label={t("Remove")} icon={<CloseOutlined />} onClick={() => edit(set(item, undefined))} />
              <IconButton label={t("Move up")} icon={<ArrowUpOutlined />} onClick={i > 0 && (() => edit(swap(path, i - 1)))} />
            </Flex>
          </div>
        );
      })}
      <AddButton onClick={() => edit(insert(path, path.at(-1) === "switch" ? beforeDefault(items) : items.length, first))}>
        {t("Add")}
      </AddButton>
    </div>
  );
}
