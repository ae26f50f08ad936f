import { Card } from "antd";
import type { CSSProperties } from "react";
import { useTranslation } from "react-i18next";
import { Link } from "react-router";
import type { Schemas } from "../../api/client";
import { entityPath, machinePath, runPath } from "../../ui/paths";

interface Item {
  to: string;
  text: string;
  title?: string;
}

export function NeedsPerson({ piles }: { piles: Schemas["NeedsPerson"] }) {
  const { t } = useTranslation();
  const run = ({ id, key, name, reason }: Schemas["Run"]): Item => ({ to: runPath(id), text: `${key} ${name}`, title: reason });
  const letter = ({ type, reason }: Schemas["DeadLetter"]): Item => ({
    to: "/dead-letters",
    text: type || reason,
    title: reason,
  });
  const entity = ({ machine, key, label, state }: Schemas["MachineEntity"]): Item => ({
    to: entityPath(machine, key),
    text: `${key} ${label ?? state}`,
  });
  const lateMachine = piles.overdue.items[0]?.machine;
  return (
    <Card size="small" title={t("Needs a person")}>
      <div className="columns" style={{ "--least": "170px" } as CSSProperties}>
        <Pile name={t("Failed runs")} to="/runs?status=failed" pile={piles.failed} item={run} grave />
        <Pile name={t("Dead letters")} to="/dead-letters" pile={piles.dead_letters} item={letter} grave />
        <Pile name={t("Approvals")} to="/runs?awaits=approval" pile={piles.approvals} item={run} />
        <Pile
          name={t("Overdue entities")}
          to={lateMachine ? `${machinePath(lateMachine)}?overdue=true` : "/machines"}
          pile={piles.overdue}
          item={entity}
        />
        <Pile name={t("Unanswered notifications")} to="/runs?awaits=ack" pile={piles.unanswered} item={run} />
      </div>
    </Card>
  );
}

interface PileProps<T> {
  name: string;
  to: string;
  pile: { count: number; more: boolean; items: T[] };
  item: (item: T) => Item;
  grave?: boolean;
}

function Pile<T>({ name, to, pile, item, grave }: PileProps<T>) {
  const color = pile.count === 0 ? "text-tertiary" : grave ? "error" : "warning";
  return (
    <section className="pile" aria-label={name}>
      <span className="quiet">{name}</span>
      <Link to={to} className="amount" style={{ color: `var(--ant-color-${color})` }}>
        {pile.count.toLocaleString()}
        {pile.more && "+"}
      </Link>
      {pile.items
        .slice(0, 3)
        .map(item)
        .map(({ to, text, title }, i) => (
          <Link key={i} to={to} title={title}>
            {text}
          </Link>
        ))}
    </section>
  );
}
