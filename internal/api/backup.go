package api

import (
	"errors"
	"io"
	"net/http"
	"strconv"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"baton.example/baton/internal/auth"
	"baton.example/baton/internal/core"
	"baton.example/baton/internal/store"
)

// BackupType is the media type of a backup.
const BackupType = "application/vnd.sqlite3"

func (s *Server) backupRoutes() {
	r := route{pattern: "POST " + Prefix + "/backup", needs: auth.Administer, id: "backUp", summary: "Download a consistent copy of the SQLite database"}
	op := s.plain(r, nil, func(request *http.Request, caller auth.Caller) (any, error) {
		return ownAnswer(func(w http.ResponseWriter) {
			if err := s.backUp(w, request, caller); err != nil {
				writeProblem(w, s.explain(err))
			}
		}), nil
	})
	op.Responses["200"].Content = content(&huma.Schema{Type: huma.TypeString, Format: "binary"}, BackupType)
}

func (s *Server) backUp(w http.ResponseWriter, r *http.Request, caller auth.Caller) error {
	out := patientWriter{w, http.NewResponseController(w)}
	_ = out.connection.SetWriteDeadline(time.Time{}) // The copy takes as long as the database is large.
	err := s.Store.Backup(r.Context(), func(file io.Reader, size int64) error {
		length := strconv.FormatInt(size, 10)
		act := core.Audit{At: core.TimeOf(time.Now()), By: caller.Name, Action: "backup", Detail: length + " bytes"}
		if err := s.Store.AddAudit(r.Context(), act); err != nil {
			return err
		}
		w.Header().Set("Content-Type", BackupType)
		w.Header().Set("Content-Length", length)
		w.Header().Set("Cache-Control", "no-store")
		_, _ = io.Copy(out, file) // The length tells the client if this is cut short.
		return nil
	})
	if errors.Is(err, store.ErrNotSQLite) || errors.Is(err, store.ErrBackingUp) {
		return problemf(http.StatusConflict, "%v", err)
	}
	return err
}

// patientWriter moves the connection's deadline on at each write.
type patientWriter struct {
	io.Writer
	connection *http.ResponseController
}

func (w patientWriter) Write(p []byte) (int, error) {
	_ = w.connection.SetWriteDeadline(time.Now().Add(bodyTimeout))
	return w.Writer.Write(p)
}
