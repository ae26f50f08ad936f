// Package secret reads secrets from the environment, and removes every trace
// of them from what comes back from outside.
package secret

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"baton.example/baton/internal/expr"
)

const (
	prefix     = "BATON_SECRET_"
	fileSuffix = "_FILE"
	// keptValues is how many values of one secret are masked. A call that began
	// before a rotation may still echo an earlier one.
	keptValues = 4
)

// Source gives out secrets, and remembers them so that it can mask them. It is
// safe for concurrent use.
type Source struct {
	mu     sync.Mutex
	values map[string][]string // by name, oldest first
	traces atomic.Pointer[[]trace]
}

// FromEnv returns the secrets of this process: NAME is the variable
// BATON_SECRET_NAME, or else the file that BATON_SECRET_NAME_FILE names.
func FromEnv() *Source {
	s := &Source{values: map[string][]string{}}
	for _, entry := range os.Environ() {
		variable, _, _ := strings.Cut(entry, "=")
		if name, ok := strings.CutPrefix(variable, prefix); ok {
			// Only to mask it from the start. A fault is for the call that needs it to report.
			_, _ = s.Lookup(strings.TrimSuffix(name, fileSuffix))
		}
	}
	return s
}

// Lookup returns a secret as it is now, so a rewritten file needs no restart.
func (s *Source) Lookup(name string) (string, error) {
	value, err := read(name)
	if err != nil {
		return "", err
	}
	s.remember(name, value)
	// Only here can a secret's own @ be told from one in the path that a definition adds to it.
	if err := expr.CheckWebURL(value); err != nil {
		return "", fmt.Errorf("the secret %s is a URL that could be misread: %w", name, err)
	}
	return value, nil
}

func read(name string) (string, error) {
	variable := prefix + name
	if value := os.Getenv(variable); value != "" {
		return value, nil
	}
	path := os.Getenv(variable + fileSuffix)
	if path == "" {
		return "", fmt.Errorf("the secret %s is not set: set %s, or name a file in %[2]s%s", name, variable, fileSuffix)
	}
	content, err := os.ReadFile(path)
	if err != nil {
		// The path is left out, in case the secret itself was put in its place.
		if pathError, ok := errors.AsType[*fs.PathError](err); ok {
			err = pathError.Err
		}
		return "", fmt.Errorf("cannot read the file that %s%s names: %w", variable, fileSuffix, err)
	}
	value := strings.TrimRight(strings.TrimPrefix(string(content), "\uFEFF"), "\r\n")
	if value == "" {
		return "", fmt.Errorf("the file that %s%s names is empty", variable, fileSuffix)
	}
	return value, nil
}

func (s *Source) remember(name, value string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if slices.Contains(s.values[name], value) {
		return
	}
	values := append(s.values[name], value)
	s.values[name] = values[max(0, len(values)-keptValues):]

	var traces []trace
	for _, name := range slices.Sorted(maps.Keys(s.values)) {
		for _, value := range s.values[name] {
			traces = append(traces, tracesOf(name, value)...)
		}
	}
	s.traces.Store(&traces)
}
