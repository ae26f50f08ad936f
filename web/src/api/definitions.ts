import { useQuery } from "@tanstack/react-query";
import { api, body, type Schemas } from "./client";

/** Every definition in force, newest first. The server cannot search them, so all are read. */
export function useDefinitions(options: { staleTime?: number; refetchInterval?: number }) {
  return useQuery({
    ...options,
    queryKey: ["definitions"],
    queryFn: async ({ signal }) => {
      const all: Schemas["Definition"][] = [];
      let cursor: string | undefined;
      do {
        const page = await body(api.GET("/api/v1/definitions", { params: { query: { cursor, limit: 1000 } }, signal }));
        all.push(...page.items);
        cursor = page.next ?? undefined;
      } while (cursor);
      return all;
    },
  });
}

/** The names of the definitions of some kinds, as options for a Select. */
export function useNames(...kinds: string[]) {
  const query = useDefinitions({ staleTime: 10_000 });
  const names = new Set(query.data?.filter(({ kind }) => kinds.includes(kind)).map(({ name }) => name));
  return { query, options: [...names].map((value) => ({ value })) };
}
