import { useQuery } from "@tanstack/react-query";
import { Button, Drawer, Skeleton, Tabs, Tag } from "antd";
import { useState } from "react";
import { useTranslation } from "react-i18next";
import { api, body, type Schemas } from "../api/client";
import { usePages } from "../api/hooks";
import { useRole } from "../api/session";
import { Code } from "../ui/Code";
import { Ask } from "../ui/forms";
import { Loaded } from "../ui/Loaded";
import { PagedTable } from "../ui/PagedTable";
import { When } from "../ui/time";
import { Changes, Refusal } from "./Review";

interface Props {
  kind: string;
  name: string;
  /** Tells of the new version, and its text. */
  onRolledBack: (version: number, source: string) => void;
  onClose: () => void;
}

export function Versions(props: Props) {
  const { t } = useTranslation();
  const { kind, name, onClose } = props;
  const [open, setOpen] = useState<number>();
  const versions = usePages(["versions", kind, name], (cursor) =>
    api.GET("/api/v1/definitions/{kind}/{name}/versions", { params: { path: { kind, name }, query: { cursor } } }),
  );
  return (
    <Drawer open size={720} title={t("Versions")} onClose={onClose}>
      <PagedTable<Schemas["Definition"]>
        query={versions}
        rowKey="version"
        empty={t("Nothing is saved yet.")}
        expandable={{
          showExpandColumn: false,
          expandedRowKeys: open ? [open] : [],
          expandedRowRender: ({ version }) => version === open && <Version {...props} version={version} />,
        }}
        columns={[
          { title: t("Version"), dataIndex: "version" },
          { title: t("By"), dataIndex: "by" },
          { title: t("Time"), render: (_, { at }) => <When at={at} exact /> },
          {
            align: "right",
            render: (_, { version, deleted }) =>
              deleted ? (
                <Tag>{t("deleted")}</Tag>
              ) : (
                <Button
                  size="small"
                  aria-expanded={version === open}
                  onClick={() => setOpen(version === open ? undefined : version)}
                >
                  {t("Show")}
                </Button>
              ),
          },
        ]}
      />
    </Drawer>
  );
}

function Version({ kind, name, version, onRolledBack }: Props & { version: number }) {
  const { t } = useTranslation();
  const editor = useRole("editor");
  const path = { kind, name };
  const stored = useQuery({
    queryKey: ["version", kind, name, version],
    queryFn: () => body(api.GET("/api/v1/definitions/{kind}/{name}", { params: { path, query: { version } } })),
  });
  const rollBack = (dry_run: boolean) =>
    body(api.POST("/api/v1/definitions/{kind}/{name}/rollback", { params: { path, query: { dry_run } }, body: { version } }));
  const dryRun = useQuery({
    queryKey: ["roll back", kind, name, version],
    queryFn: () => rollBack(true),
    enabled: editor,
    gcTime: 0,
  });
  return (
    <Loaded query={stored}>
      {({ source }) => {
        if (!editor) return <Code text={source} />;
        const changes = dryRun.error ? (
          <Refusal error={dryRun.error} />
        ) : dryRun.data ? (
          <Changes saved={dryRun.data} />
        ) : (
          <Skeleton active />
        );
        const submit = async () => onRolledBack((await rollBack(false)).definitions[0]?.version ?? version, source);
        return (
          <Tabs
            size="small"
            items={[
              { key: "changes", label: t("What rolling back changes"), children: changes },
              { key: "source", label: "YAML", children: <Code text={source} /> },
            ]}
            tabBarExtraContent={
              <Ask
                label={t("Roll back")}
                button={{ size: "small", disabled: !dryRun.data?.definitions[0]?.changed }}
                submit={submit}
              >
                {t("Version {{version}} is saved as a new version, and takes the place of the text in the editor.", { version })}
              </Ask>
            }
          />
        );
      }}
    </Loaded>
  );
}
