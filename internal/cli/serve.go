package cli

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"baton.example/baton"
	"baton.example/baton/internal/core"
)

const defaultListen = "127.0.0.1:8470"

// settings are the flags of serve.
type settings struct {
	baton.Options
	listen              string
	tlsCert, tlsKey     string
	logLevel, logFormat string
	stopTimeout         time.Duration
}

func (a *app) serve() *cobra.Command {
	return a.server(func(ctx context.Context, s *settings) error { return s.serve(ctx, nil) }, func(cmd *cobra.Command, _ *settings) {
		cmd.Use, cmd.Short = "serve [DIR]", "Run the server, with the definitions in DIR loaded and watched"
	})
}

// server returns a command with the flags of a server, which describe completes.
func (a *app) server(run func(context.Context, *settings) error, describe func(*cobra.Command, *settings)) *cobra.Command {
	s := &settings{Limits: baton.DefaultLimits(), stopTimeout: 15 * time.Second}
	cmd := &cobra.Command{
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if len(args) > 0 {
				s.Dir = args[0]
			}
			s.Token, s.TokenFile = a.token, a.tokenFile
			if s.Logger, err = a.logger(s); err != nil {
				return exitError{err, exitUsage}
			}
			return run(cmd.Context(), s)
		},
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVar(&s.Dir, "dir", "", "the same as DIR")
	flags.StringVar(&s.listen, "listen", defaultListen, "address to serve HTTP on")
	flags.StringVar(&s.PublicURL, "public-url", "", "where people reach this server, for the links in messages; by default from --listen")
	flags.StringVar(&s.Region, "region", "CN", "country of phone numbers that are typed without a country code")
	flags.StringVar(&s.DB, "db", "baton.db", "a SQLite file, or a postgres:// URL")
	s.Retain = core.DefaultLimits().Retain
	flags.Var((*age)(&s.Retain), "retain", "how long finished runs are kept, and their events remembered")
	flags.StringVar(&s.tlsCert, "tls-cert", "", "serve HTTPS with this PEM certificate chain")
	flags.StringVar(&s.tlsKey, "tls-key", "", "the certificate's PEM key")
	flags.StringSliceVar(&s.Limits.AllowHosts, "allow-host", nil, "hosts that run data may name in a URL: host, host:port or *.domain")
	flags.StringSliceVar(&s.Mask, "mask", nil, "fields of data to hide from the viewer role, such as phone,id_number")
	flags.Var((*span)(&s.stopTimeout), "stop-timeout", "how long calls in flight may take to settle at a stop")
	flags.StringVar(&s.logLevel, "log-level", "info", "debug, info, warn or error")
	flags.StringVar(&s.logFormat, "log-format", "text", "text or json")
	flags.Var((*size)(&s.Limits.EventBytes), "max-event-size", "largest event data, and largest response of a target")
	flags.Var((*size)(&s.Limits.DefinitionBytes), "max-definition-size", "largest definition")
	flags.Var((*size)(&s.Limits.RequestBytes), "max-request-size", "largest request that holds several events or files")
	flags.Var((*size)(&s.Limits.ValueBytes), "max-value-size", "largest value that a step computes")
	flags.Var((*positive)(&s.Limits.RequestEvents), "max-events", "most events in a request")
	flags.Var((*positive)(&s.Limits.Nesting), "max-nesting", "deepest nesting of JSON")
	flags.Var((*positive)(&s.Limits.LoopItems), "max-loop-items", "most items in an each step")
	flags.Var((*positive)(&s.Limits.Spins), "max-steps", "most steps that a thread takes without a wait")
	flags.Var((*positive)(&s.Limits.Hops), "max-hops", "longest chain of events that cause events")
	describe(cmd, s)
	bindEnvironment(flags)
	choices(cmd, "log-level", "debug", "info", "warn", "error")
	choices(cmd, "log-format", "text", "json")
	cmd.MarkFlagsRequiredTogether("tls-cert", "tls-key")
	return cmd
}

func (a *app) logger(s *settings) (*slog.Logger, error) {
	var level slog.Level
	if level.UnmarshalText([]byte(s.logLevel)) != nil {
		return nil, fmt.Errorf("--log-level is debug, info, warn or error, not %q", s.logLevel)
	}
	options := &slog.HandlerOptions{Level: level}
	switch strings.ToLower(s.logFormat) {
	case "text":
		return slog.New(slog.NewTextHandler(a.Err, options)), nil
	case "json":
		return slog.New(slog.NewJSONHandler(a.Err, options)), nil
	}
	return nil, fmt.Errorf("--log-format is text or json, not %q", s.logFormat)
}

// serve runs a server until ctx ends. If opened is set, it is called before the first request.
func (s *settings) serve(ctx context.Context, opened func(*baton.Node) error) error {
	// The port comes first, so that a server that cannot be reached does no work.
	listener, url, err := s.bind(ctx)
	if err != nil {
		return err
	}
	defer func() { _ = listener.Close() }()
	s.PublicURL = cmp.Or(s.PublicURL, reachable(url))
	node, err := baton.Open(ctx, s.Options)
	if err != nil {
		return err
	}
	if opened != nil {
		if err := opened(node); err != nil {
			return errors.Join(err, node.Close(ctx))
		}
	}
	server := &http.Server{
		Handler:           node.Handler(),
		ReadHeaderTimeout: 10 * time.Second,
		ReadTimeout:       time.Minute,
		WriteTimeout:      requestTimeout,
		IdleTimeout:       2 * time.Minute,
		MaxHeaderBytes:    64 << 10,
		ErrorLog:          slog.NewLogLogger(s.Logger.Handler(), slog.LevelWarn),
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	s.Logger.Info("ready", "url", url)
	select {
	case err = <-failed:
	case <-ctx.Done():
	}

	// The port stays open meanwhile, so that senders get a 503 and /readyz says why.
	s.Logger.Info("stopping", "timeout", s.stopTimeout)
	settle, cancel := context.WithTimeout(context.WithoutCancel(ctx), s.stopTimeout)
	defer cancel()
	err = errors.Join(err, node.Close(settle))
	flush, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
	defer cancel()
	if server.Shutdown(flush) != nil {
		_ = server.Close() // Only clients that stall are left.
	}
	s.Logger.Info("stopped")
	return err
}

func (s *settings) bind(ctx context.Context) (listener net.Listener, url string, err error) {
	var secure *tls.Config
	if s.tlsCert != "" {
		certificate, err := tls.LoadX509KeyPair(s.tlsCert, s.tlsKey)
		if err != nil {
			return nil, "", fmt.Errorf("--tls-cert and --tls-key: %w", err)
		}
		secure = &tls.Config{Certificates: []tls.Certificate{certificate}, MinVersion: tls.VersionTLS12}
	}
	if listener, err = new(net.ListenConfig).Listen(ctx, "tcp", s.listen); err != nil {
		return nil, "", fmt.Errorf("%w; choose another address with --listen", err)
	}
	if secure != nil {
		return tls.NewListener(listener, secure), "https://" + listener.Addr().String(), nil
	}
	return listener, "http://" + listener.Addr().String(), nil
}

// reachable puts this machine's name in place of an address that stands for every interface.
func reachable(url string) string {
	name, _ := os.Hostname()
	host := "//" + cmp.Or(name, "localhost") + ":"
	return strings.NewReplacer("//[::]:", host, "//0.0.0.0:", host).Replace(url)
}
