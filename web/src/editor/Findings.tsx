import { CheckCircleFilled, CloseCircleFilled, WarningFilled } from "@ant-design/icons";
import { Alert } from "antd";
import { useTranslation } from "react-i18next";
import type { Schemas } from "../api/client";
import { Unreachable } from "../api/reach";

interface Props {
  findings?: Schemas["Finding"][];
  error: Error | null;
  onPick: (finding: Schemas["Finding"]) => void;
}

export function Findings({ findings, error, onPick }: Props) {
  const { t } = useTranslation();
  if (error instanceof Unreachable) return <div className="findings quiet">{t("This could not be checked.")}</div>;
  if (error) return <Alert banner title={`${t("This could not be checked.")} ${error.message}`} />;
  return (
    <div className="findings" role="status" aria-label={t("Findings")}>
      {!findings && <span className="quiet">{t("Checking…")}</span>}
      {findings?.length === 0 && (
        <span>
          <CheckCircleFilled className="success" aria-hidden /> {t("No problems found")}
        </span>
      )}
      {findings?.map((finding, i) => (
        <button type="button" key={i} onClick={() => onPick(finding)}>
          {finding.severity === "error" ? <CloseCircleFilled className="error" /> : <WarningFilled className="warning" />}{" "}
          {t("Line {{n}}", { n: finding.line })} · {finding.message}{" "}
          <span className="quiet">{finding.fix && `— ${finding.fix}`}</span>
        </button>
      ))}
    </div>
  );
}
