import type { InfiniteData, UseInfiniteQueryResult } from "@tanstack/react-query";
import { Button, Table, type TableColumnType, type TableProps } from "antd";
import type { HTMLAttributes } from "react";
import { useTranslation } from "react-i18next";
import type { Page } from "../api/hooks";
import { Nothing } from "./bits";
import { Loaded } from "./Loaded";

export type Pages<T> = UseInfiniteQueryResult<InfiniteData<Page<T>>>;

/** On a phone there is no header, and each cell shows its own label. */
function labelled<T>(column: TableColumnType<T>): TableColumnType<T> {
  return { ...column, onCell: () => ({ "data-label": column.title }) as HTMLAttributes<HTMLElement> };
}

export function PagedTable<T extends object>({
  query,
  empty,
  columns,
  ...table
}: { query: Pages<T>; empty: string } & TableProps<T>) {
  const { t } = useTranslation();
  return (
    <Loaded query={query}>
      {({ pages }) => (
        <>
          <Table<T>
            size="small"
            className="list"
            columns={columns?.map(labelled)}
            pagination={false}
            dataSource={pages.flatMap((page) => page.items)}
            locale={{ emptyText: <Nothing text={empty} /> }}
            {...table}
          />
          {query.hasNextPage && (
            <Button block type="text" loading={query.isFetchingNextPage} onClick={() => void query.fetchNextPage()}>
              {t("Load more")}
            </Button>
          )}
        </>
      )}
    </Loaded>
  );
}
