// Package demo surrounds the shop example with a stand-in shop and a trickle of
// orders, so that a server has something to show.
package demo

import (
	_ "embed" // for extra
	"regexp"
	"strings"

	"baton.example/baton/examples"
)

//go:embed extra.yaml
var extra string

// hurried shortens the example's timers from hours to minutes.
var hurried = strings.NewReplacer("after: 30m", "after: 45s", "after: 10m", "after: 40s", "sla: 2h", "sla: 30s", "sla: 4h", "sla: 1m")

var (
	brokerDocument = regexp.MustCompile(`(?s)kind: broker\n.*?\n---\n`)
	publishStep    = regexp.MustCompile(`do: publish(\s+with:\s+)broker: main\s+routing_key:(.*\s+)body:`)
)

// Definitions returns the shop example, pointed at a stand-in shop. Without a
// broker, what it would publish is emitted.
func Definitions(shopURL string, broker bool) string {
	documents := []string{extra}
	for _, name := range []string{"order", "risk", "notify"} {
		text, _ := examples.Files.ReadFile("shop/" + name + ".yaml") // It is embedded.
		documents = append(documents, strings.ReplaceAll(string(text), "\r\n", "\n"))
	}
	text := strings.NewReplacer(
		"http://127.0.0.1:9000", shopURL,
		"type: aliyun-sms", "type: aliyun-sms\nurl: "+shopURL+"/sms",
	).Replace(hurried.Replace(strings.Join(documents, "\n---\n")))
	if !broker {
		text = publishStep.ReplaceAllString(brokerDocument.ReplaceAllString(text, ""), "do: emit${1}type:${2}data:")
	}
	return text
}

// Secrets returns the variables that hold the example's secrets. None is real.
func Secrets(shopURL, brokerURL string) map[string]string {
	return map[string]string{
		"BATON_SECRET_AMQP_URL":          brokerURL,
		"BATON_SECRET_SHOP_TOKEN":        "demo-shop-token",
		"BATON_SECRET_DINGTALK_URL":      shopURL + "/chat",
		"BATON_SECRET_DINGTALK_SECRET":   "demo-chat-secret",
		"BATON_SECRET_ALIYUN_KEY_ID":     "demo-sms-key",
		"BATON_SECRET_ALIYUN_KEY_SECRET": "demo-sms-secret",
	}
}
