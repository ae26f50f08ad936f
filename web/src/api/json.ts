// JSON.parse would round a 20-digit id. A number that does not survive it is kept as raw JSON instead.
declare global {
  interface JSON {
    rawJSON(text: string): unknown;
    isRawJSON(value: unknown): value is { rawJSON: string };
  }
}

export function parseJSON(text: string): unknown {
  return JSON.parse(text, (_key, value: unknown, context?: { source?: string }) =>
    typeof value === "number" && context?.source !== undefined && context.source !== String(value)
      ? JSON.rawJSON(context.source)
      : value,
  );
}

export function showJSON(value: unknown): string {
  return JSON.stringify(value, null, 2) ?? "";
}

/** Reads what a person typed into an optional JSON field. */
export function optionalJSON(text: string | undefined): unknown {
  return text?.trim() ? parseJSON(text) : undefined;
}
