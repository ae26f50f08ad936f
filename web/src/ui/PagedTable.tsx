import type { InfiniteData, UseInfiniteQueryResult } from "@tanstack/react-query";
import { Button, Empty, Table, type TableProps } from "antd";
import { useTranslation } from "react-i18next";
import type { Page } from "../api/hooks";
import { Loaded } from "./Loaded";

type Pages<P> = UseInfiniteQueryResult<InfiniteData<P>>;

export function PagedTable<T extends object>({
  query,
  empty,
  ...table
}: { query: Pages<Page<T>>; empty: string } & TableProps<T>) {
  return (
    <Loaded query={query}>
      {({ pages }) => (
        <>
          <Table<T>
            size="small"
            pagination={false}
            dataSource={pages.flatMap((page) => page.items ?? [])}
            locale={{ emptyText: <Nothing text={empty} /> }}
            {...table}
          />
          <More query={query} />
        </>
      )}
    </Loaded>
  );
}

export function More({ query }: { query: Pages<unknown> }) {
  const { t } = useTranslation();
  return (
    query.hasNextPage && (
      <Button block type="text" loading={query.isFetchingNextPage} onClick={() => void query.fetchNextPage()}>
        {t("Load more")}
      </Button>
    )
  );
}

export function Nothing({ text }: { text: string }) {
  return <Empty image={Empty.PRESENTED_IMAGE_SIMPLE} description={text} />;
}
