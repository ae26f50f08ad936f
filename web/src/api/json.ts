declare global {
  interface JSON {
    rawJSON(text: string): unknown;
  }
}

/**
 * A number that a double would change, such as a 20-digit id or 1.10. Raw JSON itself looks like a plain object,
 * which the query cache would copy field by field when it changes.
 */
class Exact {
  readonly text: string;

  constructor(text: string) {
    this.text = text;
  }

  toJSON() {
    return JSON.rawJSON(this.text);
  }
}

const survives = (number: string) => String(Number(number)) === number;

/** Finds every number, and now and then a part of a string too. */
const numbers = /(?<=^|[\s:,[])-?\d[\d.eE+-]*(?=$|[\s,\]}])/g;

export function parseJSON(text: string): unknown {
  // A reviver makes parsing several times slower, and few texts need one.
  if (text.match(numbers)?.every(survives) ?? true) return JSON.parse(text);
  return JSON.parse(text, (_key, value: unknown, context?: { source: string }) =>
    typeof value === "number" && context && !survives(context.source) ? new Exact(context.source) : value,
  );
}

export const showJSON = (value: unknown) => JSON.stringify(value, null, 2);

/** Reads what a person typed into an optional JSON field. */
export function optionalJSON(text: string | undefined): unknown {
  return text?.trim() ? parseJSON(text) : undefined;
}
