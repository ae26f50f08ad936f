import { useQuery } from "@tanstack/react-query";
import { api, body } from "../api/client";
import { isFields, isScalar, type Value } from "./value";

/** The part of JSON Schema from which forms are made. */
export interface Schema {
  $ref?: string;
  allOf?: Schema[];
  anyOf?: Schema[];
  type?: string | string[];
  enum?: unknown[];
  description?: string;
  properties?: Record<string, Schema>;
  additionalProperties?: Schema | boolean;
  required?: string[];
  items?: Schema;
  definitions?: Record<string, Schema>;
}

export function useSchema() {
  return useQuery({
    queryKey: ["schema"],
    queryFn: async () => (await body(api.GET("/api/v1/schema.json"))) as Schema,
    staleTime: Infinity,
  });
}

export function useActions() {
  return useQuery({ queryKey: ["actions"], queryFn: () => body(api.GET("/api/v1/actions")), staleTime: 10_000 });
}

/** Follows references, and of several spellings takes the one that the value has. */
export function resolve(root: Schema | undefined, schema: Schema, value?: Value): Schema {
  const { $ref, allOf, anyOf, ...own } = schema;
  const options = anyOf?.map((option) => resolve(root, option, value));
  const list = options?.find(({ type }) => type === "array");
  const short = value !== undefined && !isFields(value) && options?.find(({ type }) => type !== "object" && type !== "null");
  const inner = $ref ? root?.definitions?.[$ref.split("/").at(-1) ?? ""] : (allOf?.[0] ?? list ?? (short || options?.[0]));
  return inner ? { ...resolve(root, inner, value), ...own } : own;
}

export type Shape = "choice" | "words" | "list" | "form" | "pairs" | "text";

/** Which control suits a value. What is written counts for more than what the schema expects. */
export function shapeOf(root: Schema | undefined, schema: Schema, value: Value | undefined): Shape {
  if (schema.type === "array" || Array.isArray(value)) {
    const { type = "object" } = resolve(root, schema.items ?? {});
    return type === "object" ? "list" : "words";
  }
  if (isScalar(value) && (typeof value === "string" || value.text))
    return schema.enum || schema.type === "boolean" ? "choice" : "text";
  if (schema.properties) return "form";
  if (schema.type === "object" || isFields(value)) return "pairs";
  return schema.enum || schema.type === "boolean" ? "choice" : "text";
}

/** The schema with only some of its properties, in their order here. */
export function only(schema: Schema | undefined, names: string[], required: string[] = []): Schema {
  return { required, properties: Object.fromEntries(names.map((name) => [name, schema?.properties?.[name] ?? {}])) };
}
