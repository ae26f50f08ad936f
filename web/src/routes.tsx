import type { ComponentType } from "react";
import { createBrowserRouter } from "react-router";
import { Lost } from "./ui/Lost";
import { Shell } from "./ui/Shell";
import { standIn } from "./ui/Unfetched";

const page = (path: string, load: () => Promise<{ default: ComponentType }>) => ({
  path,
  lazy: async () => ({ Component: await load().then((module) => module.default, standIn) }),
  ErrorBoundary: Lost,
});

export const router = createBrowserRouter([
  {
    Component: Shell,
    HydrateFallback: () => null,
    children: [
      page("/", () => import("./pages/Overview")),
      page("/search", () => import("./pages/Search")),
      page("/runs", () => import("./pages/Runs")),
      page("/runs/:id", () => import("./pages/Run")),
      page("/machines", () => import("./pages/Machines")),
      page("/machines/:name", () => import("./pages/Machine")),
      page("/machines/:name/entity", () => import("./pages/Entity")),
      page("/notifications", () => import("./pages/Notifications")),
      page("/dead-letters", () => import("./pages/DeadLetters")),
      page("/definitions", () => import("./pages/Definitions")),
      page("/definitions/:kind/:name", () => import("./pages/Definition")),
      page("/admin", () => import("./pages/Admin")),
      { path: "*", Component: Lost },
    ],
  },
]);
