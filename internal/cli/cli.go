// Package cli is the baton command: serve, and a client for the HTTP API.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/spf13/cobra"

	"baton.example/baton/internal/api"
)

// System is what a command may use of its process.
type System struct {
	In       io.Reader
	Out, Err io.Writer
	Getenv   func(name string) string
}

// The exit codes.
const (
	exitOK = iota
	exitFailed
	exitUsage
	exitUnavailable
	exitDenied
	exitRunUnsuccessful
)

// exitError is an error with an exit code other than exitFailed.
type exitError struct {
	error
	code int
}

func (e exitError) Unwrap() error { return e.error }

func exitf(code int, format string, args ...any) error {
	return exitError{fmt.Errorf(format, args...), code}
}

// app holds what all commands share.
type app struct {
	System
	url, token, tokenFile string
	json                  bool
}

// Run executes one command line and returns its exit code.
func Run(ctx context.Context, args []string, system System) int {
	a := &app{System: system}
	root := a.root()
	root.SetArgs(args)
	// Whatever fails before a command begins is a mistake in the command line.
	began := false
	root.PersistentPreRunE = func(cmd *cobra.Command, _ []string) error {
		err := errors.Join(a.readEnvironment(cmd.Flags()), checkIdentities(cmd.Flags()), cmd.ValidateRequiredFlags(), cmd.ValidateFlagGroups())
		began = err == nil
		return err
	}
	cmd, err := root.ExecuteContextC(ctx)
	if err == nil {
		return exitOK
	}
	code := exitUsage
	if began {
		code = exitCode(err)
	}
	a.notef("baton: %s", strings.TrimSpace(err.Error()))
	if problem, ok := errors.AsType[*api.Problem](err); ok {
		for _, fault := range problem.Errors {
			a.notef("%s", fault)
		}
		if len(problem.Allowed) > 0 {
			a.notef("%s takes: %s", problem.State, strings.Join(problem.Allowed, ", "))
		}
	}
	if code == exitUsage {
		a.notef("See '%s --help'.", cmd.CommandPath())
	}
	return code
}

func exitCode(err error) int {
	if exit, ok := errors.AsType[exitError](err); ok {
		return exit.code
	}
	if problem, ok := errors.AsType[*api.Problem](err); ok {
		switch problem.Status {
		case http.StatusUnauthorized, http.StatusForbidden:
			return exitDenied
		case http.StatusTooManyRequests, http.StatusServiceUnavailable:
			return exitUnavailable
		}
	}
	return exitFailed
}

func (a *app) root() *cobra.Command {
	root := &cobra.Command{
		Use:           "baton",
		Short:         "Baton runs business processes that are written as data",
		Version:       api.Build(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetIn(a.In)
	root.SetOut(a.Out)
	root.SetErr(a.Err)
	flags := root.PersistentFlags()
	flags.StringVar(&a.url, "url", "http://"+defaultListen, "address of the server")
	flags.StringVar(&a.token, "token", "", "access token; for serve, an admin token that is never stored")
	flags.StringVar(&a.tokenFile, "token-file", "baton.token", "file that holds the token, if --token is not set")
	bindEnvironment(flags)
	flags.BoolVar(&a.json, "json", false, "print JSON, for scripts")
	root.AddCommand(a.demo(), a.initDir(), a.serve(), a.apply(), a.definitions(), a.canary(), a.send(), a.runs(), a.entities(),
		a.notify(), a.channel(), a.blocklist(), a.inbox(), a.deadLetters(),
		a.tokens(), a.audit(), a.status(), a.schema(), a.version(),
		a.backup(), a.copy(), a.test(), a.backtest(), a.check(), a.doc())
	return root
}

// group returns a command that only holds others, and that refuses a misspelt one.
func group(use, short string, commands ...*cobra.Command) *cobra.Command {
	cmd := &cobra.Command{
		Use: use, Short: short, Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(commands...)
	return cmd
}
