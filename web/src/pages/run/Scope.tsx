import { useQuery } from "@tanstack/react-query";
import { Form, Radio, Typography } from "antd";
import { useTranslation } from "react-i18next";
import { api, body, type Schemas } from "../../api/client";
import type { RunFilter } from "./RunTable";

type Wait = Schemas["Wait"];

/** Names the first few of the waits that an operation means. */
function Place({ waits }: { waits: Wait[] }) {
  const name = ({ step, item, title }: Wait) => [item === undefined ? step : `${step}[${item}]`, title];
  const names = waits.slice(0, 3).map((wait) => name(wait).filter(Boolean).join(" · "));
  return <strong className="text">{names.join(", ") + (waits.length > 3 ? ", …" : "")}</strong>;
}

/** Says where in a run an operation acts, or asks if there is a choice. */
export function Places({ choices }: { choices: Wait[][] }) {
  const { t } = useTranslation();
  if (choices.length < 2)
    return (
      choices[0] && (
        <Typography.Paragraph>
          <Place waits={choices[0]} />
        </Typography.Paragraph>
      )
    );
  return (
    <Form.Item name="choice" label={t("Step")} rules={[{ required: true }]}>
      <Radio.Group
        vertical
        className="few"
        options={choices.map((waits, value) => ({ value, label: <Place waits={waits} /> }))}
      />
    </Form.Item>
  );
}

export function Picked({ runs, waitsOf }: { runs: Schemas["Run"][]; waitsOf: (run: Schemas["Run"]) => Wait[] }) {
  const { t } = useTranslation();
  const n = runs.length;
  return (
    <>
      <strong>{n === 1 ? t("This applies to the picked run.") : t("This applies to the {{n}} picked runs.", { n })}</strong>
      <ul className="few">
        {runs.map((run) => (
          <li key={run.id} className="text">
            {run.name} {run.key || run.id} <Place waits={waitsOf(run)} />
          </li>
        ))}
      </ul>
    </>
  );
}

/** Counts the runs that a filter matches, up to a page of the largest size. */
export function Matching({ filter }: { filter: RunFilter }) {
  const { t } = useTranslation();
  const { data, error } = useQuery({
    queryKey: ["matching", filter],
    queryFn: () => body(api.GET("/api/v1/runs", { params: { query: { ...filter, limit: 1000 } } })),
    select: ({ items, next }) => `${items.length.toLocaleString()}${next ? "+" : ""}`,
    gcTime: 0,
  });
  return (
    <Typography.Paragraph>
      {t("This applies to every run that matches the filters, also those not shown.")}{" "}
      <strong role="status">{data ? t("Runs that match now: {{n}}", { n: data }) : (error?.message ?? t("Counting…"))}</strong>
    </Typography.Paragraph>
  );
}
