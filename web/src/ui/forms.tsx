import { Alert, Button, Form, Input, Modal, type ButtonProps } from "antd";
import { useMutation, useQueryClient } from "@tanstack/react-query";
import { useId, useRef, useState, type ReactNode } from "react";
import { useTranslation } from "react-i18next";
import { optionalJSON } from "../api/json";

interface AskProps<Values> {
  label: string;
  button?: ButtonProps;
  /** The fields, and whatever explains them. */
  children?: ReactNode;
  initial?: Partial<Values>;
  submit: (values: Values) => Promise<unknown>;
}

/**
 * A button that asks before it acts. The dialog shows and submits what it opened with, whatever the page learns behind it.
 * It stays open, with the reason, if the server refuses.
 */
export function Ask<Values>(props: AskProps<Values>) {
  const { label, button } = props;
  const [{ children, initial, submit }, setAsked] = useState(props);
  const [open, setOpen] = useState(false);
  // Not state: a second submit can come before the next render, or while the dialog fades.
  const sent = useRef(false);
  const form = useId();
  const queries = useQueryClient();
  const change = useMutation({
    mutationFn: submit,
    onSuccess: () => setOpen(false),
    onError: () => (sent.current = false),
    onSettled: () => void queries.invalidateQueries(),
  });
  const ask = () => {
    if (!change.isPending) {
      sent.current = false;
      change.reset();
      setAsked(props);
    }
    setOpen(true);
  };
  const confirm = (values: Values) => {
    if (sent.current) return;
    sent.current = true;
    change.mutate(values);
  };
  return (
    <>
      <Button {...button} onClick={ask}>
        {label}
      </Button>
      <Modal
        open={open}
        title={label}
        okText={label}
        okButtonProps={{ form, htmlType: "submit", danger: button?.danger, loading: change.isPending }}
        onCancel={() => setOpen(false)}
        destroyOnHidden
      >
        <Form<Values> name={form} layout="vertical" requiredMark={false} initialValues={initial} onFinish={confirm}>
          {children}
        </Form>
        {change.error && <Alert type="error" showIcon title={<span className="text">{change.error.message}</span>} />}
      </Modal>
    </>
  );
}

/** An optional field of JSON text. Read it with optionalJSON. */
export function JsonField({ name, label, example }: { name: string; label: string; example?: string }) {
  const { t } = useTranslation();
  const validator = async (_rule: unknown, text?: string) => void optionalJSON(text);
  return (
    <Form.Item name={name} label={label} rules={[{ validator, message: t("This is not valid JSON.") }]}>
      <Input.TextArea className="mono" autoSize={{ minRows: 2, maxRows: 12 }} placeholder={example} spellCheck={false} />
    </Form.Item>
  );
}
