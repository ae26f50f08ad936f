package api

import (
	"cmp"
	"encoding/json"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"baton.example/baton/internal/auth"
	"baton.example/baton/internal/intake"
)

// Notification asks for a notification to be sent.
type Notification struct {
	ID   string          `json:"id,omitempty" doc:"Unique within the notification. Without one or an Idempotency-Key header, a repeat cannot be recognised."`
	To   json.RawMessage `json:"to,omitempty" doc:"A contact's name, an object with any of id, phone and email, or a list of those."`
	Data json.RawMessage `json:"data,omitempty"`
}

func (s *Server) notificationRoutes() {
	const path = Prefix + "/notifications/{name}"
	send := s.plain(route{pattern: "POST " + path, needs: auth.Send, status: http.StatusAccepted, id: "notify", summary: "Send a notification"},
		s.schemaOf[Accepted](), s.notify)
	send.RequestBody = &huma.RequestBody{Required: true, Content: content(s.schemaOf[Notification](), "application/json")}
	s.typed(route{pattern: "POST " + path + "/preview", needs: auth.Read, id: "previewNotification", summary: "Render a notification without sending it"},
		s.preview)
	s.typed(route{pattern: "POST " + Prefix + "/channels/{name}/test", needs: auth.Edit, id: "testChannel", summary: "Send one message on a channel"},
		s.testChannel)
}

func (s *Server) notify(r *http.Request, _ auth.Caller) (any, error) {
	body, err := s.readText(r)
	if err != nil {
		return nil, err
	}
	notify, err := intake.Notify(body, s.Limits)
	if err != nil {
		return nil, err
	}
	notify.ID = cmp.Or(notify.ID, intake.IDOfKey(r.Header, body))
	notify.Name, notify.Span = r.PathValue("name"), spanOf(r)
	reply, err := s.apply(r.Context(), notify)
	if err != nil {
		return nil, err
	}
	return acceptedOf(reply), nil
}
