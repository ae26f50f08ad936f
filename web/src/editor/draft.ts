import { App } from "antd";
import { createContext, use, useEffect, useMemo, useState } from "react";
import { useTranslation } from "react-i18next";
import { changed, redone, undone, type History } from "./history";
import type { Value } from "./value";
import { read, Tangled, type Edit } from "./yaml";

export interface Draft {
  text: string;
  /** The text as it was when typing last paused. The forms and the graph show this. */
  settled: string;
  /** Absent while the text is not valid YAML. */
  root: Value | undefined;
  readOnly: boolean;
  /** Says whether the edit was made. */
  edit: (edit: Edit) => boolean;
}

export const DraftContext = createContext<Draft>({ text: "", settled: "", root: undefined, readOnly: true, edit: () => false });

export const useDraft = () => use(DraftContext);

/** Holds the text, from which everything else on the page follows. */
export function useSource(initial: string, readOnly: boolean) {
  const { t } = useTranslation();
  const { message } = App.useApp();
  const [history, setHistory] = useState<History>({ past: [], text: initial, future: [] });
  const { text } = history;
  const [settled, setSettled] = useState(text);
  if (history.typedAt === undefined && settled !== text) setSettled(text);
  useEffect(() => {
    const timer = setTimeout(() => setSettled(text), 150);
    return () => clearTimeout(timer);
  }, [text]);
  const root = useMemo(() => read(settled), [settled]);
  const edit = (edit: Edit) => {
    if (readOnly) return false;
    try {
      setHistory(changed(history, edit(text)));
      return true;
    } catch (error) {
      if (!(error instanceof Tangled)) throw error;
      void message.warning(t("This would change something else too. Make the change in the YAML."));
      return false;
    }
  };
  return {
    draft: { text, settled, root, readOnly, edit },
    type: (text: string) => {
      const now = Date.now();
      setHistory((history) => changed(history, text, now));
    },
    undo: history.past.length ? () => setHistory(undone) : undefined,
    redo: history.future.length ? () => setHistory(redone) : undefined,
  };
}
