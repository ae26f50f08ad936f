import createClient from "openapi-fetch";
import { parseJSON } from "./json";
import { lost, send } from "./reach";
import type { components, paths } from "./schema";

export type Schemas = components["schemas"];

/** A refusal by the server. */
export class ApiError extends Error {
  readonly problem: Schemas["Problem"];

  constructor(problem: Schemas["Problem"]) {
    super(problem.detail || problem.title);
    this.problem = problem;
  }
}

export function hasStatus(error: unknown, status: number): boolean {
  return error instanceof ApiError && error.problem.status === status;
}

/** For a promise's catch: turns a refusal with this status into null. */
export const nullOn = (status: number) => (error: unknown) => {
  if (hasStatus(error, status)) return null;
  throw error;
};

/** Throws an ApiError for any answer but a 2xx. */
export async function checked(response: Response): Promise<Response> {
  if (response.ok) return response;
  const fallback = { status: response.status, title: response.statusText, detail: "" };
  throw new ApiError((await response.json().catch(() => fallback)) as Schemas["Problem"]);
}

export const api = createClient<paths>({
  async fetch(request) {
    const response = await checked(await send(request));
    const text = await response.text().catch(lost);
    // The client calls json() only if it is told a length.
    const copy = new Response(text || null, { status: response.status, headers: { "Content-Length": String(text.length) } });
    return Object.assign(copy, { json: () => Promise.resolve(parseJSON(text)) });
  },
});

/** Unwraps an answer of the client, whose failures have been thrown already. */
export async function body<T>(answer: Promise<{ data?: T }>): Promise<T> {
  return (await answer).data as T;
}

/** The options that send a text as the body of a request. */
export const asYAML = (text: string) => ({
  body: text,
  bodySerializer: () => text,
  headers: { "Content-Type": "application/yaml" },
});
