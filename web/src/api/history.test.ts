import { expect, test } from "vitest";
import { readFurther, type Part } from "./history";

interface Page {
  history: number[];
  next: string | null;
}

/** A history that is served two entries a page, each page ten characters long. */
function served(length: number) {
  const server = {
    length,
    asked: [] as number[],
    read: ({ cursor = "0" }: { cursor?: string }) => {
      const from = Number(cursor);
      server.asked.push(from);
      const data: Page = {
        history: [from, from + 1].filter((n) => n < server.length),
        next: from + 2 < server.length ? String(from + 2) : null,
      };
      return Promise.resolve({ data, response: new Response(null, { headers: { "Content-Length": "10" } }) });
    },
  };
  return server;
}

const entries = (parts: Part<Page>[]) => parts.flatMap(({ page }) => page.history);

test("the first page comes alone, and later only the last page is read again", async () => {
  const server = served(5);
  const first = await readFurther([], server.read, Infinity);
  expect(entries(first)).toEqual([0, 1]);
  const all = await readFurther(first, server.read, Infinity);
  server.length = 7;
  expect(entries(await readFurther(all, server.read, Infinity))).toEqual([0, 1, 2, 3, 4, 5, 6]);
  expect(server.asked).toEqual([0, 2, 4, 4, 6]);
});

test("reading stops at the budget, and goes on with a larger one", async () => {
  const { read } = served(9);
  const spent = await readFurther(await readFurther([], read, 20), read, 20);
  expect(entries(await readFurther(spent, read, 20))).toEqual([0, 1, 2, 3]);
  expect(entries(await readFurther(spent, read, 30))).toEqual([0, 1, 2, 3, 4, 5]);
});
