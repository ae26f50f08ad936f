package testenv

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"

	amqp "github.com/rabbitmq/amqp091-go"
)

// PrivateRabbitMQ is a broker of the caller's own, on loopback. It has its own
// port mapper and cookie, so its tools can reach no other. SIGTERM stops it in good order.
type PrivateRabbitMQ struct {
	Process
	Addr string

	home    home
	mapper  Process
	control string
}

// StartRabbitMQ starts an empty broker. The error is exec.ErrNotFound if none is installed.
func StartRabbitMQ(ctx context.Context) (*PrivateRabbitMQ, error) {
	// What Debian puts on PATH is a wrapper that switches to the system's directories.
	server, err := findProgram("/usr/lib/rabbitmq/bin/rabbitmq-server")
	if err != nil {
		return nil, err
	}
	epmd, err := exec.LookPath("epmd")
	if err != nil {
		return nil, err
	}
	h, err := newHome("rabbitmq")
	if err != nil {
		return nil, err
	}
	const erlang = "+S 1 +sbwt none +sbwtdcpu none +sbwtdio none -kernel inet_dist_use_interface {127,0,0,1}"
	port := FreePort()
	h.env = append(h.env,
		"ERL_EPMD_ADDRESS=127.0.0.1", "ERL_EPMD_PORT="+FreePort(),
		"RABBITMQ_NODENAME=baton-test-"+port+"@localhost",
		"RABBITMQ_NODE_IP_ADDRESS=127.0.0.1", "RABBITMQ_NODE_PORT="+port, "RABBITMQ_DIST_PORT="+FreePort(),
		"RABBITMQ_SERVER_ADDITIONAL_ERL_ARGS="+erlang, "RABBITMQ_CTL_ERL_ARGS="+erlang,
		"RUNNING_UNDER_SYSTEMD=true", // makes the script become the server, so that a signal reaches it
	)
	for _, name := range []string{"CONF_ENV_FILE", "CONFIG_FILE", "ADVANCED_CONFIG_FILE", "ENABLED_PLUGINS_FILE", "MNESIA_BASE", "LOG_BASE"} {
		h.env = append(h.env, "RABBITMQ_"+name+"="+filepath.Join(h.dir, name))
	}
	b := &PrivateRabbitMQ{
		Addr: "127.0.0.1:" + port, home: h, mapper: h.process(nil, epmd),
		control: filepath.Join(filepath.Dir(server), "rabbitmqctl"),
	}
	b.Process = h.process(func(context.Context) error { return dialRabbitMQ(b.URL(b.Addr)) }, server)
	if err = b.mapper.Start(ctx); err == nil {
		err = b.Start(ctx)
	}
	if err != nil {
		return nil, errors.Join(err, b.Close())
	}
	return b, nil
}

// URL reaches the broker at an address: its own, or that of a proxy.
func (*PrivateRabbitMQ) URL(addr string) string { return "amqp://guest:guest@" + addr }

// Control runs rabbitmqctl, and returns what it prints.
func (b *PrivateRabbitMQ) Control(args ...string) (string, error) {
	return b.home.run(b.control, args...)
}

// Close ends the broker and removes its files.
func (b *PrivateRabbitMQ) Close() error {
	return errors.Join(b.Stop(os.Kill), b.mapper.Stop(os.Kill), os.RemoveAll(b.home.dir))
}

func dialRabbitMQ(url string) error {
	conn, err := amqp.Dial(url)
	if err != nil {
		return err
	}
	return conn.Close()
}
