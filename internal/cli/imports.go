package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"time"

	"github.com/dustin/go-humanize"

	"baton.example/baton/internal/api"
)

// progressInterval is how often an import says how far it is.
const progressInterval = 2 * time.Second

// importFile streams a file, or for "-" the standard input, and prints the server's report.
func (a *app) importFile(ctx context.Context, path, name string) error {
	source := &progress{app: a, file: a.In, shown: time.Now()}
	if name != "-" {
		file, err := os.Open(name)
		if err != nil {
			return err
		}
		defer file.Close()
		if info, err := file.Stat(); err == nil && info.IsDir() {
			return fmt.Errorf("%s is a directory", name)
		} else if err == nil {
			source.size = info.Size()
		}
		source.file = file
	}
	report, err := a.call[api.Imported](ctx, request{method: http.MethodPost, path: path, stream: source})
	if err != nil {
		return err
	}
	if report.Refused > 0 {
		err = fmt.Errorf("import: refused %s", count(report.Refused, "line"))
	}
	return errors.Join(a.print(report, func() {
		for _, refused := range report.Refusals {
			a.printf("%s:%d: %s", name, refused.Line, escape(refused.Reason, ""))
		}
		if more := report.Refused - len(report.Refusals); more > 0 {
			a.printf("and %d more", more)
		}
		a.printf("%s", report)
	}), err)
}

// progress tells how much of a file has been sent. The server takes it only as fast as it stores it.
type progress struct {
	*app
	file io.Reader
	// size is zero if it is unknown.
	size, sent int64
	shown      time.Time
}

func (p *progress) Read(buffer []byte) (int, error) {
	n, err := p.file.Read(buffer)
	if p.sent += int64(n); time.Since(p.shown) >= progressInterval {
		text := humanize.IBytes(uint64(p.sent))
		if p.size > 0 {
			text += fmt.Sprintf(" (%d%%)", 100*p.sent/p.size)
		}
		p.notef("Sent %s", text)
		p.shown = time.Now()
	}
	return n, err
}
