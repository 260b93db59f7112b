package api

import (
	"context"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"github.com/holdfast-gateway/holdfast/actors"
	"github.com/holdfast-gateway/holdfast/actors/session"
	"github.com/holdfast-gateway/holdfast/agent"
)

// The names of the events in a session's stream.
const (
	EventEntry = "entry" // an [agent.Entry]; its id is the entry's number
	EventDraft = "draft" // a [session.Draft]; it has no id, and is not sent again
)

const answerBytesFree = 64 << 10

// SessionPage is some of a tenant's sessions, in the order of their names or the most recently active first.
type SessionPage struct {
	Sessions []session.Summary `json:"sessions"`
	Next     session.Name      `json:"next,omitempty" doc:"Pass it as after, to get the next page."`
	Total    int               `json:"total,omitempty" doc:"How many a search has found, on all its pages."`
}

// EntryPage is some of a transcript, oldest first.
type EntryPage struct {
	Entries []agent.Entry `json:"entries"`
	Next    uint64        `json:"next,omitempty" doc:"Pass it as after, to get the next page."`
}

// SessionPath is the parameter that the routes of one session share.
type SessionPath struct {
	Session string `path:"session" doc:"A full name such as main:api:notes, or a key with no colon, for an API session of the default agent."`
}

func (r routes) sessionRoutes() {
	route(r, followers(), atHome, http.MethodGet, "/sessions", "list-sessions", "List or search sessions", r.listSessions)
	route(r, followers(), anywhere, http.MethodGet, "/sessions/{session}", "get-session", "Describe a session", r.getSession)
	route(r, admins(), anywhere, http.MethodDelete, "/sessions/{session}", "delete-session", "Delete an idle session, with its transcript", r.deleteSession)
	route(r, followers(), anywhere, http.MethodGet, "/sessions/{session}/entries", "list-entries", "Read a transcript", r.listEntries)
	route(r, followers(), anywhere, http.MethodGet, "/sessions/{session}/export", "export-session", "Download a transcript as Markdown or JSON", r.exportSession)
	route(r, followers(), anywhere, http.MethodGet, "/sessions/{session}/events", "follow-session", "Follow a session as server-sent events: entry and draft", r.followSession)
}

type listSessionsInput struct {
	After string `query:"after" maxLength:"1000"`
	Limit int    `query:"limit" minimum:"1" maximum:"1000" default:"100"`
	SessionSearch
}

func (r routes) listSessions(ctx context.Context, who caller, in *listSessionsInput) (*body[SessionPage], error) {
	if in.SessionSearch != (SessionSearch{}) {
		return r.searchSessions(ctx, who, in)
	}
	sessions, err := r.sessionsOf(ctx, who, in.After, in.Limit+1)
	var page SessionPage
	page.Sessions, page.Next = paged(sessions, in.Limit, func(s session.Summary) session.Name { return s.Name })
	return &body[SessionPage]{page}, err
}

// sessionsOf reads no session that is not the caller's to see.
func (r routes) sessionsOf(ctx context.Context, who caller, after string, limit int) ([]session.Summary, error) {
	if !who.confined() {
		return r.Sessions.List(ctx, who.tenant, session.Name(after), limit)
	}
	var prefixes []string
	for id := range who.Config.Agents {
		prefixes = append(prefixes, id+":"+session.ChannelAPI+":"+who.keyPrefix())
	}
	slices.Sort(prefixes)

	own := []session.Summary{}
	for _, prefix := range prefixes {
		found, err := r.Sessions.List(ctx, who.tenant, session.Name(max(after, prefix)), limit-len(own))
		own = append(own, slices.DeleteFunc(found, func(s session.Summary) bool { return !strings.HasPrefix(string(s.Name), prefix) })...)
		if err != nil || len(own) == limit {
			return own, err
		}
	}
	return own, nil
}

func (r routes) deleteSession(ctx context.Context, who caller, in *SessionPath) (*struct{}, error) {
	name, err := who.nameOf(*in)
	if err != nil {
		return nil, err
	}
	return nil, r.Sessions.Delete(ctx, who.tenant, name)
}

func (r routes) getSession(ctx context.Context, who caller, in *SessionPath) (*body[session.Summary], error) {
	name, err := who.nameOf(*in)
	if err != nil {
		return nil, err
	}
	summary, err := r.Sessions.Get(ctx, who.tenant, name)
	return &body[session.Summary]{summary}, err
}

type listEntriesInput struct {
	SessionPath
	After  uint64 `query:"after"`
	Before uint64 `query:"before" doc:"Gives the last entries before this one, in place of the first after another. It may lie past the end."`
	Limit  int    `query:"limit" minimum:"1" maximum:"1000" default:"200"`
}

func (r routes) listEntries(ctx context.Context, who caller, in *listEntriesInput) (*body[EntryPage], error) {
	summary, err := r.getSession(ctx, who, &in.SessionPath)
	if err != nil {
		return nil, err
	}
	entries, err := r.Sessions.Entries(ctx, who.tenant, summary.Body.Name, session.Page{After: in.After, Before: in.Before, Limit: in.Limit, Bytes: session.PageBytes})
	if err != nil {
		return nil, err
	}
	size := 0
	for i := range entries {
		size += bytesOf(&entries[i])
	}
	done, err := r.hold(who, size)
	if err != nil {
		return nil, err
	}
	context.AfterFunc(ctx, done) // The page is in memory until its reader has taken it.

	page := EntryPage{Entries: entries}
	if len(entries) > 0 && entries[len(entries)-1].Seq < summary.Body.LastSeq {
		page.Next = entries[len(entries)-1].Seq
	}
	return &body[EntryPage]{page}, nil
}

// hold counts a large answer against its tenant's share of memory, as a large request is.
func (s *server) hold(who caller, size int) (done func(), _ error) {
	if size <= answerBytesFree {
		return func() {}, nil
	}
	return s.Quotas.Of(who.tenant).Serve(int64(size))
}

func bytesOf(entry *agent.Entry) (size int) {
	for _, part := range entry.Parts {
		size += part.Bytes()
	}
	for _, call := range entry.Calls {
		size += len(call.Arguments)
	}
	return size
}

type followInput struct {
	SessionPath
	After       uint64 `query:"after" doc:"Start after this entry."`
	LastEventID string `header:"Last-Event-ID" doc:"Overrides after."`
}

func (r routes) followSession(ctx context.Context, who caller, in *followInput) (*huma.StreamResponse, error) {
	name, err := who.nameOf(in.SessionPath)
	if err != nil {
		return nil, err
	}
	if in.LastEventID != "" {
		if in.After, err = strconv.ParseUint(in.LastEventID, 10, 64); err != nil {
			return nil, invalid("", "Last-Event-ID must be the id of an event from this stream, which is a number")
		}
	}
	if r.stopping(ctx) {
		return nil, actors.ErrStopped
	}

	return &huma.StreamResponse{Body: func(hctx huma.Context) {
		_, w := humago.Unwrap(hctx)
		stream := newEventStream(w)
		// However it ends, the client's cure is to connect again from its last id.
		_ = r.Sessions.Follow(ctx, who.tenant, name, in.After, func(events []session.Event) error {
			if len(events) == 0 {
				stream.comment()
			}
			for _, event := range events {
				if event.Entry != nil {
					stream.event(EventEntry, event.Entry.Seq, actors.Encode(event.Entry))
				} else {
					stream.event(EventDraft, 0, actors.Encode(event.Draft))
				}
			}
			done, err := r.hold(who, stream.buffer.Len())
			if err != nil {
				return err
			}
			defer done()
			return stream.flush()
		})
	}}, nil
}
