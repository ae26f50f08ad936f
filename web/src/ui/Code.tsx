import { Button } from "antd";
import { useMemo, useState } from "react";
import { useTranslation } from "react-i18next";
import { showJSON } from "../api/json";

/** A browser takes about a second to lay out a megabyte, so what is past this many characters waits to be asked for. */
const preview = 20_000;

export function Code({ text }: { text: string }) {
  const { t } = useTranslation();
  const [whole, setWhole] = useState(false);
  const cut = !whole && text.length > preview;
  return (
    <div>
      <pre className="code" tabIndex={0}>
        {cut ? `${text.slice(0, preview)}…` : text}
      </pre>
      {cut && (
        <Button block type="text" onClick={() => setWhole(true)}>
          {t("Show all {{n}} characters", { n: text.length.toLocaleString() })}
        </Button>
      )}
    </div>
  );
}

export function Json({ value }: { value: unknown }) {
  return <Code text={useMemo(() => showJSON(value ?? null), [value])} />;
}

/** JSON behind a label. It is laid out only when opened, since it may be large. */
export function Folded({ label, value, open = false }: { label: string; value: unknown; open?: boolean }) {
  const [shown, setShown] = useState(open);
  if (value === undefined || value === null) return null;
  return (
    <details open={shown} onToggle={(event) => setShown(event.currentTarget.open)}>
      <summary>{label}</summary>
      {shown && <Json value={value} />}
    </details>
  );
}
