import { useQuery } from "@tanstack/react-query";
import { Alert, Card, Flex, Table, Tag } from "antd";
import { useTranslation } from "react-i18next";
import { api, body, type Schemas } from "../../api/client";
import { live } from "../../api/hooks";
import { Loaded } from "../../ui/Loaded";
import { When } from "../../ui/time";

type Backlog = Schemas["LaneBacklog"];

export function Cluster({ backlogs }: { backlogs: Backlog[] }) {
  const { t } = useTranslation();
  const status = useQuery({ queryKey: ["status"], queryFn: () => body(api.GET("/api/v1/status")), refetchInterval: live });
  return (
    <div className="columns">
      <Card size="small" title={t("Backlogs")}>
        <Table<Backlog>
          size="small"
          rowKey="lane"
          pagination={false}
          dataSource={backlogs}
          locale={{ emptyText: t("No work is waiting.") }}
          columns={[
            { title: t("Lane"), dataIndex: "lane", ellipsis: true },
            { title: t("Waiting"), width: 100, render: (_, { count, more }) => `${count.toLocaleString()}${more ? "+" : ""}` },
            { title: t("Oldest"), width: 150, render: (_, { oldest }) => <When at={oldest} /> },
          ]}
        />
      </Card>
      <Card size="small" title={t("Nodes, brokers and breakers")}>
        <Loaded query={status}>
          {({ nodes }) => (
            <ol className="timeline">
              {nodes.map((node) => (
                <Node key={node.node} node={node} />
              ))}
            </ol>
          )}
        </Loaded>
      </Card>
    </div>
  );
}

function Node({ node }: { node: Schemas["NodeStatus"] }) {
  const { t } = useTranslation();
  const open = node.lanes.filter((lane) => lane.open);
  const errors = [node.storage_error, node.directory_error, ...node.brokers.map((broker) => broker.error ?? broker.blocked)];
  return (
    <li className="stack" style={{ gap: 6 }}>
      <div className="line">
        <strong>{node.host}</strong> <span className="quiet">{t("revision {{revision}}", node)}</span> <When at={node.started} />
      </div>
      <Flex gap={4} wrap>
        {node.brokers.map(({ name, connected }) => (
          <Tag key={name} color={connected ? "success" : "error"}>
            {name}: {connected ? t("connected") : t("disconnected")}
          </Tag>
        ))}
        {open.map(({ name }) => (
          <Tag key={name} color="error">
            {name}: {t("breaker open")}
          </Tag>
        ))}
        {open.length === 0 && <Tag color="success">{t("no breaker is open")}</Tag>}
      </Flex>
      {errors.map((error, i) => error && <Alert key={i} type="error" title={<span className="text">{error}</span>} />)}
      {node.directory_drift && <Alert type="warning" title={<span className="text">{node.directory_drift.join("\n")}</span>} />}
    </li>
  );
}
