package api_test

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"baton.example/baton"
	"baton.example/baton/internal/api"
	"baton.example/baton/internal/testenv"
)

// startAlertmanager runs a real one on loopback, with the example's configuration sped up and aimed at c.
func startAlertmanager(c client, token string) client {
	program, err := exec.LookPath("prometheus-alertmanager")
	testenv.Need(c, "Alertmanager", err)
	example, err := os.ReadFile("../../examples/alertmanager/alertmanager.conf")
	c.equal(err, nil)
	dir := c.TempDir()
	tokenFile, configFile := filepath.Join(dir, "token"), filepath.Join(dir, "config")
	config := strings.NewReplacer("http://127.0.0.1:8470", c.url, "/etc/prometheus/baton-token", tokenFile, "30s", "10ms", "5m", "100ms").Replace(string(example))
	if !strings.Contains(config, c.url) {
		c.Fatal("the example has another address now")
	}
	c.equal(os.WriteFile(tokenFile, []byte(token), 0o600), nil)
	c.equal(os.WriteFile(configFile, []byte(config), 0o600), nil)

	cmd := exec.CommandContext(c.Context(), program, "--config.file="+configFile, "--storage.path="+dir,
		"--web.listen-address=127.0.0.1:0", "--web.external-url=http://127.0.0.1", "--cluster.listen-address=")
	log, err := cmd.StderrPipe()
	c.equal(err, nil)
	c.equal(cmd.Start(), nil)
	c.Cleanup(func() { _ = cmd.Wait() })
	listening := regexp.MustCompile(`Listening on.* address=(127\.0\.0\.1:[1-9]\d*)`)
	for lines := bufio.NewScanner(log); lines.Scan(); c.Log(lines.Text()) {
		if address := listening.FindStringSubmatch(lines.Text()); address != nil {
			go func() { _, _ = io.Copy(io.Discard, log) }()
			return client{T: c.T, url: "http://" + address[1]}
		}
	}
	c.Fatal("Alertmanager did not start")
	return client{}
}

func TestAlertmanagerExampleSendsOneAllClearForARepeat(t *testing.T) {
	const token = "a-token-for-alertmanager"
	t.Setenv("BATON_SECRET_ALERTMANAGER_TOKEN", token)
	c := open(t, baton.Options{Dir: "../../examples/alertmanager"})
	for _, ends := range []string{"2027-01-01T10:00:00Z", "2027-01-01T10:00:00Z", "2027-01-01T11:00:00Z"} {
		body := fmt.Sprintf(`{"status": "resolved", "groupKey": %q, "alerts": [{"fingerprint": "a1", "endsAt": %q}]}`, `{}:{alertname="DiskFull"}`, ends)
		c.equal(c.do("POST /hooks/alertmanager?token="+token, body).status/100, 2)
	}
	c.equal(len(ok[api.List[api.Run]](c, "GET runs?name=all-clear", "").Items), 2)
}

func TestAlertmanagerExample(t *testing.T) {
	const token = "a-token-for-alertmanager"
	t.Setenv("BATON_SECRET_ALERTMANAGER_TOKEN", token)
	c := open(t, baton.Options{Dir: "../../examples/alertmanager"})
	c.save("{kind: vars, name: oncall, values: {escalate_after: 50ms}}")
	alertmanager := startAlertmanager(c, token)
	post := func(ends time.Time, instance string) {
		r := alertmanager.do("POST /api/v2/alerts", fmt.Sprintf(`[{"labels": {"alertname": "DiskFull", "instance": %q},
			"annotations": {"summary": "The disk is full."}, "endsAt": %q}]`, instance, ends.Format(time.RFC3339Nano)), "Content-Type", "application/json")
		c.equal(r.status, 200)
	}
	told := func(receiver string, titles ...string) {
		c.eventually(fmt.Sprint(receiver, " is told ", titles), func() bool {
			return slices.EqualFunc(ok[api.Inbox](c, "GET inbox/"+receiver, "").Items, titles, func(m api.Message, title string) bool { return m.Title == title })
		})
	}
	pages := func(query string) int { return len(ok[api.List[api.Run]](c, "GET runs?name=page&"+query, "").Items) }

	post(time.Now().Add(time.Hour), "a")
	told("on-call", "DiskFull is firing")
	told("lead", "DiskFull is firing")
	c.equal(pages("awaits=ack"), 1)

	post(time.Now().Add(time.Hour), "b")
	c.eventually("the grown group is posted, and skipped", func() bool { return pages("status=suppressed") == 1 })

	post(time.Now(), "a")
	post(time.Now(), "b")
	told("on-call", "DiskFull has resolved", "DiskFull is firing")
	c.equal([]int{pages("status=cancelled"), pages("status=waiting")}, []int{1, 0})
	told("lead", "DiskFull is firing")
}
