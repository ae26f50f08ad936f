import { PlusOutlined } from "@ant-design/icons";
import { AutoComplete, Button, Input } from "antd";
import { useState, type ReactNode } from "react";
import { useDraft } from "./draft";

export interface TextProps {
  label: string;
  value: string;
  onCommit: (text: string) => void;
  options?: string[];
  placeholder?: string;
}

/** A field that reports when it is left, so that a whole word is one change to undo. */
export function TextInput({ label, value, onCommit, options, placeholder }: TextProps) {
  const [typing, setTyping] = useState<string>();
  const [open, setOpen] = useState(false);
  const commit = (text = typing) => {
    setTyping(undefined);
    setOpen(false);
    if (text !== undefined && text !== value) onCommit(text);
  };
  const shared = { "aria-label": label, value: typing ?? value, placeholder, onBlur: () => commit() };
  if (options) {
    const fitting = options.filter((option) => option.includes(typing ?? "")).map((option) => ({ value: option }));
    return (
      <AutoComplete
        {...shared}
        className="wide"
        options={fitting}
        open={open}
        onOpenChange={setOpen}
        popupMatchSelectWidth={false}
        onChange={setTyping}
        onSelect={commit}
        onInputKeyDown={({ key, nativeEvent }) => key === "Enter" && !nativeEvent.isComposing && commit()}
      />
    );
  }
  return (
    <Input.TextArea
      {...shared}
      autoSize={{ maxRows: 8 }}
      spellCheck={false}
      onChange={(event) => setTyping(event.target.value)}
      onPressEnter={(event) => {
        if (event.shiftKey || event.nativeEvent.isComposing) return;
        event.preventDefault();
        commit();
      }}
    />
  );
}

export function IconButton({ label, icon, onClick }: { label: string; icon: ReactNode; onClick?: (() => void) | false }) {
  const { readOnly } = useDraft();
  if (readOnly) return null;
  return <Button type="text" icon={icon} title={label} aria-label={label} disabled={!onClick} onClick={onClick || undefined} />;
}

export function AddButton({ children, onClick }: { children: ReactNode; onClick?: () => void }) {
  if (useDraft().readOnly) return null;
  return (
    <Button type="dashed" icon={<PlusOutlined aria-hidden />} onClick={onClick}>
      {children}
    </Button>
  );
}
