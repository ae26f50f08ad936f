import { Alert, Button, Card, Form, Select, Tag } from "antd";
import { useMutation } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { useTranslation } from "react-i18next";
import { api, body } from "../../api/client";
import { useNames } from "../../api/definitions";
import { optionalJSON } from "../../api/json";
import { Nothing, Status } from "../../ui/bits";
import { JsonField } from "../../ui/forms";

interface Values {
  name: string;
  to?: string;
  data?: string;
}

interface RehearsalProps<Result> {
  kind: "notification" | "channel";
  labels: { name: string; data: string; submit: string; idle: string };
  send: (name: string, to: unknown, data: unknown) => Promise<Result>;
  children: (result: Result) => ReactNode;
}

/** A form on the left, and what came of it on the right. */
function Rehearsal<Result>({ kind, labels, send, children }: RehearsalProps<Result>) {
  const { t } = useTranslation();
  const names = useNames(kind).options;
  const result = useMutation({ mutationFn: ({ name, to, data }: Values) => send(name, optionalJSON(to), optionalJSON(data)) });
  return (
    <div className="columns">
      <Form<Values> layout="vertical" requiredMark={false} onFinish={(values) => result.mutate(values)}>
        <Form.Item name="name" label={labels.name} rules={[{ required: true }]}>
          <Select showSearch options={names} />
        </Form.Item>
        <JsonField name="to" label={t("Receiver")} example='{"id": "42", "phone": "13800000000"}' />
        <JsonField name="data" label={labels.data} example="{}" />
        <Button type="primary" htmlType="submit" loading={result.isPending}>
          {labels.submit}
        </Button>
      </Form>
      <div className="stack">
        {result.error && <Alert type="error" showIcon title={result.error.message} />}
        {result.isIdle && <Nothing text={labels.idle} />}
        {result.isSuccess && children(result.data)}
      </div>
    </div>
  );
}

export function Preview() {
  const { t } = useTranslation();
  return (
    <Rehearsal
      kind="notification"
      labels={{ name: t("Notification"), data: t("Data"), submit: t("Preview"), idle: t("A preview sends and stores nothing.") }}
      send={(name, to, data) =>
        body(api.POST("/api/v1/notifications/{name}/preview", { params: { path: { name } }, body: { to, data } }))
      }
    >
      {({ messages }) =>
        messages.map((message) => (
          <Card key={message.receiver} size="small" title={message.title} extra={message.receiver}>
            <p className="text">{message.body}</p>
            {message.route.map((channel) => (
              <Tag key={channel}>{channel}</Tag>
            ))}
            <p className="quiet">{message.unrouted}</p>
            {message.stopped && <Alert type="warning" showIcon title={message.stopped} />}
          </Card>
        ))
      }
    </Rehearsal>
  );
}

export function ChannelTest() {
  const { t } = useTranslation();
  return (
    <Rehearsal
      kind="channel"
      labels={{
        name: t("Channel"),
        data: t("Overrides, such as an SMS template"),
        submit: t("Send one message"),
        idle: t("This sends a real message."),
      }}
      send={(name, to, data) =>
        body(api.POST("/api/v1/channels/{name}/test", { params: { path: { name } }, body: { to, with: data } }))
      }
    >
      {({ outcome, detail }) => (
        <Card size="small">
          <Status of={outcome} /> <span className="text">{detail}</span>
        </Card>
      )}
    </Rehearsal>
  );
}
