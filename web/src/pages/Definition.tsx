import { useQuery } from "@tanstack/react-query";
import { useParams, useSearchParams } from "react-router";
import { api, body, hasStatus, type Schemas } from "../api/client";
import { useCanary } from "../editor/draft";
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
  const member = (of?: Schemas["Canary"] | null) => of?.definitions?.find((one) => one.kind === kind && one.name === name);
  // It is read once: what others save meanwhile must not replace a draft.
  const opened = useQuery({
    queryKey: ["opened", kind, name],
    staleTime: "static",
    gcTime: 0,
    queryFn: async () => {
      const version = member((await canary.refetch()).data)?.canary;
      return body(api.GET("/api/v1/definitions/{kind}/{name}", { params: { path: { kind, name }, query: { version } } })).catch(
        (error: unknown) => {
          if (isNew && hasStatus(error, 404)) return { kind, name, version: 0, source: template(kind, name) };
          throw error;
        },
      );
    },
  });
  return <Loaded query={opened}>{(opened) => <Editor opened={opened} onTrial={!!member(canary.data)} />}</Loaded>;
}
