// Command bench runs the drivers beside it in interleaved rounds, and prints a
// Markdown table of medians and ratios. It fails if a driver does, but not for
// a goal that is missed.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
	"time"
)

// options are the command's flags.
type options struct {
	rows, stores    string
	rounds          int
	scale           float64
	limit, jobLimit time.Duration
	tools, dir      string
}

func main() {
	log.SetFlags(0)
	var o options
	// The default set holds the drivers' flags, which the harness declares.
	flags := flag.NewFlagSet("bench", flag.ExitOnError)
	flags.StringVar(&o.rows, "rows", defaultRows, "groups or rows, with commas: "+rowNames())
	flags.StringVar(&o.stores, "stores", "sqlite,postgres", "Baton's stores, with commas")
	flags.IntVar(&o.rounds, "rounds", 3, "rounds of each measurement")
	flags.Float64Var(&o.scale, "scale", 1, "factor on the number of operations and of stored runs")
	flags.DurationVar(&o.limit, "limit", 45*time.Minute, "time limit of the whole run; what is measured by then is printed")
	flags.DurationVar(&o.jobLimit, "job-limit", 10*time.Minute, "time limit of one round of one measurement")
	flags.StringVar(&o.tools, "tools", ".tools", "where peers' servers are installed")
	flags.StringVar(&o.dir, "dir", filepath.Join(".tools", "bench"), "where stores and results.jsonl go; it must be on a real disk")
	_ = flags.Parse(os.Args[1:]) // It exits on an error.
	if flags.NArg() > 0 {
		log.Fatalf("unexpected argument %q; choose rows with -rows", flags.Arg(0))
	}
	if err := run(o); err != nil {
		log.Fatal(err)
	}
}

func run(o options) error {
	if o.rounds < 1 || !(o.scale > 0) {
		return errors.New("-rounds and -scale must be above zero")
	}
	var stores []store
	for name := range strings.SplitSeq(o.stores, ",") {
		if s := store(name); s != sqlite && s != postgres {
			return fmt.Errorf("-stores takes %s and %s, not %q", sqlite, postgres, name)
		}
		stores = appendNew(stores, store(name))
	}
	lines, err := choose(strings.Split(o.rows, ","), stores)
	if err != nil {
		return err
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	ctx, cancel := context.WithTimeoutCause(ctx, o.limit, fmt.Errorf("the run reached its -limit of %s", o.limit))
	defer cancel()

	b, err := newBenchmark(o, jobsOf(lines))
	if err != nil {
		return err
	}
	defer b.close()
	b.prepare(ctx)
	b.measure(ctx)
	fmt.Print(b.report(lines))
	if len(b.failed) > 0 {
		return errors.Join(fmt.Errorf("%d of %d measurements failed", len(b.failed), len(b.jobs)), context.Cause(ctx))
	}
	return context.Cause(ctx)
}
