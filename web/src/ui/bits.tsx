import { Empty, Flex, Tag, Typography } from "antd";
import type { ReactNode } from "react";
import { Link } from "react-router";
import { useWord } from "../i18n";
import { runPath } from "./paths";
import { toneOf } from "./tone";

export function Status({ of }: { of: string }) {
  return <Tag color={toneOf(of)}>{useWord()(of)}</Tag>;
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
    <Link className="mono" to={runPath(id)}>
      {id}
    </Link>
  );
}

export function Nothing({ text }: { text: string }) {
  return <Empty image={Empty.PRESENTED_IMAGE_SIMPLE} description={text} />;
}
