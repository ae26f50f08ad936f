import { useQuery } from "@tanstack/react-query";
import { api, body, nullOn } from "./client";

/** Who is signed in, or null for nobody. */
export function useSession() {
  return useQuery({
    queryKey: ["session"],
    queryFn: () => body(api.GET("/api/v1/session")).catch(nullOn(401)),
    staleTime: 60_000,
  });
}

/** Whether the person has the rights of a role. The server checks again. */
export function useRole(role: "operator" | "editor" | "admin"): boolean {
  return useSession().data?.includes.includes(role) ?? false;
}
