package compile

import (
	"regexp"

	"baton.example/baton/internal/program"
	"baton.example/baton/internal/spec"
)

// sessionStatement matches what would outlast the call, on a connection that other calls use next.
var sessionStatement = regexp.MustCompile(`(?is)^(?:\s|--[^\n]*\n|#[^\n]*\n|/\*.*?\*/)*(begin|start|commit|end|rollback|abort|set|reset|use|lock|xa|prepare|listen)\b`)

func checkSQL(c *compiler, with arguments) {
	if url := with.Get("url"); !loneSecret.MatchString(url.Text) {
		c.plainSecret(url.Pos(), "url")
	}
	at := with.Get("statement")
	if _, ok := with.fields["statement"].Constant(); !ok {
		c.Add(at.Pos(), "sql", "statement is a constant, and cannot hold ${...}", "write $1 (PostgreSQL) or ? (MySQL), and put the value in params")
	} else if word := sessionStatement.FindStringSubmatch(at.Text); word != nil {
		c.Add(at.Pos(), "sql", spec.Quote(word[1])+" acts on the connection, which calls share", "write one statement that reads or writes; it gets a transaction of its own")
	}
}

func routeSQL(with arguments) (outlet, func(any) (string, error)) {
	url := with.Get("url")
	lane := sqlLane(url.Text)
	return outlet{pos: url.Pos(), lane: lane}, func(any) (string, error) { return lane, nil }
}

func sqlLane(secret string) string {
	return program.SQLLane + loneSecret.ReplaceAllString(secret, "$${secrets.$1}")
}
