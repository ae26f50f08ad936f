import { useMutation, useQuery } from "@tanstack/react-query";
import { Alert, Button, Flex, InputNumber, Modal, Radio, Skeleton, Steps } from "antd";
import { useState } from "react";
import { useTranslation } from "react-i18next";
import { memberOf, useCanary } from "../api/canary";
import { api, asYAML, body, hasStatus, type Schemas } from "../api/client";
import { Backtest } from "./Backtest";
import { Changes, Refusal } from "./Review";
import { at, textOf } from "./value";
import { read } from "./yaml";

interface Props {
  source: string;
  /** What the text began as. A new definition has version 0. */
  stored: { kind: string; name: string; version: number };
  onSaved: (saved: Schemas["SavedDefinition"]) => void;
  onClose: () => void;
}

/** A text that is given another name is saved as a new definition. */
function baseOf(source: string, stored: Props["stored"]): Props["stored"] {
  const root = read(source);
  const [kind, name] = [textOf(at(root, ["kind"])) || stored.kind, textOf(at(root, ["name"])) || stored.name];
  return { kind, name, version: kind === stored.kind && name === stored.name ? stored.version : 0 };
}

/** Takes a draft through its diff and a back-test, to a canary or to all keys. */
export function Save({ source, stored, onSaved, onClose }: Props) {
  const { t } = useTranslation();
  const [base] = useState(() => baseOf(source, stored));
  const { kind, name } = base;
  const running = useCanary().data;
  const onTrial = !!memberOf(running, kind, name);
  const [stage, setStage] = useState(0);
  const [version, setVersion] = useState(base.version);
  const [chosen, setChosen] = useState<number>();
  const share = chosen ?? (onTrial ? running?.share : undefined);

  const put = (query: { dry_run?: boolean; canary?: number }) =>
    body(
      api.PUT("/api/v1/definitions", {
        ...asYAML(source),
        params: { query: { ...query, base: [`${kind}/${name}@${version}`] } },
      }),
    );
  const dryRun = useQuery({
    queryKey: ["dry run", source, version, onTrial],
    queryFn: () => put({ dry_run: true, canary: onTrial ? running?.share : undefined }),
    staleTime: "static",
    gcTime: 0,
  });
  const save = useMutation({
    mutationFn: () => put({ canary: share }),
    onSuccess: ({ definitions }) => {
      const saved = definitions.find((one) => one.kind === kind && one.name === name) ?? definitions[0];
      if (saved) onSaved(saved);
    },
  });
  const error = save.error ?? dryRun.error;
  const newest = useQuery({
    queryKey: ["newest", kind, name, version],
    queryFn: () =>
      body(api.GET("/api/v1/definitions/{kind}/{name}/versions", { params: { path: { kind, name }, query: { limit: 1 } } })),
    enabled: hasStatus(error, 409),
    gcTime: 0,
  }).data?.items[0];
  const changes = dryRun.data?.definitions.some(({ changed }) => changed);

  const footer = [
    <Button key="back" onClick={() => (stage ? setStage(stage - 1) : onClose())}>
      {stage ? t("Back") : t("Keep editing")}
    </Button>,
    <Button
      key="on"
      type="primary"
      disabled={!changes}
      loading={save.isPending}
      onClick={() => (stage < 2 ? setStage(stage + 1) : save.mutate())}
    >
      {stage < 2 ? t("Continue") : share ? t("Start the canary") : t("Publish")}
    </Button>,
  ];
  return (
    <Modal open centered width={820} title={t("Save {{name}}", { name })} footer={footer} onCancel={onClose}>
      <Steps size="small" current={stage} items={[{ title: t("Changes") }, { title: t("Back-test") }, { title: t("Publish") }]} />
      <div className="stack stage">
        {error && newest && newest.version !== version ? (
          <Alert
            type="warning"
            showIcon
            title={t("{{by}} saved version {{version}} while you were editing.", { by: newest.by, version: newest.version })}
            description={t("Nothing of yours is saved or lost. Saving over it would undo their change, so compare first.")}
            action={
              <Button onClick={() => (save.reset(), setVersion(newest.version), setStage(0))}>{t("Compare with theirs")}</Button>
            }
          />
        ) : (
          error && <Refusal error={error} />
        )}
        {stage === 0 && (dryRun.data ? <Changes saved={dryRun.data} /> : !error && <Skeleton active />)}
        {stage === 1 && <Backtest source={source} />}
        {stage === 2 && (
          <>
            <Radio.Group
              vertical
              value={share !== undefined}
              onChange={(event) => setChosen(event.target.value ? (running?.share ?? 10) : undefined)}
              options={[
                { value: false, label: t("Publish for all keys"), disabled: onTrial },
                {
                  value: true,
                  label: t("Try it on some keys first, as a canary"),
                  disabled: !["flow", "notification", "vars"].includes(kind),
                },
              ]}
            />
            {share !== undefined && (
              <Flex gap={8} align="center">
                {t("Share of keys")}
                <InputNumber
                  aria-label={t("Share of keys")}
                  min={1}
                  max={99}
                  precision={0}
                  suffix="%"
                  value={share}
                  onChange={(n) => n && setChosen(n)}
                />
              </Flex>
            )}
            {share !== undefined && running && (
              <Alert type="info" showIcon title={t("This joins the canary in progress, and sets its share.")} />
            )}
            <span className="quiet">{t("Runs that have begun keep their version. You can roll back under Versions.")}</span>
          </>
        )}
      </div>
    </Modal>
  );
}
