package api

import (
	"cmp"
	"context"
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"encoding/json"
	"html/template"
	"net/http"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"golang.org/x/text/language"

	"baton.example/baton/internal/auth"
	"baton.example/baton/internal/core"
)

const ackStyle = `:root{color-scheme:light dark;font:1.1rem/1.5 system-ui,sans-serif}` +
	`main{max-width:32rem;margin:2rem auto;padding:0 .75rem;overflow-wrap:anywhere}` +
	`h1{font-size:1.4rem}p{white-space:pre-wrap}` +
	`button,[role=status]{box-sizing:border-box;width:100%;padding:.9rem;border-radius:.5rem;font:inherit;font-weight:600;text-align:center}` +
	`button{border:0;background:#1a5fd0;color:#fff;cursor:pointer}[role=status]{border:1px solid}`

var (
	//go:embed ack.html
	ackHTML     string
	ackTemplate = template.Must(template.New("ack").Parse(ackHTML))

	styleDigest = sha256.Sum256([]byte(ackStyle))
	// The address of the page is its credential, so nothing may keep it or pass it on.
	ackHeaders = map[string]string{
		"Content-Type":    "text/html; charset=utf-8",
		"Cache-Control":   "no-store",
		"Referrer-Policy": "no-referrer",
		"X-Robots-Tag":    "noindex",
		"Content-Security-Policy": "default-src 'none'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'; " +
			"style-src 'sha256-" + base64.StdEncoding.EncodeToString(styleDigest[:]) + "'",
	}
)

// ackWords is the page's own text in one language.
type ackWords struct{ lang, acknowledge, done, invalid, expired, later string }

var (
	ackLanguages = language.NewMatcher([]language.Tag{language.English, language.SimplifiedChinese, language.TraditionalChinese})
	english      = ackWords{"en", "Acknowledge", "Acknowledged", "This link is not valid.", "This link has expired.", "The service is busy. Please try again."}
	chinese      = ackWords{"zh-Hans", "确认收到", "已确认", "链接无效。", "链接已过期。", "服务繁忙，请稍后重试。"}
)

// ackPage fills in the template. It has a button unless it has a Notice.
type ackPage struct {
	Lang, Heading, Title, Body, Notice string
	Style                              template.CSS
}

func (s *Server) ackRoutes() {
	const path = auth.LinkPath + "{token}"
	for _, r := range []route{
		{pattern: "GET " + path, id: "showAck", summary: "Show a notification and a button, without acknowledging it"},
		{pattern: "POST " + path, id: "ackByLink", summary: "Acknowledge a notification as its receiver"},
	} {
		page := &huma.Response{Description: "A page", Content: content(textSchema, "text/html")}
		s.describe(r, textSchema).Responses = map[string]*huma.Response{"200": page, "default": page}
		s.mux.HandleFunc(r.pattern, s.serveAck)
	}
}

func (s *Server) serveAck(w http.ResponseWriter, r *http.Request) {
	words := english
	if _, match := language.MatchStrings(ackLanguages, r.Header.Get("Accept-Language")); match > 0 {
		words = chinese
	}
	page, status := ackPage{Lang: words.lang, Heading: words.acknowledge, Style: ackStyle}, http.StatusOK
	run, err := s.followLink(r)
	if err == nil {
		page.Title, page.Body, err = s.renderedMessage(r.Context(), run)
	}
	switch {
	case err != nil:
		status = s.explain(err).Status
		page.Notice = cmp.Or(map[int]string{http.StatusNotFound: words.invalid, http.StatusGone: words.expired}[status], words.later)
	case run.Telling.AckedBy != "":
		page.Notice = words.done
	}
	for name, value := range ackHeaders {
		w.Header().Set(name, value)
	}
	w.WriteHeader(status)
	_ = ackTemplate.Execute(w, page) // It fails only if the client has gone.
}

// followLink returns the run of a link. Only a POST acknowledges it, since chat apps fetch links to preview them.
func (s *Server) followLink(r *http.Request) (*core.Run, error) {
	if _, err := s.admit(r, auth.Public); err != nil {
		return nil, err
	}
	defer s.active.Done()
	id, signed := s.Links.Verify(r.PathValue("token"))
	if !signed {
		return nil, noRun(id)
	}
	run, err := s.load[*core.Run](r.Context(), core.RunKey(id))
	switch {
	case err != nil:
		return nil, err
	case run == nil || auth.LinkExpired(run, time.Now()):
		return nil, problemf(http.StatusGone, "the link has expired")
	case r.Method != http.MethodPost:
		return run, nil
	}
	reply, err := s.apply(r.Context(), core.Operate{Run: id, Op: core.OpAck, By: cmp.Or(run.Receiver, "the link's holder"), Comment: "by link"})
	run, _ = reply.(*core.Run)
	return run, err
}

// rendered is the output of a notification's render link.
type rendered struct {
	Title string `json:"title"`
	Body  string `json:"body"`
}

// renderedMessage leaves out the link, which its reader has followed.
func (s *Server) renderedMessage(ctx context.Context, run *core.Run) (title, body string, err error) {
	ref := run.Telling.Message
	page, err := s.load[*core.Page](ctx, core.PageKey(run.ID, ref.Page))
	if page == nil {
		return "", "", err
	}
	var m rendered
	err = json.Unmarshal(page.Entries[ref.Index].Output, &m)
	return strings.ReplaceAll(m.Title, core.AckPlaceholder, ""), strings.ReplaceAll(m.Body, core.AckPlaceholder, ""), err
}
