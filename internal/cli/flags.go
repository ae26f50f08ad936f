package cli

import (
	"errors"
	"fmt"
	"net/url"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"baton.example/baton/internal/expr"
)

// choices completes a flag from a fixed list.
func choices(cmd *cobra.Command, flag string, values ...string) {
	// This fails only for a flag that does not exist.
	_ = cmd.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(values, cobra.ShellCompDirectiveNoFileComp))
}

const variableAnnotation = "variable"

// bindEnvironment gives each flag so far a BATON_ variable.
func bindEnvironment(flags *pflag.FlagSet) {
	flags.VisitAll(func(flag *pflag.Flag) {
		name := "BATON_" + strings.ToUpper(strings.ReplaceAll(flag.Name, "-", "_"))
		flag.Annotations = map[string][]string{variableAnnotation: {name}}
		flag.Usage += " [$" + name + "]"
	})
}

// readEnvironment sets the flags that the command line left out from their variables.
func (a *app) readEnvironment(flags *pflag.FlagSet) (err error) {
	flags.VisitAll(func(flag *pflag.Flag) {
		for _, name := range flag.Annotations[variableAnnotation] {
			if value := strings.TrimSpace(a.Getenv(name)); value != "" && !flag.Changed {
				if invalid := flags.Set(flag.Name, value); invalid != nil {
					err = errors.Join(err, fmt.Errorf("%s: %w", name, invalid))
				}
			}
		}
	})
	return err
}

// checkIdentities refuses stray bytes in the flags that tell events and receivers apart.
// JSON would write each as U+FFFD, and so make different ones the same.
func checkIdentities(flags *pflag.FlagSet) error {
	for _, name := range []string{"id", "source", "to"} {
		if flag := flags.Lookup(name); flag != nil && !utf8.ValidString(flag.Value.String()) {
			return fmt.Errorf("--%s is not UTF-8: convert it, with iconv for example", name)
		}
	}
	return nil
}

// queryOf returns those of some flags that were given, as parameters of the same names.
func queryOf(cmd *cobra.Command, flags ...string) url.Values {
	query := url.Values{}
	for _, name := range flags {
		if flag := cmd.Flag(name); flag.Changed {
			query.Set(name, flag.Value.String())
		}
	}
	return query
}

// size is a flag's number of bytes.
type size int

func (s *size) Type() string   { return "size" }
func (s *size) String() string { return humanize.IBytes(uint64(*s)) }

func (s *size) Set(text string) error {
	n, err := humanize.ParseBytes(text)
	if err != nil || n == 0 || n > 1<<30 {
		return errors.New("give a size up to 1GiB, such as 512KiB or 4MiB")
	}
	*s = size(n)
	return nil
}

// span is a flag's duration, spelled as in definitions.
type span time.Duration

func (s *span) Type() string   { return "duration" }
func (s *span) String() string { return expr.FormatDuration(time.Duration(*s)) }

func (s *span) Set(text string) error {
	d, err := expr.Duration(text)
	*s = span(d)
	return err
}

// waitTimeout adds the flag that bounds --wait.
func waitTimeout(flags *pflag.FlagSet) *time.Duration {
	timeout := time.Minute
	flags.Var((*span)(&timeout), "timeout", "how long --wait waits")
	return &timeout
}

// age is a flag's duration, which may be in days.
type age time.Duration

func (a *age) Type() string   { return "duration" }
func (a *age) String() string { return expr.FormatDuration(time.Duration(*a)) }

func (a *age) Set(text string) error {
	d, err := expr.Duration(text)
	if err != nil || d < time.Minute {
		return errors.New("give a duration of at least 1m, such as 12h or 90d")
	}
	*a = age(d)
	return nil
}

// positive is a flag's number that is at least 1.
type positive int

func (p *positive) Type() string   { return "int" }
func (p *positive) String() string { return strconv.Itoa(int(*p)) }

func (p *positive) Set(text string) error {
	n, err := strconv.Atoi(text)
	if err != nil || n < 1 {
		return errors.New("give a whole number of at least 1")
	}
	*p = positive(n)
	return nil
}

// percent is a flag's share of something, with or without its sign. The server knows the range.
type percent int

func (p *percent) Type() string   { return "percent" }
func (p *percent) String() string { return strconv.Itoa(int(*p)) }

func (p *percent) Set(text string) error {
	n, err := strconv.Atoi(strings.TrimSuffix(text, "%"))
	if err != nil {
		return errors.New("give a whole percentage, such as 10 or 10%")
	}
	*p = percent(n)
	return nil
}
