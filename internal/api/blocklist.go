package api

import (
	"context"
	"encoding/base64"
	"net/http"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"baton.example/baton/internal/auth"
	"baton.example/baton/internal/core"
	"baton.example/baton/internal/intake"
)

// Blocked is an entry of the blocklist.
type Blocked struct {
	Address string    `json:"address" doc:"An id, a phone number in E.164 form, or an email address in lower case."`
	Reason  string    `json:"reason"`
	By      string    `json:"by"`
	At      time.Time `json:"at"`
}

// Block is the body that puts an address on the blocklist.
type Block struct {
	Reason string `json:"reason,omitempty" maxLength:"500"`
	AsID   bool   `json:"as_id,omitempty" doc:"Take what looks like a mistyped phone number or email address for an id."`
}

// ByAddress holds the path parameter that names an entry of the blocklist.
type ByAddress struct {
	Address string `path:"address"`
}

type blockInput struct {
	ByAddress
	Body *Block
}

func blockedOf(entry *core.Blocked) Blocked {
	return Blocked{entry.Address, entry.Reason, entry.By, entry.At.Go()}
}

func (s *Server) blocklistRoutes() {
	const path = Prefix + "/blocklist"
	s.typed(route{pattern: "GET " + path, needs: auth.Read, id: "listBlocked", summary: "List the blocklist, by address"}, s.listBlocked)
	s.typed(route{pattern: "GET " + path + "/{address}", needs: auth.Read, id: "getBlocked", summary: "Look an address up"}, s.getBlocked)
	s.typed(route{pattern: "PUT " + path + "/{address}", needs: auth.Operate, id: "block", summary: "Block an address"}, s.block)
	s.typed(route{pattern: "DELETE " + path + "/{address}", needs: auth.Operate, id: "unblock", summary: "Unblock an address"}, s.unblock)
	bulk := s.plain(route{
		pattern: "POST " + Prefix + "/imports/blocklist", needs: auth.Operate, streams: true,
		id: "importBlocklist", summary: "Block the addresses in plain lines, or in CSV of address and reason",
	}, s.schemaOf[Imported](), s.importBlocklist)
	bulk.RequestBody = &huma.RequestBody{Required: true, Content: content(textSchema, "text/csv", "text/plain")}
}

func (s *Server) listBlocked(ctx context.Context, in *Paging) (List[Blocked], error) {
	after, err := base64.RawURLEncoding.DecodeString(in.Cursor)
	if err != nil {
		return List[Blocked]{}, errCursor
	}
	entries, err := s.Store.Blocklist(ctx, string(after), in.Limit+1)
	var next Cursor
	if len(entries) > in.Limit {
		entries, next = entries[:in.Limit], Cursor(base64.RawURLEncoding.EncodeToString([]byte(entries[in.Limit-1].Address)))
	}
	return List[Blocked]{each(entries, blockedOf), next}, err
}

func (s *Server) getBlocked(ctx context.Context, in *ByAddress) (Blocked, error) {
	key := core.BlockedKey(in.Address, s.Limits.Region)
	entry, err := s.load[*core.Blocked](ctx, key)
	if err != nil {
		return Blocked{}, err
	}
	if entry == nil {
		return Blocked{}, problemf(http.StatusNotFound, "%.80s is not on the blocklist", key.Name)
	}
	return blockedOf(entry), nil
}

func (s *Server) block(ctx context.Context, in *blockInput) (Blocked, error) {
	block := core.Block{Address: in.Address, By: callerOf(ctx).Name}
	if in.Body != nil {
		block.Reason, block.AsID = in.Body.Reason, in.Body.AsID
	}
	reply, err := s.apply(ctx, block)
	if err != nil {
		return Blocked{}, err
	}
	return blockedOf(reply.(*core.Blocked)), nil
}

func (s *Server) unblock(ctx context.Context, in *ByAddress) (noContent, error) {
	_, err := s.apply(ctx, core.Block{Address: in.Address, By: callerOf(ctx).Name, Remove: true})
	return noContent{}, err
}

func (s *Server) importBlocklist(r *http.Request, caller auth.Caller) (any, error) {
	act := core.Audit{By: caller.Name, Action: "blocklist.import", Target: "blocklist"}
	return s.importLines(r.Context(), act, intake.Blocklist(r.Body, s.Limits.Region), func(block *core.Block) (size int) {
		block.By, block.Unaudited = caller.Name, true
		return len(block.Reason)
	})
}
