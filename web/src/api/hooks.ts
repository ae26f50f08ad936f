import { useInfiniteQuery, useMutation, useQueryClient } from "@tanstack/react-query";
import { App } from "antd";
import { useSearchParams } from "react-router";
import { body } from "./client";

/** How often a page that shows live state asks again. */
export const live = 3000;

export interface Page<T> {
  items: T[];
  next: string | null;
}

/** Reads a list page by page. Only a list of one page is kept live, so that a long one stays still. */
export function usePages<P extends { next: string | null }>(key: unknown[], read: (cursor?: string) => Promise<{ data?: P }>) {
  return useInfiniteQuery({
    queryKey: key,
    queryFn: ({ pageParam }) => body(read(pageParam)),
    initialPageParam: undefined as string | undefined,
    getNextPageParam: (page) => page.next,
    refetchInterval: (query) => (query.state.data?.pages.length ?? 0) <= 1 && live,
  });
}

/** Changes something, says so, and reads everything on the page again. */
export function useChange<In = void, Out = unknown>(change: (input: In) => Promise<Out>, done?: string) {
  const queries = useQueryClient();
  const { message } = App.useApp();
  return useMutation({
    mutationFn: change,
    onSuccess: () => void (done && message.success(done)),
    onError: (error) => void message.error(error.message, 6),
    onSettled: () => queries.invalidateQueries(),
  });
}

/** Filters live in the URL, so that a link shows what its sender saw. */
export function useFilters<Name extends string>(...names: Name[]) {
  const [params, setParams] = useSearchParams();
  const filters = Object.fromEntries(names.map((name) => [name, params.get(name) || undefined])) as Partial<Record<Name, string>>;
  const set = (changes: Partial<Record<Name, string | undefined>>) => {
    const next = new URLSearchParams(params);
    for (const [name, value] of Object.entries<string | undefined>(changes)) {
      if (value) next.set(name, value);
      else next.delete(name);
    }
    // One key press can report a choice twice, before params has caught up with the first.
    if (String(next) !== String(new URLSearchParams(location.search))) setParams(next);
  };
  return [filters, set] as const;
}
