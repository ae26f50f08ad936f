import { useQuery } from "@tanstack/react-query";
import { Button, Card, Flex, Typography } from "antd";
import { useTranslation } from "react-i18next";
import { api, body, type Schemas } from "../api/client";
import { useChange, usePages } from "../api/hooks";
import { useRole } from "../api/session";
import { Heading } from "../ui/bits";
import { Code, Json } from "../ui/Code";
import { Ask } from "../ui/forms";
import { Loaded } from "../ui/Loaded";
import { PagedTable } from "../ui/PagedTable";
import { When } from "../ui/time";

export default function DeadLetters() {
  const { t } = useTranslation();
  const operator = useRole("operator");
  const letters = usePages(["dead-letters"], (cursor) => api.GET("/api/v1/dead-letters", { params: { query: { cursor } } }));
  return (
    <>
      <Heading>{t("Dead letters")}</Heading>
      <Card size="small">
        <PagedTable<Schemas["DeadLetter"]>
          query={letters}
          rowKey="id"
          empty={t("Every message has been taken.")}
          expandable={{ expandedRowRender: ({ id }) => <Contents id={id} /> }}
          columns={[
            { title: t("Time"), width: 150, render: (_, { at }) => <When at={at} /> },
            { title: t("Event"), dataIndex: "type", width: 170, ellipsis: true },
            { title: t("Source"), dataIndex: "source", width: 130, ellipsis: true },
            {
              title: t("Reason"),
              render: (_, { reason }) => (
                <Typography.Paragraph className="text" style={{ margin: 0 }} ellipsis={{ rows: 4, expandable: true }}>
                  {reason}
                </Typography.Paragraph>
              ),
            },
            { hidden: !operator, width: 170, render: (_, { id }) => <Remedies id={id} /> },
          ]}
        />
      </Card>
    </>
  );
}

function Remedies({ id }: { id: string }) {
  const { t } = useTranslation();
  const params = { path: { id } };
  const replay = useChange(() => api.POST("/api/v1/dead-letters/{id}/replay", { params }), t("Replayed"));
  return (
    <Flex gap={6}>
      <Button size="small" loading={replay.isPending} onClick={() => replay.mutate()}>
        {t("Replay")}
      </Button>
      <Ask
        label={t("Discard")}
        button={{ size: "small", danger: true }}
        submit={() => api.DELETE("/api/v1/dead-letters/{id}", { params })}
      >
        {t("It is deleted for good, and nothing will take it.")}
      </Ask>
    </Flex>
  );
}

function Contents({ id }: { id: string }) {
  const { t } = useTranslation();
  const query = useQuery({
    queryKey: ["dead-letter", id],
    queryFn: () => body(api.GET("/api/v1/dead-letters/{id}", { params: { path: { id } } })),
  });
  return (
    <Loaded query={query}>
      {({ raw, payload }) =>
        raw ? (
          <div className="columns">
            <Code text={showBytes(raw.body) || t("The body is empty.")} />
            <Json value={raw.envelope} />
            <Typography.Link download={`${id}.bin`} href={`data:application/octet-stream;base64,${raw.body}`}>
              {t("Download the bytes")}
            </Typography.Link>
          </div>
        ) : (
          <Json value={payload} />
        )
      }
    </Loaded>
  );
}

function showBytes(base64: string): string {
  return new TextDecoder().decode(Uint8Array.from(atob(base64), (char) => char.charCodeAt(0)));
}
