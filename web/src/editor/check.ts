import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { api, asYAML, body, hasStatus, type Schemas } from "../api/client";
import { live } from "../api/hooks";
import { useDraft } from "./draft";

/** Has the server check and draw the draft. The last graph stays while the text cannot be drawn. */
export function useCheck() {
  const { text, settled } = useDraft();
  const query = useQuery({
    queryKey: ["check", settled],
    queryFn: ({ signal }) => body(api.POST("/api/v1/check", { ...asYAML(settled), signal })),
    placeholderData: keepPreviousData,
    refetchInterval: ({ state }) => hasStatus(state.error, 503) && live,
    gcTime: 10_000,
  });
  const [graph, setGraph] = useState<Schemas["Graph"]>();
  const drawn = query.data?.graphs?.[0];
  if (drawn && drawn !== graph) setGraph(drawn);
  return { query, graph, current: settled === text && !query.isPlaceholderData };
}
