package e2e

import (
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"baton.example/baton/internal/testenv"
)

// commandsOf returns what follows the program's name in each of a README's commands.
func commandsOf(t *testing.T, readme string) (commands []string) {
	text, err := os.ReadFile("../../" + readme)
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(text)) {
		if command, ok := strings.CutPrefix(line, "go run ./cmd/baton "); ok {
			commands = append(commands, strings.TrimSpace(command))
		}
	}
	return commands
}

func TestTheREADMEsCommands(t *testing.T) {
	commands := commandsOf(t, "README.md")
	if chinese := commandsOf(t, "README.zh-CN.md"); len(commands) != 3 || !slices.Equal(commands, chinese) {
		t.Fatalf("want demo, serve and send in both READMEs, got %q and %q", commands, chinese)
	}
	demo, serve, send := commands[0], commands[1], commands[2]

	t.Run("demo", func(t *testing.T) {
		s := startAsTyped(t, t.TempDir(), demo)
		var greeting []string
		pattern := regexp.MustCompile(`console is at http://` + s.addr + `\s+Sign in with the token (\S+)`)
		eventually(t, "the address and the token", func() bool {
			greeting = pattern.FindStringSubmatch(s.log())
			return greeting != nil
		})
		if status, page := s.request("GET", "/", ""); status != http.StatusOK || !strings.Contains(page, "<script") {
			t.Errorf("the console answers %d %s", status, page)
		}
		eventually(t, "an order", func() bool {
			return strings.Contains(s.typed("entities list order --json --token "+greeting[1]), `"state"`)
		})
		if err := s.signal(os.Interrupt); err != nil {
			t.Errorf("after Ctrl-C: %v", err)
		}
	})

	t.Run("quickstart", func(t *testing.T) {
		dir := t.TempDir()
		if err := os.CopyFS(filepath.Join(dir, "examples"), os.DirFS("../../examples")); err != nil {
			t.Fatal(err)
		}
		if out := startAsTyped(t, dir, serve).typed(send); !strings.Contains(out, "succeeded") || !strings.Contains(out, `"total":5700`) {
			t.Errorf("the run is not shown with its discount:\n%s", out)
		}
	})
}

// startAsTyped starts a server with no setting but its port.
func startAsTyped(t *testing.T, dir, command string) *server {
	addr := "127.0.0.1:" + testenv.FreePort()
	s := &server{t: t, addr: addr, dir: dir, args: strings.Fields(command),
		env: []string{"BATON_LISTEN=" + addr, "BATON_URL=http://" + addr, "BATON_TOKEN=", "TMPDIR=" + t.TempDir()}}
	t.Cleanup(s.kill)
	s.start()
	return s
}

// typed runs a command through the shell, in the server's directory.
func (s *server) typed(command string) string {
	s.t.Helper()
	cmd := exec.Command("sh", "-c", `"$0" `+command, program)
	cmd.Dir, cmd.Env = s.dir, append(os.Environ(), s.env...)
	out, err := cmd.CombinedOutput()
	if err != nil {
		s.t.Fatalf("baton %s: %v\n%s", command, err, out)
	}
	return string(out)
}
