package rabbitmq_test

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	amqp "github.com/rabbitmq/amqp091-go"

	"baton.example/baton/internal/testenv"
)

// A node is a RabbitMQ server of a test's own, on loopback. It has its own
// port mapper and cookie, so its tools can reach no other.
type node struct {
	t        *testing.T
	url, bin string
	env      []string
	stop     func()
}

func freePort(t *testing.T) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	return fmt.Sprint(listener.Addr().(*net.TCPAddr).Port)
}

func newNode(t *testing.T) *node {
	// What Debian puts on PATH is a wrapper that switches to the system's user and directories.
	server, err := exec.LookPath("/usr/lib/rabbitmq/bin/rabbitmq-server")
	if err != nil {
		server, err = exec.LookPath("rabbitmq-server")
	}
	testenv.Need(t, "rabbitmq-server", err)
	epmd, err := exec.LookPath("epmd")
	testenv.Need(t, "epmd", err)

	dir, port, mapperPort := t.TempDir(), freePort(t), freePort(t)
	const erlang = "+S 1 +sbwt none +sbwtdcpu none +sbwtdio none -kernel inet_dist_use_interface {127,0,0,1}"
	n := &node{t: t, url: "amqp://guest:guest@127.0.0.1:" + port, bin: filepath.Dir(server), env: []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + dir, "LANG=C.UTF-8",
		"ERL_EPMD_ADDRESS=127.0.0.1", "ERL_EPMD_PORT=" + mapperPort,
		"RABBITMQ_NODENAME=baton-test-" + port + "@localhost",
		"RABBITMQ_NODE_IP_ADDRESS=127.0.0.1", "RABBITMQ_NODE_PORT=" + port, "RABBITMQ_DIST_PORT=" + freePort(t),
		"RABBITMQ_SERVER_ADDITIONAL_ERL_ARGS=" + erlang, "RABBITMQ_CTL_ERL_ARGS=" + erlang,
		"RUNNING_UNDER_SYSTEMD=true", // makes the script become the server, so that a signal reaches it
	}}
	for _, name := range []string{"CONF_ENV_FILE", "CONFIG_FILE", "ADVANCED_CONFIG_FILE", "ENABLED_PLUGINS_FILE", "MNESIA_BASE", "LOG_BASE"} {
		n.env = append(n.env, "RABBITMQ_"+name+"="+filepath.Join(dir, name))
	}
	t.Cleanup(n.spawn(epmd, os.Kill))
	n.start()
	t.Cleanup(func() { n.stop() })
	return n
}

func (n *node) spawn(program string, end os.Signal) (stop func()) {
	cmd := exec.Command(program)
	cmd.Env, cmd.Dir = n.env, os.TempDir()
	if err := cmd.Start(); err != nil {
		n.t.Fatal(err)
	}
	return func() {
		defer time.AfterFunc(30*time.Second, func() { _ = cmd.Process.Kill() }).Stop()
		_ = cmd.Process.Signal(end)
		_ = cmd.Wait()
	}
}

func (n *node) start() {
	n.stop = n.spawn(filepath.Join(n.bin, "rabbitmq-server"), syscall.SIGTERM)
	for deadline := time.Now().Add(2 * time.Minute); ; time.Sleep(100 * time.Millisecond) {
		conn, err := amqp.Dial(n.url)
		if err == nil {
			conn.Close()
			return
		}
		if time.Now().After(deadline) {
			n.stop()
			n.t.Fatal("the private server did not start:", err)
		}
	}
}

func (n *node) setMemoryLimit(share string) {
	cmd := exec.Command(filepath.Join(n.bin, "rabbitmqctl"), "set_vm_memory_high_watermark", share)
	cmd.Env = n.env
	if output, err := cmd.CombinedOutput(); err != nil {
		n.t.Fatalf("%v: %s", err, output)
	}
}

func TestRestartAndMemoryAlarm(t *testing.T) {
	t.Parallel()
	n := newNode(t)
	r := newRig(t, n.url)
	publish := func() error { return r.publish(t.Context(), "routing_key", "order.paid") }
	r.start(usual)
	r.check(publish())
	r.send("order.created", numbered(1, 100)...)

	n.stop()
	r.failing("")
	expectClass(t, publish(), "transient", "cannot connect")
	n.start()
	r.expectRuns(101)
	r.check(publish())
	r.expectRuns(102)

	// A backlog builds up in a queue that the document does not name yet.
	_, err := r.channel().QueueDeclare(r.name+"-2", true, false, false, false, nil)
	r.check(err)
	r.check(r.channel().QueueBind(r.name+"-2", "parcel.*", r.name, false, nil))
	r.send("parcel.sent", numbered(101, 150)...)
	n.setMemoryLimit("0")

	expectClass(t, publish(), "unknown", "blocks publishers")
	expectClass(t, publish(), "transient", "blocks publishers")
	if r.status().Blocked == "" {
		t.Errorf("status: %+v", r.status())
	}
	r.save(usual + "  - {name: $NAME-2, prefetch: 5}\n")
	r.until("the backlog", func() bool { return r.status().Connected && r.queue(r.name+"-2").Messages == 0 })

	n.setMemoryLimit("0.4")
	r.until("the alarm to end", func() bool { return r.status().Blocked == "" })
	r.check(publish())
	r.expectRuns(154) // with the one whose outcome was unknown
}
