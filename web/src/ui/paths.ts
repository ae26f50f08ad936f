export const runPath = (id: string) => `/runs/${id}`;
export const searchPath = (q: string) => `/search?${new URLSearchParams({ q })}`;
export const machinePath = (name: string) => `/machines/${encodeURIComponent(name)}`;
export const entityPath = (machine: string, key: string) => `${machinePath(machine)}/entity?${new URLSearchParams({ key })}`;
export const definitionPath = (kind: string, name: string) => `/definitions/${kind}/${encodeURIComponent(name)}`;
