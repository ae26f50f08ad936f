import { useQuery } from "@tanstack/react-query";
import { useParams, useSearchParams } from "react-router";
import { memberOf, useCanary } from "../api/canary";
import { api, body, hasStatus } from "../api/client";
import { Editor } from "../editor/Editor";
import { kinds, template } from "../editor/templates";
import { Loaded } from "../ui/Loaded";

export default function DefinitionPage() {
  const { kind = "", name = "" } = useParams();
  return <Definition key={`${kind}/${name}`} kind={kind} name={name} />;
}

function Definition({ kind, name }: { kind: string; name: string }) {
  const isNew = useSearchParams()[0].has("new") && kinds.includes(kind);
  const canary = useCanary();
  // It is read once: what others save meanwhile must not replace a draft.
  const opened = useQuery({
    queryKey: ["opened", kind, name],
    staleTime: "static",
    gcTime: 0,
    queryFn: async () => {
      const version = memberOf((await canary.refetch()).data, kind, name)?.canary;
      return body(api.GET("/api/v1/definitions/{kind}/{name}", { params: { path: { kind, name }, query: { version } } })).catch(
        (error: unknown) => {
          if (isNew && hasStatus(error, 404)) return { kind, name, version: 0, source: template(kind, name) };
          throw error;
        },
      );
    },
  });
  return <Loaded query={opened}>{(opened) => <Editor opened={opened} onTrial={!!memberOf(canary.data, kind, name)} />}</Loaded>;
}
