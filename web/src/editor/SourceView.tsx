import { yaml } from "@codemirror/lang-yaml";
import { lintGutter, setDiagnostics } from "@codemirror/lint";
import { Annotation, Compartment, EditorState, Prec } from "@codemirror/state";
import { oneDark } from "@codemirror/theme-one-dark";
import { EditorView, keymap } from "@codemirror/view";
import { basicSetup } from "codemirror";
import { useEffect, useEffectEvent, useRef } from "react";
import type { Schemas } from "../api/client";
import { useDark } from "../ui/Theme";

interface Props {
  text: string;
  readOnly: boolean;
  /** Absent while they are being worked out, and then the marks move with the text. */
  findings?: Schemas["Finding"][];
  /** The line to bring into view. */
  line?: number;
  onType: (text: string) => void;
}

const fromOutside = Annotation.define<boolean>();
const settings = new Compartment();

// The page has one history, so these keys go past the editor's own.
const pageKeys = Prec.highest(keymap.of(["Mod-z", "Mod-Shift-z", "Mod-y"].map((key) => ({ key, run: () => true }))));

export function SourceView({ text, readOnly, findings, line, onType }: Props) {
  const parent = useRef<HTMLDivElement>(null);
  const view = useRef<EditorView>(null);
  const [dark] = useDark();
  const typed = useEffectEvent((source: string) => onType(text.includes("\r\n") ? source.replaceAll("\n", "\r\n") : source));

  useEffect(() => {
    const editor = new EditorView({
      parent: parent.current ?? undefined,
      extensions: [
        pageKeys,
        basicSetup,
        yaml(),
        lintGutter(),
        settings.of([]),
        EditorView.contentAttributes.of({ "aria-label": "YAML" }),
        EditorView.updateListener.of(({ docChanged, transactions, state }) => {
          if (docChanged && !transactions.some((change) => change.annotation(fromOutside))) typed(state.doc.toString());
        }),
      ],
    });
    view.current = editor;
    return () => editor.destroy();
  }, []);

  useEffect(() => {
    view.current?.dispatch({ effects: settings.reconfigure([dark ? oneDark : [], EditorState.readOnly.of(readOnly)]) });
  }, [dark, readOnly]);

  // Only the part that differs is replaced, which keeps the cursor and shows where the change fell.
  useEffect(() => {
    const [old = "", now] = [view.current?.state.doc.toString(), text.replaceAll("\r\n", "\n")];
    if (old === now) return;
    let [from, tail] = [0, 0];
    while (old[from] === now[from]) from++;
    while (tail < Math.min(old.length, now.length) - from && old.at(-1 - tail) === now.at(-1 - tail)) tail++;
    view.current?.dispatch({
      changes: { from, to: old.length - tail, insert: now.slice(from, now.length - tail) },
      selection: { anchor: old ? now.length - tail : 0 },
      effects: old ? EditorView.scrollIntoView(now.lastIndexOf("\n", from) + 1, { yMargin: 80 }) : [],
      annotations: fromOutside.of(true),
    });
  }, [text]);

  useEffect(() => {
    const editor = view.current;
    if (!editor || !findings) return;
    const marks = findings.map(({ line, column, severity, message, fix }) => {
      const { from, to } = lineOf(editor, line);
      return { from: Math.min(from + Math.max(column - 1, 0), to), to, severity, message: `${message}\n${fix}`.trim() };
    });
    editor.dispatch(setDiagnostics(editor.state, marks));
  }, [findings]);

  useEffect(() => {
    const editor = view.current;
    if (!editor || !line || editor.hasFocus) return;
    const anchor = lineOf(editor, line).from;
    editor.dispatch({ selection: { anchor }, effects: EditorView.scrollIntoView(anchor, { y: "center" }) });
  }, [line]);

  return <div className="yaml" ref={parent} />;
}

const lineOf = ({ state: { doc } }: EditorView, line: number) => doc.line(Math.min(Math.max(line, 1), doc.lines));
