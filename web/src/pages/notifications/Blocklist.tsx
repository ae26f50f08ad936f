import { Button, Flex, Form, Input } from "antd";
import { useTranslation } from "react-i18next";
import { api, nullOn, type Schemas } from "../../api/client";
import { useChange, useFilters, usePages, type Page } from "../../api/hooks";
import { useRole } from "../../api/session";
import { Ask } from "../../ui/forms";
import { PagedTable } from "../../ui/PagedTable";
import { When } from "../../ui/time";

type Blocked = Schemas["Blocked"];

const route = "/api/v1/blocklist/{address}";

/** The entry for one address, however it is spelled, as a list. */
async function find(address: string): Promise<{ data: Page<Blocked> }> {
  const entry = await api.GET(route, { params: { path: { address } } }).catch(nullOn(404));
  return { data: { items: entry?.data ? [entry.data] : [], next: null } };
}

export function Blocklist() {
  const { t } = useTranslation();
  const operator = useRole("operator");
  const [{ address }, setFilters] = useFilters("address");
  const entries = usePages<Page<Blocked>>(["blocklist", address], (cursor) =>
    address ? find(address) : api.GET("/api/v1/blocklist", { params: { query: { cursor } } }),
  );
  const unblock = useChange((address: string) => api.DELETE(route, { params: { path: { address } } }), t("Unblocked"));
  const block = ({ address, reason }: { address: string; reason?: string }) =>
    api.PUT(route, { params: { path: { address } }, body: { reason } });
  const label = t("Phone, email or id");
  return (
    <div className="stack">
      <Flex justify="space-between" gap={8} wrap>
        <Input.Search
          allowClear
          aria-label={label}
          placeholder={label}
          defaultValue={address}
          onSearch={(address) => setFilters({ address })}
          style={{ width: 280 }}
        />
        {operator && (
          <Ask label={t("Block")} button={{ type: "primary" }} submit={block}>
            <Form.Item name="address" label={label} rules={[{ required: true }]}>
              <Input autoFocus />
            </Form.Item>
            <Form.Item name="reason" label={t("Reason")}>
              <Input />
            </Form.Item>
          </Ask>
        )}
      </Flex>
      <PagedTable<Blocked>
        query={entries}
        rowKey="address"
        empty={address ? t("This address is not blocked.") : t("Nobody is blocked.")}
        columns={[
          { title: t("Address"), dataIndex: "address" },
          { title: t("Reason"), dataIndex: "reason", className: "text" },
          { title: t("By"), dataIndex: "by" },
          { title: t("Time"), width: 150, render: (_, { at }) => <When at={at} /> },
          {
            hidden: !operator,
            width: 100,
            render: (_, { address }) => (
              <Button size="small" onClick={() => unblock.mutate(address)}>
                {t("Unblock")}
              </Button>
            ),
          },
        ]}
      />
    </div>
  );
}
