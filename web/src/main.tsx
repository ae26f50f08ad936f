import { QueryCache, QueryClient, QueryClientProvider } from "@tanstack/react-query";
import { StrictMode } from "react";
import { createRoot } from "react-dom/client";
import { RouterProvider } from "react-router/dom";
import { hasStatus } from "./api/client";
import { Unreachable, watchServer } from "./api/reach";
import "./i18n";
import { router } from "./routes";
import "./ui/console.css";
import "./ui/phone.css";
import { ignoreRepeats } from "./ui/repeats";
import { Theme } from "./ui/Theme";

const queries: QueryClient = new QueryClient({
  // By default a change made while offline would wait unseen, and be sent at any later time.
  defaultOptions: { queries: { retry: false, networkMode: "always" }, mutations: { networkMode: "always" } },
  queryCache: new QueryCache({
    onError: (error) => void (hasStatus(error, 401) && queries.setQueryData(["session"], null)),
  }),
});

watchServer((away) => {
  if (away) return;
  for (const query of queries.getQueryCache().findAll({ type: "active" })) {
    // Not refetchQueries, which passes over those that are read only once. A new failure shows on the page.
    if (query.state.error instanceof Unreachable) query.fetch().catch(() => undefined);
  }
});
ignoreRepeats();

createRoot(document.getElementById("root") as HTMLElement).render(
  <StrictMode>
    <QueryClientProvider client={queries}>
      <Theme>
        <RouterProvider router={router} />
      </Theme>
    </QueryClientProvider>
  </StrictMode>,
);
