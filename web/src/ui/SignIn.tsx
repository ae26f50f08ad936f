import { useMutation, useQueryClient } from "@tanstack/react-query";
import { Alert, Button, Card, Flex, Form, Input, Typography } from "antd";
import { useTranslation } from "react-i18next";
import { api } from "../api/client";
import logo from "./logo.svg";
import { Preferences } from "./Preferences";

export function SignIn() {
  const { t } = useTranslation();
  const queries = useQueryClient();
  const signIn = useMutation({
    mutationFn: (token: string) => api.POST("/api/v1/session", { headers: { Authorization: `Bearer ${token.trim()}` } }),
    onSuccess: () => queries.resetQueries(),
  });
  return (
    <main className="sign-in">
      <Card>
        <Flex justify="space-between" align="center">
          <h1 className="brand">
            <img src={logo} alt="" width={26} /> Baton
          </h1>
          <span>
            <Preferences />
          </span>
        </Flex>
        <Form layout="vertical" requiredMark={false} onFinish={({ token }: { token: string }) => signIn.mutate(token)}>
          <Form.Item name="token" label={t("Token")} rules={[{ required: true }]}>
            <Input.Password autoFocus autoComplete="current-password" />
          </Form.Item>
          <Flex vertical gap={12}>
            {signIn.error && <Alert type="error" showIcon title={signIn.error.message} />}
            <Button type="primary" htmlType="submit" loading={signIn.isPending}>
              {t("Sign in")}
            </Button>
            <Typography.Text type="secondary">
              {t("The first token is in the file baton.token, or in BATON_TOKEN.")}
            </Typography.Text>
          </Flex>
        </Form>
      </Card>
    </main>
  );
}
