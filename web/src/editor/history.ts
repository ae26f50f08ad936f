/** The one undo history, of the forms and the YAML alike. */
export interface History {
  past: string[];
  text: string;
  future: string[];
  /** When the last change was typed, if it was. */
  typedAt?: number;
}

const depth = 200;
const pause = 800;

/** Keys that are typed without a pause are undone together. */
export function changed(history: History, text: string, typedAt?: number): History {
  if (text === history.text) return history;
  const goesOn = typedAt !== undefined && history.typedAt !== undefined && typedAt - history.typedAt < pause;
  return { past: goesOn ? history.past : [...history.past.slice(-depth), history.text], text, future: [], typedAt };
}

export function undone(history: History): History {
  const text = history.past.at(-1);
  return text === undefined ? history : { past: history.past.slice(0, -1), text, future: [history.text, ...history.future] };
}

export function redone(history: History): History {
  const [text, ...future] = history.future;
  return text === undefined ? history : { past: [...history.past, history.text], text, future };
}
