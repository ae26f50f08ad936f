package api

import (
	"cmp"
	"context"
	"math"
	"net/http"
	"strconv"
	"strings"
	"time"

	"baton.example/baton/internal/auth"
	"baton.example/baton/internal/core"
)

// messagesPerLoad bounds how far past pageBytes an inbox is read.
const messagesPerLoad = 25

// Inbox is a page of a receiver's in-app messages.
type Inbox struct {
	Items []Message `json:"items"`
	Next  Cursor    `json:"next" nullable:"true" doc:"The cursor of the next page, or null after the last."`
	Unread
}

// Unread counts the unread messages of a whole inbox.
type Unread struct {
	Unread int64 `json:"unread"`
}

// Message is one in-app message.
type Message struct {
	ID           string    `json:"id" doc:"Unique within the inbox."`
	At           time.Time `json:"at"`
	Notification string    `json:"notification"`
	Run          string    `json:"run"`
	Title        string    `json:"title"`
	Body         string    `json:"body"`
	Read         bool      `json:"read"`
}

// ByReceiver holds the path parameter that names an inbox.
type ByReceiver struct {
	Receiver string `path:"receiver" doc:"The receiver's id."`
}

type inboxInput struct {
	ByReceiver
	Paging
}

type messageInput struct {
	ByReceiver
	ByID
}

func (s *Server) inboxRoutes() {
	const path = Prefix + "/inbox/{receiver}"
	s.typed(route{pattern: "GET " + path, needs: auth.ReadInbox, id: "getInbox", summary: "List a receiver's in-app messages"}, s.getInbox)
	s.typed(route{pattern: "POST " + path + "/read", needs: auth.Send, id: "readInbox", summary: "Mark all messages as read"},
		func(ctx context.Context, in *ByReceiver) (Unread, error) { return s.markRead(ctx, in.Receiver, 0) })
	s.typed(route{pattern: "POST " + path + "/{id}/read", needs: auth.Send, id: "readMessage", summary: "Mark one message as read"},
		func(ctx context.Context, in *messageInput) (Unread, error) {
			n, err := strconv.ParseInt(in.ID, 10, 64)
			if err != nil || n <= 0 {
				return Unread{}, problemf(http.StatusNotFound, "%.80q is not the id of a message", in.ID)
			}
			return s.markRead(ctx, in.Receiver, n)
		})
}

func (s *Server) markRead(ctx context.Context, receiver string, n int64) (Unread, error) {
	reply, err := s.apply(ctx, core.MarkRead{Receiver: receiver, N: n})
	if err != nil {
		return Unread{}, err
	}
	return Unread{reply.(*core.Inbox).Unread}, nil
}

func (s *Server) getInbox(ctx context.Context, in *inboxInput) (Inbox, error) {
	inbox := Inbox{Items: []Message{}}
	before, err := in.before()
	if err != nil {
		return inbox, err
	}
	box, err := s.load[*core.Inbox](ctx, core.InboxKey(in.Receiver))
	if box == nil {
		return inbox, err
	}
	inbox.Unread = Unread{box.Unread}
	n, size := min(box.Last, cmp.Or(before, math.MaxInt64)-1), 0
	for n > 0 && len(inbox.Items) < in.Limit && size < pageBytes {
		var keys []core.Key
		for ; n > 0 && len(keys) < min(messagesPerLoad, in.Limit-len(inbox.Items)); n-- {
			keys = append(keys, core.InboxItemKey(in.Receiver, n))
		}
		stored, err := s.Store.Load(ctx, keys)
		if err != nil {
			return inbox, err
		}
		for _, one := range stored {
			item, kept := one.Record.(*core.InboxItem)
			if !kept { // It has been deleted, and so have those before it.
				return inbox, nil
			}
			inbox.Items, size = append(inbox.Items, s.messageOf(box, item, callerOf(ctx))), size+one.Size
		}
	}
	if n > 0 {
		inbox.Next = cursorBefore(n + 1)
	}
	return inbox, nil
}

// messageOf gives the link only to a caller who could acknowledge without it.
func (s *Server) messageOf(box *core.Inbox, item *core.InboxItem, caller auth.Caller) Message {
	m := Message{strconv.FormatInt(item.N, 10), item.At.Go(), item.Notification, item.Run.String(), item.Title, item.Body, box.IsRead(item)}
	if link, err := s.Links.URL(m.Run); err == nil && caller.Role.May(auth.Operate) {
		m.Title, m.Body = strings.ReplaceAll(m.Title, core.AckPlaceholder, link), strings.ReplaceAll(m.Body, core.AckPlaceholder, link)
	}
	return m
}
