import { useQuery } from "@tanstack/react-query";
import { useMemo, useState } from "react";
import { live } from "./hooks";

interface Page {
  history: unknown[];
  next: string | null;
}

type Read<P> = (query: { cursor?: string; limit: number }) => Promise<{ data?: P; response: Response }>;

/** A page of a history, with the cursor that it was read at and its length as text. */
export interface Part<P> {
  page: P;
  cursor?: string;
  size: number;
}

export interface Reading<Entry = unknown> {
  entries: Entry[];
  /** More entries are on their way. */
  busy: boolean;
  /** Present when reading has stopped short of the end. */
  readOn?: () => void;
}

/** A history can be larger than a tab's memory, so this much text is read before the person is asked. */
const allowance = 64 << 20;
/** How many pages are read between two drawings. */
const batch = 25;

const sizeOf = (parts: Part<Page>[]) => parts.reduce((sum, { size }) => sum + size, 0);
const isUnread = (parts: Part<Page>[]) => !!parts.at(-1)?.page.next;

/** Reads on from the parts at hand. A history only grows, so a page that has a next one is not read twice. */
export async function readFurther<P extends Page>(known: Part<P>[], read: Read<P>, budget: number): Promise<Part<P>[]> {
  const parts = [...known];
  // Where there is no going on, the last page is read again, for what has changed.
  let cursor = (sizeOf(parts) < budget ? parts.at(-1)?.page.next : undefined) ?? parts.pop()?.cursor;
  for (let left = known.length ? batch : 1; left > 0; left--) {
    const { data, response } = await read({ cursor, limit: 1000 });
    const page = data as P;
    parts.push({ page, cursor, size: Number(response.headers.get("Content-Length")) });
    if (!page.next || sizeOf(parts) >= budget) break;
    cursor = page.next;
  }
  return parts;
}

/** Reads the whole history of a run, oldest first, and follows its end for as long as it may grow. */
export function useHistory<P extends Page>(key: unknown[], read: Read<P>, mayGrow: (page: P) => boolean) {
  const [budget, setBudget] = useState(allowance);
  const goesOn = (parts: Part<P>[]) => isUnread(parts) && sizeOf(parts) < budget;
  const query = useQuery<Part<P>[]>({
    queryKey: key,
    queryFn: ({ client }) => readFurther(client.getQueryData<Part<P>[]>(key) ?? [], read, budget),
    refetchInterval: ({ state: { data = [], error } }) => {
      const last = data.at(-1);
      return goesOn(data) && !error ? 20 : (!last || !!error || mayGrow(last.page)) && live;
    },
    gcTime: 0,
  });
  const entries = useMemo(() => query.data?.flatMap<P["history"][number]>(({ page }) => page.history) ?? [], [query.data]);
  const parts = query.data ?? [];
  const busy = query.isPending || goesOn(parts);
  const readOn = isUnread(parts) && !busy ? () => setBudget(sizeOf(parts) + allowance) : undefined;
  return { query, entries, busy, readOn };
}
