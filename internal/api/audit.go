package api

import (
	"context"
	"time"

	"baton.example/baton/internal/auth"
	"baton.example/baton/internal/store"
)

// Audit is one act in the audit log.
type Audit struct {
	At     time.Time `json:"at"`
	By     string    `json:"by"`
	Action string    `json:"action"`
	Target string    `json:"target"`
	Detail string    `json:"detail,omitempty"`
}

func (s *Server) auditRoute() {
	s.typed(route{pattern: "GET " + Prefix + "/audit", needs: auth.Administer, id: "listAudit", summary: "List who did what"}, s.listAudit)
}

func (s *Server) listAudit(ctx context.Context, in *Paging) (List[Audit], error) {
	entries, next, err := paged(*in, func(e store.AuditEntry) int64 { return e.ID },
		func(before int64, limit int) ([]store.AuditEntry, error) { return s.Store.Audit(ctx, before, limit) })
	return List[Audit]{each(entries, func(e store.AuditEntry) Audit {
		return Audit{e.At.Go(), e.By, e.Action, e.Target, e.Detail}
	}), next}, err
}
