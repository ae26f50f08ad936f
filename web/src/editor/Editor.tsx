import { HistoryOutlined, RedoOutlined, UndoOutlined } from "@ant-design/icons";
import { useQueryClient } from "@tanstack/react-query";
import { App, Button, Modal, Tag } from "antd";
import { useEffect, useEffectEvent, useState } from "react";
import { useTranslation } from "react-i18next";
import { Link, NavigationType, useBlocker, useNavigate } from "react-router";
import { api, type Schemas } from "../api/client";
import { useRole } from "../api/session";
import { useWord } from "../i18n";
import { Heading } from "../ui/bits";
import { Ask } from "../ui/forms";
import { definitionPath } from "../ui/paths";
import { DraftContext, useSource } from "./draft";
import "./editor.css";
import { Save } from "./Save";
import { Versions } from "./Versions";
import { Workbench } from "./Workbench";

interface Props {
  /** What the editor opens with. A new definition has version 0. Later changes to it are not taken. */
  opened: { kind: string; name: string; version: number; source: string };
  onTrial: boolean;
}

/** Drafts whose editor was closed by the end of the session. They come back after signing in. */
const interrupted = new Map<string, { stored: Props["opened"]; text: string }>();

export function Editor({ opened, onTrial }: Props) {
  const { t } = useTranslation();
  const word = useWord();
  const navigate = useNavigate();
  const queries = useQueryClient();
  const { message } = App.useApp();
  const editor = useRole("editor");
  const path = definitionPath(opened.kind, opened.name);
  const resumed = interrupted.get(path);
  const [stored, setStored] = useState(resumed?.stored ?? opened);
  const { kind, name, version } = stored;
  const { draft, type, undo, redo } = useSource(resumed?.text ?? opened.source, !editor);
  const [dialog, setDialog] = useState<"save" | "versions">();
  const unsaved = draft.text !== stored.source;

  // The moves that follow a save or a delete carry a state, and are let through. Back and Forward can find that state again.
  const blocker = useBlocker(
    ({ currentLocation: from, nextLocation: to, historyAction }) =>
      unsaved && from.pathname !== to.pathname && !(to.state && historyAction === NavigationType.Replace),
  );
  const onKey = useEffectEvent((event: KeyboardEvent) => {
    // A field that is being typed in has an undo of its own.
    if (dialog || !(event.ctrlKey || event.metaKey) || (event.target as HTMLElement).closest("input, textarea")) return;
    const key = event.key.toLowerCase();
    if (key !== "z" && key !== "y") return;
    event.preventDefault();
    (key === "y" || event.shiftKey ? redo : undo)?.();
  });
  const onUnload = useEffectEvent((event: Event) => unsaved && event.preventDefault());
  const onClose = useEffectEvent(() => {
    if (unsaved && queries.getQueryData(["session"]) === null) interrupted.set(path, { stored, text: draft.text });
    else interrupted.delete(path);
  });
  useEffect(() => () => onClose(), []);
  useEffect(() => {
    const listeners = new AbortController();
    addEventListener("keydown", (event) => onKey(event), { signal: listeners.signal });
    addEventListener("beforeunload", (event) => onUnload(event), { signal: listeners.signal });
    return () => listeners.abort();
  }, []);

  const settle = (version: number, source: string) => {
    setStored({ kind, name, version, source });
    setDialog(undefined);
    void message.success(t("Version {{version}} is saved.", { version }));
    void queries.invalidateQueries();
  };
  const onSaved = (saved: Schemas["SavedDefinition"]) => {
    settle(saved.version, draft.text);
    void navigate(definitionPath(saved.kind, saved.name), { replace: true, state: "saved" });
  };
  const remove = async () => {
    await api.DELETE("/api/v1/definitions/{kind}/{name}", { params: { path: { kind, name } } });
    await navigate("/definitions", { replace: true, state: "deleted" });
  };

  const controls = (
    <>
      {editor && (
        <>
          <Button
            data-repeatable
            icon={<UndoOutlined />}
            title={t("Undo")}
            aria-label={t("Undo")}
            disabled={!undo}
            onClick={undo}
          />
          <Button
            data-repeatable
            icon={<RedoOutlined />}
            title={t("Redo")}
            aria-label={t("Redo")}
            disabled={!redo}
            onClick={redo}
          />
        </>
      )}
      {editor && version > 0 && (
        <Ask label={t("Delete")} button={{ danger: true }} submit={remove}>
          <p>{t("{{name}} is taken out of force. Runs that have begun finish, and its versions are kept.", { name })}</p>
        </Ask>
      )}
      <Button icon={<HistoryOutlined aria-hidden />} disabled={!version} onClick={() => setDialog("versions")}>
        {t("Versions")}
      </Button>
      {editor && (
        <Button type="primary" onClick={() => setDialog("save")}>
          {t("Review and save")}
        </Button>
      )}
    </>
  );
  return (
    <DraftContext value={draft}>
      <div className="editor">
        <Heading extra={controls}>
          {name} <Tag>{version ? `${word(kind)} v${version}` : word(kind)}</Tag>
          {(unsaved || !version) && <Tag color="warning">{t("not saved")}</Tag>}
          {!editor && <Tag>{t("read-only")}</Tag>}
          {onTrial && (
            <Link to="/definitions">
              <Tag color="processing">{t("canary")}</Tag>
            </Link>
          )}
        </Heading>
        <Workbench kind={kind} stored={version ? stored.source : ""} onType={type} />
      </div>
      {dialog === "save" && <Save source={draft.text} stored={stored} onSaved={onSaved} onClose={() => setDialog(undefined)} />}
      {dialog === "versions" && (
        <Versions
          kind={kind}
          name={name}
          onRolledBack={(version, source) => (draft.edit(() => source), settle(version, source))}
          onClose={() => setDialog(undefined)}
        />
      )}
      <Modal
        open={blocker.state === "blocked"}
        title={t("Leave without saving?")}
        okText={t("Discard")}
        okButtonProps={{ danger: true }}
        cancelText={t("Keep editing")}
        onOk={() => blocker.proceed?.()}
        onCancel={() => blocker.reset?.()}
      >
        {t("Your changes to {{name}} would be lost.", { name })}
      </Modal>
    </DraftContext>
  );
}
