package bench

import (
	"context"
	"strings"

	"github.com/holdfast-gateway/holdfast/internal/bench/stock"
)

const verbMSMax = 100

func verbCases() []Case {
	doctor := verbCase(manySessions(), "cli/doctor", "store", "doctor")
	doctor.targets = nil // It reads the whole store.
	return []Case{
		verbCase(manySessions(), "cli/status", "telegram", "status"),
		verbCase(manySessions(), "cli/chat", noted, "chat", "Hello"),
		verbCase(manySessions(), "cli/sessions", stock.Session(1), "sessions"),
		verbCase(manySessions(), "cli/sessions/search", stock.Session(1), "sessions", "search", stock.Session(1)),
		verbCase(longSession(), "cli/sessions/show", storedMessage, "sessions", "show", stock.Session(0)),
		verbCase(muchWork(), "cli/cron", stock.Reminder, "cron"),
		verbCase(muchWork(), "cli/tasks", "succeeded", "tasks"),
		doctor,
	}
}

func verbCase(p past, name, want string, args ...string) Case {
	about := "`holdfast " + strings.Join(args, " ") + "`, from its start to its exit"
	c := p.asked(name, about, "run", 7, func(ctx context.Context, r *rig) error { return r.verb(ctx, want, args...) })
	c.targets = atMost("p50", verbMSMax, c.Sizes...)
	return c
}
