import { ArrowUpOutlined, DeleteOutlined } from "@ant-design/icons";
import { Button, Flex, Table } from "antd";
import { useState } from "react";
import { useTranslation } from "react-i18next";
import type { Schemas } from "../api/client";
import { useDraft } from "./draft";
import { Field } from "./Field";
import { IconButton, TextInput } from "./inputs";
import { useSchema } from "./schema";
import { rowOffers } from "./states";
import { at, listOf, textOf, typed } from "./value";
import { set, swap } from "./yaml";

interface Props {
  picked?: number;
  findings: Schemas["Finding"][];
  onPick: (index?: number) => void;
}

/** A row has four controls, and hundreds of rows would make every key slow. */
const pageSize = 25;

/** A machine's table of transitions. */
export function Rows({ picked, findings, onPick }: Props) {
  const { t } = useTranslation();
  const { root, edit } = useDraft();
  const properties = useSchema().data?.definitions?.Transition?.properties;
  const offers = rowOffers(root);
  // The table turns to the row that is picked, such as one that was just added.
  const [turned, setTurned] = useState({ page: 1, picked: undefined as number | undefined });
  if (picked !== turned.picked)
    setTurned({ page: picked === undefined ? turned.page : 1 + Math.floor(picked / pageSize), picked });
  const column = (name: string, title: string, width: string) => ({
    title,
    width,
    render: (_: unknown, { index }: { index: number }) => {
      const [path, label] = [["transitions", index, name], `${title} ${index + 1}`];
      if (name !== "when") return <Field path={path} schema={properties?.[name] ?? {}} label={label} offers={offers} ruled />;
      const commit = (text: string) => edit(set(path, text ? typed(text) : undefined));
      return <TextInput label={label} value={textOf(at(root, path))} onCommit={commit} />;
    },
  });
  return (
    <Table
      className="rows"
      size="small"
      tableLayout="fixed"
      rowKey="index"
      pagination={{
        pageSize,
        current: turned.page,
        hideOnSinglePage: true,
        showSizeChanger: false,
        onChange: (page) => setTurned({ page, picked }),
      }}
      dataSource={listOf(at(root, ["transitions"])).map((_, index) => ({ index }))}
      rowClassName={({ index }) => (index === picked ? "ant-table-row-selected" : "")}
      columns={[
        {
          width: 44,
          render: (_, { index }) => (
            <Button
              type="link"
              disabled={false}
              danger={findings.some(({ row }) => row === index + 1)}
              aria-label={t("Row {{n}}", { n: index + 1 })}
              onClick={() => onPick(index)}
            >
              {index + 1}
            </Button>
          ),
        },
        column("from", t("From"), "19%"),
        column("event", t("Event"), "27%"),
        column("when", t("Condition"), "22%"),
        column("to", t("To"), "17%"),
        {
          width: 60,
          render: (_, { index }) => (
            <Flex>
              <IconButton
                label={t("Move up")}
                icon={<ArrowUpOutlined />}
                onClick={index > 0 && (() => edit(swap(["transitions"], index - 1)) && onPick(index - 1))}
              />
              <IconButton
                label={t("Delete row")}
                icon={<DeleteOutlined />}
                onClick={() => edit(set(["transitions", index], undefined)) && onPick()}
              />
            </Flex>
          ),
        },
      ]}
    />
  );
}
