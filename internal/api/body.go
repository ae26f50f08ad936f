package api

import (
	"errors"
	"io"
	"net/http"
	"os"
	"time"

	"baton.example/baton/internal/charset"
	"baton.example/baton/internal/intake"
)

// bodyLimit is the most bytes in a request's body, and the flag that sets it.
type bodyLimit struct {
	bytes int64
	flag  string
}

func (s *Server) eventLimit() bodyLimit {
	return bodyLimit{int64(s.Limits.EventBytes), "--max-event-size"}
}

func (s *Server) requestLimit() bodyLimit {
	return bodyLimit{int64(s.RequestBytes), "--max-request-size"}
}

func (l bodyLimit) refusal() *Problem {
	return problemf(http.StatusRequestEntityTooLarge, "the request is larger than the limit of %d bytes (%s)", l.bytes, l.flag)
}

// readBody reads a request's body, which is refused unread if it declares more than the limit.
func readBody(r *http.Request, limit bodyLimit) (body []byte, err error) {
	if coding := r.Header.Get("Content-Encoding"); charset.Compressed(coding) {
		return nil, problemf(http.StatusUnsupportedMediaType, "the request's Content-Encoding is %.80q; send it uncompressed", coding)
	}
	if r.ContentLength <= limit.bytes {
		body, err = io.ReadAll(io.LimitReader(r.Body, limit.bytes+1))
	}
	switch {
	case r.ContentLength > limit.bytes || int64(len(body)) > limit.bytes:
		return nil, limit.refusal()
	case errors.Is(err, os.ErrDeadlineExceeded):
		return nil, problemf(http.StatusRequestTimeout, "the request's body came too slowly")
	case err != nil:
		return nil, problemf(http.StatusBadRequest, "the request's body cannot be read: %v", err)
	}
	return body, nil
}

func (s *Server) readRequest(r *http.Request) ([]byte, error) {
	return readBody(r, s.requestLimit())
}

// readText is readRequest for a body that may declare a charset.
func (s *Server) readText(r *http.Request) ([]byte, error) {
	body, err := s.readRequest(r)
	if err != nil {
		return nil, err
	}
	return intake.Text(r.Header.Get("Content-Type"), body)
}

// patientBody moves the connection's deadlines on at each read.
type patientBody struct {
	io.ReadCloser
	connection *http.ResponseController
}

func (b patientBody) Read(p []byte) (int, error) {
	// These fail only where there are no deadlines to move.
	_ = b.connection.SetReadDeadline(time.Now().Add(bodyTimeout))
	_ = b.connection.SetWriteDeadline(time.Now().Add(4 * bodyTimeout))
	return b.ReadCloser.Read(p)
}

// bodyTimeout is how long a typed route waits for its body, and one that streams for the next part.
const bodyTimeout = 30 * time.Second
