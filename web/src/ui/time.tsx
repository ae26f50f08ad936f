import dayjs from "dayjs";
import relativeTime from "dayjs/plugin/relativeTime";
import { useTranslation } from "react-i18next";

dayjs.extend(relativeTime);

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
