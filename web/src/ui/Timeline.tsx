import { Button, Flex, Pagination, Spin } from "antd";
import { useState, type ReactNode } from "react";
import { useTranslation } from "react-i18next";
import type { Reading } from "../api/history";

const pageSize = 100;

/** A list of any length, of which one page is drawn. */
export function Timeline<T>({ label, items, children }: { label: string; items: T[]; children: (item: T) => ReactNode }) {
  const [chosen, setChosen] = useState(1);
  const page = Math.max(1, Math.min(chosen, Math.ceil(items.length / pageSize)));
  const first = (page - 1) * pageSize;
  return (
    <>
      <Pagination
        size="small"
        align="center"
        hideOnSinglePage
        showLessItems
        showQuickJumper
        showSizeChanger={false}
        current={page}
        pageSize={pageSize}
        total={items.length}
        onChange={setChosen}
      />
      <ol className="timeline" aria-label={label}>
        {items.slice(first, first + pageSize).map((item, i) => (
          <li key={first + i}>{children(item)}</li>
        ))}
      </ol>
    </>
  );
}

/** Says that a history has not been read to its end. */
export function Unread({ of: { entries, busy, readOn } }: { of: Reading }) {
  const { t } = useTranslation();
  if (!busy && !readOn) return null;
  return (
    <Flex className="reading quiet" role="status" gap={8} align="center" justify="center">
      {t("The first {{n}} entries have been read.", { n: entries.length.toLocaleString() })}
      {readOn ? (
        <Button size="small" onClick={readOn}>
          {t("Load more")}
        </Button>
      ) : (
        <Spin size="small" />
      )}
    </Flex>
  );
}
