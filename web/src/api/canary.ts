import { useQuery } from "@tanstack/react-query";
import { api, body, nullOn, type Schemas } from "./client";

/** The canary in progress, or null. */
export function useCanary(refetchInterval?: number) {
  return useQuery({ queryKey: ["canary"], queryFn: () => body(api.GET("/api/v1/canary")).catch(nullOn(404)), refetchInterval });
}

/** A definition's part in a canary, if it has one. */
export const memberOf = (canary: Schemas["Canary"] | null | undefined, kind: string, name: string) =>
  canary?.definitions.find((member) => member.kind === kind && member.name === name);
