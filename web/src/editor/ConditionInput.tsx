import { CloseOutlined } from "@ant-design/icons";
import { Button, Flex, Select } from "antd";
import { useState } from "react";
import { useTranslation } from "react-i18next";
import type { Text } from "../i18n";
import { operators, parseCondition, references, spellCondition, type Clause, type Condition, type Operator } from "./condition";
import { useDraft } from "./draft";
import { AddButton, IconButton, TextInput, type TextProps } from "./inputs";

const operatorNames: Record<Operator, Text> = {
  "==": "is",
  "!=": "is not",
  ">": "is over",
  ">=": "is at least",
  "<": "is under",
  "<=": "is at most",
  contains: "contains",
  startsWith: "starts with",
  endsWith: "ends with",
  in: "is one of",
  "not in": "is none of",
};

const blank: Clause = { field: "", operator: "==", value: "" };

/** Builds a condition from fields, operators and values. One that says more than that is edited as text. */
export function ConditionInput({ label, value, onCommit }: TextProps) {
  const { t } = useTranslation();
  const { text, readOnly } = useDraft();
  const [asText, setAsText] = useState(false);
  // Clauses that are half filled in are not in the source, so they are kept here until the source changes otherwise.
  const [pending, setPending] = useState<{ of: string; condition: Condition }>();
  const parsed = value === "false" ? { join: "&&" as const, clauses: [blank] } : parseCondition(value);
  const condition = pending?.of === value ? pending.condition : parsed;
  const toggle = condition && !readOnly && (
    <Button type="link" onClick={() => setAsText(!asText)}>
      {asText ? t("Use the builder") : t("Write as text")}
    </Button>
  );
  if (!condition || asText) {
    return (
      <Flex vertical align="end">
        <TextInput label={label} value={value} onCommit={onCommit} />
        {toggle}
      </Flex>
    );
  }
  const { join, clauses } = condition;
  const change = (changes: Partial<Condition>) => {
    const next = { ...condition, ...changes };
    const spelt = spellCondition(next);
    // Half a clause must not lift a condition, and let everything through.
    const source = spelt || !next.clauses.length || !value ? spelt : "false";
    setPending({ of: source, condition: next });
    if (source !== value) onCommit(source);
  };
  return (
    <div className="fields" role="group" aria-label={label}>
      {clauses.length > 1 && (
        <Select
          aria-label={t("How the conditions join")}
          value={join}
          options={[
            { value: "&&", label: t("All of these hold") },
            { value: "||", label: t("Any of these holds") },
          ]}
          onChange={(join) => change({ join })}
        />
      )}
      {clauses.map((clause, i) => {
        const update = (changes: Partial<Clause>) => change({ clauses: clauses.with(i, { ...clause, ...changes }) });
        return (
          <div className="clause" key={i}>
            <TextInput
              label={t("Field")}
              placeholder="payload.amount"
              value={clause.field}
              options={references(text)}
              onCommit={(field) => update({ field })}
            />
            <IconButton
              label={t("Remove")}
              icon={<CloseOutlined />}
              onClick={() => change({ clauses: clauses.toSpliced(i, 1) })}
            />
            <Flex gap={4} align="start">
              <Select
                aria-label={t("Comparison")}
                value={clause.operator}
                virtual={false}
                popupMatchSelectWidth={false}
                options={operators.map((value) => ({ value, label: t(operatorNames[value]) }))}
                onChange={(operator) => update({ operator })}
              />
              <TextInput
                label={t("Value")}
                placeholder={t("Value")}
                value={clause.value}
                onCommit={(value) => update({ value })}
              />
            </Flex>
          </div>
        );
      })}
      <Flex justify="space-between" wrap>
        <AddButton onClick={() => setPending({ of: value, condition: { join, clauses: [...clauses, blank] } })}>
          {t("Condition")}
        </AddButton>
        {toggle}
      </Flex>
    </div>
  );
}
