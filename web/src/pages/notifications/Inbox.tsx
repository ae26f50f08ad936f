import { Badge, Button, Flex, Input } from "antd";
import { useTranslation } from "react-i18next";
import { api, type Schemas } from "../../api/client";
import { useChange, useFilters, usePages } from "../../api/hooks";
import { useRole } from "../../api/session";
import { Nothing, RunLink } from "../../ui/bits";
import { PagedTable } from "../../ui/PagedTable";
import { When } from "../../ui/time";

export function Inbox() {
  const { t } = useTranslation();
  const [{ receiver }, setFilters] = useFilters("receiver");
  const label = t("Receiver's id");
  return (
    <div className="stack">
      <Input.Search
        aria-label={label}
        placeholder={label}
        defaultValue={receiver}
        onSearch={(receiver) => setFilters({ receiver })}
        style={{ width: 280 }}
      />
      {receiver ? <Messages receiver={receiver} /> : <Nothing text={t("Enter a receiver's id to see their messages.")} />}
    </div>
  );
}

function Messages({ receiver }: { receiver: string }) {
  const { t } = useTranslation();
  const operator = useRole("operator");
  const path = { receiver };
  const inbox = usePages(["inbox", receiver], (cursor) =>
    api.GET("/api/v1/inbox/{receiver}", { params: { path, query: { cursor } } }),
  );
  const readAll = useChange(() => api.POST("/api/v1/inbox/{receiver}/read", { params: { path } }));
  const unread = inbox.data?.pages[0]?.unread ?? 0;
  return (
    <>
      <Flex gap={12} align="center">
        {t("{{n}} unread", { n: unread })}
        {operator && unread > 0 && (
          <Button size="small" onClick={() => readAll.mutate()}>
            {t("Mark all as read")}
          </Button>
        )}
      </Flex>
      <PagedTable<Schemas["Message"]>
        query={inbox}
        rowKey="id"
        empty={t("This inbox is empty.")}
        columns={[
          {
            title: t("Title"),
            width: "28%",
            render: (_, { read, title }) => <Badge status={read ? "default" : "processing"} text={title} />,
          },
          { title: t("Body"), dataIndex: "body", className: "text" },
          { title: t("Run"), width: 130, render: (_, { run }) => <RunLink id={run} /> },
          { title: t("Time"), width: 150, render: (_, { at }) => <When at={at} /> },
        ]}
      />
    </>
  );
}
