package builtin

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"

	"github.com/go-sql-driver/mysql"
)

// misread holds the codes for a value that the server cut or replaced: out of
// range, truncated, a wrong value for a type, column or function, and too long.
var misread = []uint16{1264, 1265, 1292, 1366, 1367, 1406, 1411, 1525}

// clearWarnings drops those of the connection's last call, which MariaDB keeps until a statement names a table.
func (t mySQLTx) clearWarnings(ctx context.Context) error {
	_, err := t.tx.ExecContext(ctx, "DO (SELECT 1 FROM (SELECT 1) AS t)")
	return err
}

// checkWarnings fails a statement in which a value was misread. Even in strict mode, a comparison only warns.
func (t mySQLTx) checkWarnings(ctx context.Context) error {
	warnings, err := t.tx.QueryContext(ctx, "SHOW WARNINGS")
	if err != nil {
		return err
	}
	defer warnings.Close()
	for warnings.Next() {
		var level string
		var warning mysql.MySQLError
		if err := warnings.Scan(&level, &warning.Number, &warning.Message); err != nil {
			return err
		}
		if level != "Note" && slices.Contains(misread, warning.Number) {
			return &warning
		}
	}
	return warnings.Err()
}

var zonedTime = regexp.MustCompile(`^\d{4}-\d\d-\d\d[T ][\d:.]+ ?(Z|[+-][\d:]+)$`)

// withTimeFix adds the fix to an error that a time with a zone may have caused.
func withTimeFix(err error, args []any) error {
	refused, ok := errors.AsType[*mysql.MySQLError](err)
	if !ok || !slices.Contains(misread, refused.Number) || !slices.ContainsFunc(args, func(arg any) bool {
		text, _ := arg.(string)
		return zonedTime.MatchString(text)
	}) {
		return err
	}
	return fmt.Errorf("%w; a time column takes no Z or offset, so %s", err, timeFix)
}
