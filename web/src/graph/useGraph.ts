import { useQuery } from "@tanstack/react-query";
import { api, body } from "../api/client";

/** The graph of a stored version of a definition, by default the one in force. */
export function useGraph(kind: string, name: string, version?: number) {
  return useQuery({
    queryKey: ["graph", kind, name, version],
    queryFn: () =>
      body(api.GET("/api/v1/definitions/{kind}/{name}/graph", { params: { path: { kind, name }, query: { version } } })),
  });
}
