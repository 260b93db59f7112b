//go:build linux

package cluster

import (
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/holdfast-gateway/holdfast/actors"
	"github.com/holdfast-gateway/holdfast/persistence"
)

// polls is the record of who asked Telegram for the bot's updates.
type polls struct {
	mu   sync.Mutex
	seen []poll
}

type poll struct {
	node string
	at   time.Time
}

func (p *polls) noting(node string, telegram http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasSuffix(r.URL.Path, "/getUpdates") {
			p.mu.Lock()
			p.seen = append(p.seen, poll{node, time.Now()})
			p.mu.Unlock()
		}
		telegram.ServeHTTP(w, r)
	})
}

// checkPolls allows a node one poll after each time that it has lost the bot: it may have been
// paused, by the test or by a busy machine, with that poll on its way.
func (c *trial) checkPolls(h *history) {
	c.polls.mu.Lock()
	defer c.polls.mu.Unlock()
	assert.NotEmpty(c.t, c.polls.seen)

	tenures, excused := h.tenures[actors.Home(persistence.DefaultTenant)], map[time.Time]bool{}
	for _, p := range c.polls.seen {
		var own, current tenure
		for _, t := range tenures {
			if t.from.After(p.at) {
				break
			}
			if current = t; t.node == p.node {
				own = t
			}
		}
		if current.node != p.node {
			assert.False(c.t, own.node == "" || excused[own.from], "%s polled at %s, when %q had the bot", p.node, p.at, current.node)
			excused[own.from] = true
		}
	}
}
