package bench

import (
	"context"
	"fmt"
	"net/http"

	"github.com/holdfast-gateway/holdfast/api"
	"github.com/holdfast-gateway/holdfast/internal/bench/stock"
)

// fetch is a call that a view makes, with a text that the answer has.
type fetch struct{ path, want string }

func viewCases() []Case {
	chat := "/sessions/" + stock.Session(0)
	return []Case{
		viewCase(manySessions(), "ui/overview", "Overview",
			fetch{"/me", `"role"`}, fetch{"/status", `"telegram"`}, fetch{"/usage/series?span=day", `"turns"`},
			fetch{"/sessions?state=tombstoned&limit=1", `"sessions"`}, fetch{"/deliveries?held=true&limit=100", `"deliveries"`}),
		viewCase(manySessions(), "ui/sessions", "Sessions",
			fetch{"/status", `"telegram"`}, fetch{"/sessions?recent=true&limit=50", "landlord"}),
		viewCase(longSession(), "ui/chat", "Chat",
			fetch{"/sessions?chats=true&limit=50", stock.Session(0)}, fetch{chat + "/overview", `"last_seq"`},
			fetch{chat + "/entries?before=1000000000&limit=60", noted}),
		viewCase(muchWork(), "ui/lists", "Jobs, Tasks, Deliveries, Audit, Approvals, Channels, Recovery, Keys and Tenants",
			fetch{"/cron?limit=50", stock.Reminder}, fetch{"/tasks?limit=50", "succeeded"}, fetch{"/deliveries?limit=50", "telegram"},
			fetch{"/audit?limit=50", "add-job"}, fetch{"/approvals?limit=50", `"approvals"`},
			fetch{"/channels?limit=50", "telegram"}, fetch{"/pairing", "{"}, fetch{"/recovery/boots", `"boots"`},
			fetch{"/recovery?limit=20", `"cases"`}, fetch{"/keys?limit=50", `"keys"`}, fetch{"/tenants?limit=50", `"tenants"`}),
	}
}

func viewCase(p past, name, views string, fetches ...fetch) Case {
	return p.asked(name, "The calls that the Control UI makes to open "+views, "opening", 21, func(ctx context.Context, r *rig) error {
		return r.fetch(ctx, fetches...)
	})
}

func (r *rig) fetch(ctx context.Context, fetches ...fetch) error {
	for _, f := range fetches {
		answer, err := r.call(ctx, http.MethodGet, api.Prefix+f.path, "")
		if err != nil {
			return err
		}
		if err := expect(answer, f.want); err != nil {
			return fmt.Errorf("GET %s: %w", f.path, err)
		}
	}
	return nil
}
