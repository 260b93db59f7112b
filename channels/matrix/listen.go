package matrix

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"time"

	"github.com/holdfast-gateway/holdfast/channels"
	"github.com/holdfast-gateway/holdfast/channels/platform"
)

const (
	pollTime = 30 * time.Second
	// syncTimeout is generous, as the first sync of an account in many rooms is slow.
	syncTimeout    = pollTime + time.Minute
	timelineEvents = 50
	// quietCommitGap is how often a token that brought no message is worth a commit.
	quietCommitGap = time.Minute
	// idlePollGap paces a homeserver that answers at once with nothing new.
	idlePollGap = 200 * time.Millisecond

	filterFormat = `{"presence":{"not_types":["*"]},"account_data":{"not_types":["*"]},"room":{"timeline":{"limit":%d},` +
		`"state":{"lazy_load_members":true},"ephemeral":{"not_types":["*"]},"account_data":{"not_types":["*"]}}}`
)

// cursor is all that the adapter remembers.
type cursor struct {
	// User is the bot. A sync token outlasts an access token, but means nothing to another user.
	User  string `json:"user"`
	Since string `json:"since,omitempty"`
	// Errands are what the events up to Since have left to do.
	Errands []errand `json:"errands,omitempty"`
	// Rested is when the allowance for strangers' invitations will be whole again.
	Rested time.Time `json:"rested,omitzero"`
	Lost   loss      `json:"lost,omitzero"`
}

type syncAnswer struct {
	Next  string `json:"next_batch"`
	Rooms struct {
		Join   map[string]joinedRoom  `json:"join"`
		Invite map[string]invitedRoom `json:"invite"`
	} `json:"rooms"`
}

type joinedRoom struct {
	State    events `json:"state"`
	Timeline struct {
		Events   []event `json:"events"`
		Limited  bool    `json:"limited"`
		Previous string  `json:"prev_batch"`
	} `json:"timeline"`
}

type invitedRoom struct {
	State events `json:"invite_state"`
}

// listener is one call of Listen.
type listener struct {
	*adapter
	inbox   channels.Inbox
	errands *errands
	reader  reader

	at        cursor // ahead of the stored one only by syncs that brought nothing
	committed time.Time
	narrow    bool // the last answer was too large

	rooms   map[string]room
	failing map[string]time.Time // since when the homeserver has failed to tell of a room
}

// Listen implements [channels.Adapter].
func (a *adapter) Listen(ctx context.Context, inbox channels.Inbox) error {
	l := &listener{adapter: a, inbox: inbox, errands: newErrands(a), rooms: map[string]room{}, failing: map[string]time.Time{}}
	ctx, cancel := context.WithCancel(ctx)
	defer a.reads.Rest()
	defer l.errands.running.Wait()
	defer cancel()

	platform.Persist(ctx, inbox, func(func()) *platform.Trouble {
		trouble := l.begin(ctx)
		for wait := time.Duration(0); trouble == nil; wait = pollTime {
			if trouble = l.sync(ctx, wait); trouble == nil {
				inbox.Report(l.at.Lost.health())
			}
		}
		return trouble
	})
	return ctx.Err()
}

// begin learns who the bot is, and takes up its cursor.
func (l *listener) begin(ctx context.Context) *platform.Trouble {
	if l.at.User != "" {
		return nil
	}
	self, failed := l.self(ctx)
	if failed != nil {
		return failed.trouble()
	}
	if stored := l.inbox.Cursor(); json.Unmarshal([]byte(stored), &l.at) != nil || l.at.User != self {
		if stored != "" {
			l.log.WithField("user", self).Warn("the stored sync token is not this user's; starting from now")
		}
		l.at = cursor{User: self}
	}
	l.reader = newReader(self)
	l.errands.start(ctx, l.at.Errands, landingTime)
	return nil
}

// sync takes in all that has happened since the cursor.
func (l *listener) sync(ctx context.Context, wait time.Duration) *platform.Trouble {
	began := time.Now()
	answer, failed := l.poll(ctx, wait)
	if failed != nil {
		clear(l.failing) // An outage uses up no room's patience.
		return failed.trouble()
	}
	if wait > 0 && answer.Next == l.at.Since {
		defer func() { platform.Sleep(ctx, idlePollGap-time.Since(began)) }()
	}

	r := round{listener: l, next: l.at}
	r.next.Since, r.next.Errands = answer.Next, l.errands.unfinished(l.at.Errands)
	for id, invited := range answer.Rooms.Invite {
		r.consider(id, invited, time.Now())
	}

	if l.at.Since == "" {
		return r.finish(ctx) // What a first sync shows is old.
	}
	var stuck *platform.Trouble
	for _, id := range slices.Sorted(maps.Keys(answer.Rooms.Join)) {
		stuck = cmp.Or(stuck, r.read(ctx, id, answer.Rooms.Join[id]))
	}
	if stuck != nil { // The token stays, but the other rooms need not wait.
		return cmp.Or(r.offer(ctx, l.at), stuck)
	}
	clear(l.failing)
	return r.finish(ctx)
}

func (l *listener) poll(ctx context.Context, wait time.Duration) (syncAnswer, *failure) {
	limit := timelineEvents
	if l.narrow || l.at.Since == "" {
		limit = 1
	}
	query := url.Values{"filter": {fmt.Sprintf(filterFormat, limit)}, "timeout": {strconv.FormatInt(wait.Milliseconds(), 10)}}
	if l.at.Since != "" {
		query.Set("since", l.at.Since)
	}

	answer, failed := call[syncAnswer](ctx, l.reads, platform.Request{URL: endpoint("sync") + "?" + query.Encode(), Timeout: syncTimeout})
	if failed == nil && answer.Next == "" {
		failed = senseless()
	}
	l.narrow = failed != nil && failed.status == http.StatusOK
	if failed != nil && failed.status == http.StatusBadRequest && failed.code != "" && l.at.Since != "" {
		l.log.WithField("reason", failed.Reason).Warn("the homeserver refuses the stored sync token; starting from now")
		l.at.Since, l.at.Lost = "", loss{At: time.Now(), What: "the homeserver refused the stored sync token"}
	}
	return answer, failed
}
