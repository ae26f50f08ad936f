package cli

import (
	"context"
	"crypto/rand"
	"fmt"
	"net/http/httptest"
	"os"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"

	"baton.example/baton"
	"baton.example/baton/internal/demo"
)

// demoTick is the time between two orders, and between two events of one.
const demoTick = 2 * time.Second

func (a *app) demo() *cobra.Command {
	var brokerURL string
	return a.server(func(ctx context.Context, s *settings) error { return a.runDemo(ctx, s, brokerURL) }, func(cmd *cobra.Command, s *settings) {
		cmd.Use, cmd.Short = "demo [DIR]", "Run the server with the shop example, a stand-in shop and a trickle of orders"
		cmd.Flags().StringVar(&brokerURL, "amqp-url", "", "send the orders through this RabbitMQ, on the example's exchange and queues")
		db := cmd.Flags().Lookup("db")
		s.DB, db.DefValue, db.Usage = "", "", db.Usage+"; by default a file that is removed at the end"
	})
}

func (a *app) runDemo(ctx context.Context, s *settings, brokerURL string) error {
	if s.DB == "" {
		dir, err := os.MkdirTemp("", "baton-demo")
		if err != nil {
			return err
		}
		defer func() { _ = os.RemoveAll(dir) }()
		s.DB = filepath.Join(dir, "baton.db")
	}
	// The demo writes no token file, which could be a real server's.
	shown := "that you have set"
	s.TokenFile = ""
	if s.Token == "" {
		s.Token = rand.Text()
		shown = s.Token
	}
	shop := httptest.NewServer(demo.Shop())
	defer shop.Close()
	for name, value := range demo.Secrets(shop.URL, brokerURL) {
		if err := os.Setenv(name, value); err != nil {
			return err
		}
	}
	var send demo.Send
	if brokerURL != "" {
		producer, err := demo.Dial(brokerURL)
		if err != nil {
			return fmt.Errorf("--amqp-url: %w", err)
		}
		defer func() { _ = producer.Close() }()
		send = producer.Send
	}

	return s.serve(ctx, func(node *baton.Node) error {
		if err := node.Load(ctx, demo.Definitions(shop.URL, send != nil)); err != nil {
			return err
		}
		a.printf("\n  The console is at %s\n  Sign in with the token %s\n  For the command line, set BATON_TOKEN to it. Ctrl-C ends the demo.\n\n", s.PublicURL, shown)
		go func() {
			ticks := time.NewTicker(demoTick)
			defer ticks.Stop()
			if send == nil {
				send = publisher(node)
			} else {
				<-ticks.C // The server is declaring its queues.
			}
			if err := demo.Trickle(ctx, ticks.C, send); ctx.Err() == nil {
				s.Logger.Error("the demo's orders have stopped", "error", err)
			}
		}()
		return nil
	})
}

func publisher(node *baton.Node) demo.Send {
	return func(ctx context.Context, id, eventType string, data map[string]any) error {
		_, err := node.Publish(ctx, baton.Event{ID: id, Type: eventType, Data: data})
		return err
	}
}
