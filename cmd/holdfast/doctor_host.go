package main

import (
	"context"
	"errors"
	"os"

	"github.com/holdfast-gateway/holdfast/config"
	"github.com/holdfast-gateway/holdfast/internal/doctor"
	"github.com/holdfast-gateway/holdfast/internal/service"
	"github.com/holdfast-gateway/holdfast/internal/update"
)

// hostChecks look at what is around the gateway on this machine, and never run within it.
func (a *app) hostChecks() []doctor.Check {
	cfg, err := config.LoadState(a.configPath)
	if err != nil || a.remoteAddress() != "" {
		return nil // The check of the config says why.
	}
	cfg.UseKeptNetwork() // So that probes go the way that the service's requests do.
	return []doctor.Check{
		{Name: "service", Run: func(ctx context.Context) []doctor.Finding { return examineService(ctx, cfg) }},
		update.Doctor(update.Folder{StateDir: cfg.NodeDir()}, updateHost),
	}
}

func examineService(ctx context.Context, cfg config.Config) (found []doctor.Finding) {
	unit, err := service.ThisHost(os.Getenv).Find(cfg.File)
	if errors.Is(err, service.ErrNotInstalled) {
		return []doctor.Finding{{Level: doctor.OK, Message: "none is installed for this config"}}
	}

	var problems []service.Finding
	if err == nil {
		problems, err = unit.Check(ctx, cfg.Recovery.Drain)
	}
	for _, p := range problems {
		f := doctor.Finding{Level: doctor.Warning, Message: p.Problem, Cure: p.Cure}
		if p.Repairable {
			f.Fix = func(ctx context.Context) error { return unit.Repair(ctx, cfg.Recovery.Drain) }
		}
		found = append(found, f)
	}
	if err != nil {
		found = append(found, doctor.FromError(doctor.Warning, err, "run this where the service manager can be reached, as the user that installed the service"))
	}
	if found == nil {
		return []doctor.Finding{{Level: doctor.OK, Message: unit.File + " leaves room for a drain"}}
	}
	return found
}
