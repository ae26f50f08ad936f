import { set } from "./yaml";

const bodies: Record<string, string> = {
  flow: `key: payload.id
on:
  - event: something.happened
steps:
  - id: note
    do: log
    with:
      message: It happened
`,
  machine: `key: payload.id
states:
  open:
    sla: 1d
  closed:
    final: true
transitions:
  - from: start
    event: item.opened
    to: open
  - from: open
    event: item.closed
    to: closed
`,
  vars: "values: {}\n",
  notification: "title: Something happened\nbody: Please have a look.\nchannels: [inbox]\n",
  channel: "type: inbox\n",
  contact: "email: someone@example.com\n",
  target: "host: example.com\nconcurrency: 16\n",
  hook: "type: body.type\ntoken: ${secrets.HOOK_TOKEN}\n",
  broker: "url: ${secrets.AMQP_URL}\n",
  alert: "summary: More than one run in twenty fails.\nmeasure: failure_rate\nabove: 5%\nfor: 5m\n",
  action: "with:\n  type: object\n",
};

export const kinds = Object.keys(bodies);

/** The text that a new definition begins as. */
export const template = (kind: string, name: string) => set(["name"], name)(`kind: ${kind}\nname: new\n${bodies[kind] ?? ""}`);
