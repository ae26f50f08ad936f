import { t } from "i18next";
import { useSyncExternalStore } from "react";

/** A request that got no answer. */
export class Unreachable extends Error {
  constructor() {
    super(t("The server cannot be reached."));
  }
}

let away = false;
const listeners = new Set<(away: boolean) => void>();

/** Tells when the server goes away, and when it is back. */
export function watchServer(listener: (away: boolean) => void) {
  listeners.add(listener);
  return () => void listeners.delete(listener);
}

export const useAway = () => useSyncExternalStore(watchServer, () => away);

/** Baton never answers with these, so they come from a proxy that has lost it. */
const fromProxy = ({ status }: Response) => status === 502 || status === 504;

function answers(): Promise<boolean> {
  return fetch("/api/v1/session", { signal: AbortSignal.timeout(5000) }).then(
    (response) => !fromProxy(response),
    () => false,
  );
}

function become(now: boolean) {
  away = now;
  for (const listener of listeners) listener(now);
}

async function awaitReturn() {
  become(true);
  do await new Promise((wake) => setTimeout(wake, 2000));
  while (!(await answers()));
  become(false);
}

/** For a promise's catch: turns the browser's own error for a lost connection into an Unreachable. */
export function lost(error: unknown): never {
  if (!(error instanceof TypeError)) throw error;
  if (!away) void awaitReturn();
  throw new Unreachable();
}

/** Like fetch, but throws Unreachable, and then watches for the server's return. */
export async function send(request: RequestInfo, init?: RequestInit): Promise<Response> {
  const response = await fetch(request, init).catch(lost);
  return fromProxy(response) ? lost(new TypeError(response.statusText)) : response;
}
