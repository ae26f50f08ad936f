import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { App } from "antd";
import { createContext, use, useEffect, useMemo, useState } from "react";
import { useTranslation } from "react-i18next";
import { api, body, hasStatus, type Schemas } from "../api/client";
import { changed, redone, undone, type History } from "./history";
import type { Value } from "./value";
import { read, Tangled, type Edit } from "./yaml";

export interface Draft {
  text: string;
  /** Absent while the text is not valid YAML. */
  root: Value | undefined;
  readOnly: boolean;
  /** Says whether the edit was made. */
  edit: (edit: Edit) => boolean;
}

export const DraftContext = createContext<Draft>({ text: "", root: undefined, readOnly: true, edit: () => false });

export const useDraft = () => use(DraftContext);

/** Holds the text, from which everything else on the page follows. */
export function useSource(initial: string, readOnly: boolean) {
  const { t } = useTranslation();
  const { message } = App.useApp();
  const [history, setHistory] = useState<History>({ past: [], text: initial, future: [] });
  const { text } = history;
  const root = useMemo(() => read(text), [text]);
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
    draft: { text, root, readOnly, edit },
    type: (text: string) => {
      const now = Date.now();
      setHistory((history) => changed(history, text, now));
    },
    undo: history.past.length ? () => setHistory(undone) : undefined,
    redo: history.future.length ? () => setHistory(redone) : undefined,
  };
}

/** The options that send a text as the body of a request. */
export const asYAML = (text: string) => ({
  body: text,
  bodySerializer: () => text,
  headers: { "Content-Type": "application/yaml" },
});

/** Checks the text once it has been still for a moment. The last graph stays while the text cannot be drawn. */
export function useCheck(text: string) {
  const [still, setStill] = useState(text);
  useEffect(() => {
    const timer = setTimeout(() => setStill(text), 150);
    return () => clearTimeout(timer);
  }, [text]);
  const query = useQuery({
    queryKey: ["check", still],
    queryFn: ({ signal }) => body(api.POST("/api/v1/check", { ...asYAML(still), signal })),
    placeholderData: keepPreviousData,
    gcTime: 10_000,
  });
  const [graph, setGraph] = useState<Schemas["Graph"]>();
  const drawn = query.data?.graphs?.[0];
  if (drawn && drawn !== graph) setGraph(drawn);
  return { query, graph, current: still === text && !query.isPlaceholderData };
}

/** The canary in progress, or null. */
export function useCanary(refetchInterval?: number) {
  return useQuery({
    queryKey: ["canary"],
    queryFn: () =>
      body(api.GET("/api/v1/canary")).catch((error: unknown) => {
        if (hasStatus(error, 404)) return null;
        throw error;
      }),
    refetchInterval,
  });
}
