import { Flex, Tag, Typography } from "antd";
import dayjs from "dayjs";
import relativeTime from "dayjs/plugin/relativeTime";
import type { ReactNode } from "react";
import { useTranslation } from "react-i18next";
import { Link } from "react-router";
import { showJSON } from "../api/json";
import { useWord } from "../i18n";
import { toneOf } from "./tone";

dayjs.extend(relativeTime);

export function Status({ of }: { of: string }) {
  return <Tag color={toneOf(of)}>{useWord()(of)}</Tag>;
}

export function When({ at, exact }: { at: string; exact?: boolean }) {
  useTranslation(); // The words of dayjs follow the language.
  const time = dayjs(at);
  const [full, relative] = [time.format("YYYY-MM-DD HH:mm:ss.SSS"), time.fromNow()];
  return (
    <time dateTime={at} title={exact ? relative : full}>
      {exact ? full : relative}
    </time>
  );
}

const units = [
  [86_400_000, "d"],
  [3_600_000, "h"],
  [60_000, "m"],
  [1000, "s"],
] as const;

export function duration(ms: number): string {
  const [size, unit] = units.find(([size]) => ms >= size) ?? [1, "ms"];
  return `${Number((ms / size).toFixed(1))} ${unit}`;
}

export function Json({ value }: { value: unknown }) {
  return <Code text={showJSON(value)} />;
}

export function Code({ text }: { text: string }) {
  return (
    <pre className="code" tabIndex={0}>
      {text}
    </pre>
  );
}

export function Heading({ children, extra }: { children: ReactNode; extra?: ReactNode }) {
  return (
    <Flex justify="space-between" align="center" gap={12} wrap>
      <Typography.Title level={1} className="heading">
        {children}
      </Typography.Title>
      <Flex gap={8} wrap>
        {extra}
      </Flex>
    </Flex>
  );
}

export function RunLink({ id }: { id: string }) {
  return (
    <Link className="mono" to={`/runs/${id}`}>
      {id}
    </Link>
  );
}

export const searchPath = (q: string) => `/search?${new URLSearchParams({ q })}`;
export const machinePath = (name: string) => `/machines/${encodeURIComponent(name)}`;
export const entityPath = (machine: string, key: string) => `${machinePath(machine)}/entity?${new URLSearchParams({ key })}`;
export const definitionPath = (kind: string, name: string) => `/definitions/${kind}/${encodeURIComponent(name)}`;
