import { test as base, expect, type Page } from "@playwright/test";
import { spawn } from "node:child_process";
import { randomBytes, randomUUID } from "node:crypto";
import { once } from "node:events";
import { mkdtemp, rm } from "node:fs/promises";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { createInterface } from "node:readline";

/** Stands in for the service that flows call. */
interface Shop {
  url: string;
  paths: string[];
  refusing: boolean;
}

class Baton {
  readonly url: string;
  readonly token: string;

  constructor(url: string, token: string) {
    this.url = url;
    this.token = token;
  }

  async call(method: string, path: string, body?: string, type = "application/json") {
    const headers = { Authorization: `Bearer ${this.token}`, "Content-Type": type };
    const response = await fetch(`${this.url}/api/v1${path}`, { method, headers, body });
    const text = await response.text();
    expect(response.ok, text).toBe(true);
    return text && JSON.parse(text);
  }

  save(source: string) {
    return this.call("PUT", "/definitions", source, "application/yaml");
  }

  /** Sends an event, and waits for its run to reach a status. The data is text, to keep its digits. */
  async run(type: string, data: string, status = "succeeded"): Promise<string> {
    const { runs } = await this.call("POST", "/events", `{"id": "${randomUUID()}", "type": "${type}", "data": ${data}}`);
    await expect.poll(async () => (await this.call("GET", `/runs/${runs[0]}`)).status).toBe(status);
    return runs[0];
  }

  async open(page: Page, path: string, token = this.token) {
    await page.goto(this.url + path);
    await page.getByLabel("Token").fill(token);
    await page.getByRole("button", { name: "Sign in" }).click();
    await expect(page.getByRole("navigation")).toBeVisible();
  }
}

/** Each test has a server of its own, and fails if its page crashes or asks any other origin for anything. */
export const test = base.extend<{ baton: Baton; shop: Shop }>({
  // eslint-disable-next-line no-empty-pattern -- Playwright reads from the pattern which fixtures are needed.
  shop: async ({}, provide) => {
    const shop: Shop = { url: "", paths: [], refusing: false };
    const server = createServer((request, response) => {
      shop.paths.push(request.url ?? "");
      response.writeHead(shop.refusing ? 422 : 200, { "Content-Type": "application/json" });
      response.end(shop.refusing ? '{"error": "the warehouse is closed"}' : "{}");
    });
    await once(server.listen(0, "127.0.0.1"), "listening");
    shop.url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
    await provide(shop);
    server.close().closeAllConnections();
  },

  baton: async ({ context }, provide) => {
    const cwd = await mkdtemp(join(tmpdir(), "baton-console-"));
    const token = randomBytes(32).toString("hex");
    const binary = resolve(import.meta.dirname, "../../bin/baton");
    const server = spawn(binary, ["serve", "--listen", "127.0.0.1:0"], { cwd, env: { BATON_TOKEN: token } });
    const exited = once(server, "exit");
    try {
      const url = await new Promise<string>((found, failed) => {
        let log = "";
        createInterface(server.stderr).on("line", (line) => {
          log += `${line}\n`;
          const address = /http:\/\/127\.0\.0\.1:\d+/.exec(line);
          if (address) found(address[0]);
        });
        exited.then(() => failed(new Error(`the server ended:\n${log}`)), failed);
      });
      const faults: string[] = [];
      context.on("request", (request) => new URL(request.url()).origin !== url && faults.push(request.url()));
      context.on("weberror", (error) => faults.push(error.error().message));
      // What the page's policy blocks never becomes a request.
      context.on("console", (message) => message.text().includes("Content Security Policy") && faults.push(message.text()));
      await provide(new Baton(url, token));
      expect(faults).toEqual([]);
    } finally {
      server.kill("SIGKILL");
      await exited;
      await rm(cwd, { recursive: true });
    }
  },
});

export const shipping = (shop: Shop) => `# Ships every paid order.
kind: flow
name: ship
key: payload.orderId
on:
  - event: order.paid
steps:
  - id: reserve # before anything else
    do: http
    with:
      url: ${shop.url}/reserve/\${payload.orderId}
      body: {account: 98765432109876543210, phone: 013800}
  - id: done
    do: log
    with: {message: shipped}
`;
