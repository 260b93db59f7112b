package doctor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/holdfast-gateway/holdfast/agent"
	"github.com/holdfast-gateway/holdfast/agent/tools/mcp"
	"github.com/holdfast-gateway/holdfast/channels"
	"github.com/holdfast-gateway/holdfast/config"
)

// probePatience is how long a provider or a platform gets to answer.
const probePatience = 10 * time.Second

// probeEach asks all at once, and keeps the order of their ids.
func probeEach[T any](ctx context.Context, settings map[string]T, probe func(context.Context, string, T) []Finding) []Finding {
	ctx, cancel := context.WithTimeout(ctx, probePatience)
	defer cancel()

	found := make([][]Finding, len(settings))
	var probing sync.WaitGroup
	for i, id := range slices.Sorted(maps.Keys(settings)) {
		probing.Go(func() { found[i] = probe(ctx, id, settings[id]) })
	}
	probing.Wait()
	return slices.Concat(found...)
}

func (s Subject) checkModels(ctx context.Context) []Finding {
	if s.Config.Agents[s.Config.DefaultAgent()].Model == "" {
		return []Finding{{Level: Failure, Message: "no model is set", Cure: config.NoModelRemedy}}
	}
	return probeEach(ctx, s.Config.Providers, func(ctx context.Context, id string, settings config.Provider) []Finding {
		found := []Finding{s.probeProvider(ctx, id, settings)}
		for i, spare := range settings.SpareKeys {
			settings.APIKey = spare
			if f := s.probeProvider(ctx, id, settings); f.Level != OK {
				found = append(found, Finding{Level: Warning, Message: fmt.Sprintf("with spare key %d, %s", i+1, f.Message), Cure: "check providers." + id + ".spare_keys"})
			}
		}
		return found
	})
}

func (s Subject) probeProvider(ctx context.Context, id string, settings config.Provider) Finding {
	provider, err := s.Provider(id, settings)
	prober, probes := provider.(agent.Prober)
	if err == nil && probes {
		err = prober.Probe(ctx)
	}

	switch {
	case errors.Is(err, agent.ErrKeyUntested):
		return Finding{Level: OK, Message: "provider " + id + " answers, but lists no models, so its key and its path are untested"}
	case err != nil && s.usesProvider(id):
		return FromError(Failure, err, "check providers."+id)
	case err != nil:
		return FromError(Warning, err, "check providers."+id)
	case !probes:
		return Finding{Level: OK, Message: "provider " + id + " cannot be tested for free, and was not"}
	}
	return Finding{Level: OK, Message: "provider " + id + " answers"}
}

// usesProvider reports whether some agent's own model is there.
func (s Subject) usesProvider(id string) bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(s.Config.Agents)), func(a config.Agent) bool {
		provider, _ := a.SplitModel()
		return provider == id
	})
}

func (s Subject) checkChannels(ctx context.Context) []Finding {
	return probeEach(ctx, s.Config.Channels, func(ctx context.Context, id string, settings config.Channel) []Finding {
		adapter, err := s.Adapter(settings)
		prober, probes := adapter.(channels.Prober)
		if err == nil && probes {
			err = prober.Probe(ctx)
		}

		switch health := s.Running.healthOf(id); {
		case err != nil:
			return []Finding{FromError(Failure, fmt.Errorf("channel %s: %w", id, err), "check channels."+id)}
		case health.State == channels.Down, health.State == channels.Degraded:
			return []Finding{FromError(Failure, fmt.Errorf("channel %s is %s: %s", id, health.State, health.Detail), "the log has the details")}
		case health.State == channels.Stopped:
			return []Finding{{Level: Warning, Message: "channel " + id + " was stopped, and its replies wait", Cure: "run `holdfast channels start " + id + "`"}}
		case !probes:
			return ok("channel %s is %s", id, cmp.Or(string(health.State), "well formed, and has nobody to ask"))
		}
		return ok("channel %s answers, and takes the token", id)
	})
}

func (r *Running) healthOf(id string) channels.Health {
	if r != nil {
		if i := slices.IndexFunc(r.Channels, func(c channels.Status) bool { return c.ID == id }); i >= 0 {
			return r.Channels[i].Health
		}
	}
	return channels.Health{}
}

// checkMCP starts no server. It leaves out why one is down, which ends with whatever that has printed.
func (s Subject) checkMCP(context.Context) (found []Finding) {
	if s.Running == nil {
		return nil
	}
	for _, server := range s.Running.MCP {
		if server.State == mcp.Down {
			found = append(found, Finding{
				Level: Warning, Message: "the server " + server.ID + " is down", Cure: "`holdfast status` says why; check mcp." + server.ID,
			})
		}
	}
	return found
}
