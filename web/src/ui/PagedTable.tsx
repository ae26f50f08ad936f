import type { InfiniteData, UseInfiniteQueryResult } from "@tanstack/react-query";
import { Button, Table, type TableProps } from "antd";
import { useTranslation } from "react-i18next";
import type { Page } from "../api/hooks";
import { Nothing } from "./bits";
import { Loaded } from "./Loaded";

export type Pages<T> = UseInfiniteQueryResult<InfiniteData<Page<T>>>;

export function PagedTable<T extends object>({ query, empty, ...table }: { query: Pages<T>; empty: string } & TableProps<T>) {
  const { t } = useTranslation();
  return (
    <Loaded query={query}>
      {({ pages }) => (
        <>
          <Table<T>
            size="small"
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
