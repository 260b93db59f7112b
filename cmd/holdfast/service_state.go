package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/holdfast-gateway/holdfast/api"
	"github.com/holdfast-gateway/holdfast/api/client"
	"github.com/holdfast-gateway/holdfast/config"
	"github.com/holdfast-gateway/holdfast/internal/service"
)

const servicePoll = 50 * time.Millisecond

// serviceReport is how a service stands.
type serviceReport struct {
	*service.Service
	service.State
	Logs string `json:"logs"`
	// Gateway is the status of the service's own process, if that answers.
	Gateway  *api.Status       `json:"gateway,omitempty"`
	Custody  []service.Write   `json:"custody,omitempty"`
	Findings []service.Finding `json:"findings,omitempty"`
	// Kept names the variables that an install has kept.
	Kept []string `json:"kept_variables,omitempty"`
}

// askGateway returns the status of whatever gateway answers at a service's address.
func askGateway(ctx context.Context, s *service.Service) (api.Status, error) {
	gateway, err := config.LoadClient(s.Config)
	if err != nil {
		return api.Status{}, err
	}
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	return client.New(gateway).Status(ctx)
}

func (a *app) startService(ctx context.Context, s *service.Service, kept []string) error {
	if report, err := describeService(ctx, s); err != nil {
		return err
	} else if other, err := askGateway(ctx, s); err == nil && report.PID == 0 {
		return fmt.Errorf("a gateway that is not the service's runs on this config (pid %d); stop it, and run `%s`", other.PID, a.suggestion("service", "start"))
	}

	err := s.Start(ctx)
	for patience := time.Now().Add(bootPatience); err == nil; time.Sleep(servicePoll) {
		var report serviceReport
		switch report, err = describeService(ctx, s); {
		case err != nil:
		case report.Gateway != nil:
			report.Kept, report.Findings = kept, checkService(ctx, s)
			return a.print(report, report.print)
		case len(report.Custody) > 0 && report.PID != 0:
			patience = time.Now().Add(bootPatience)
		case report.PID == 0 && report.Exited, time.Now().After(patience):
			err = errors.New("the gateway has not come up")
		}
	}
	if state, _ := s.State(ctx); state.Exited {
		err = fmt.Errorf("%w; %s", err, exitMeaning(state.LastExit))
	}
	return fmt.Errorf("%w; `%s` says why", err, s.Logs())
}

func describeService(ctx context.Context, s *service.Service) (report serviceReport, err error) {
	report = serviceReport{Service: s, Logs: s.Logs(), Custody: service.InCustody(s.StateDir)}
	if report.State, err = s.State(ctx); err != nil || report.PID == 0 {
		return report, err
	}
	if status, err := askGateway(ctx, s); err == nil && status.PID == report.PID {
		report.Gateway = &status
	}
	return report, nil
}

func checkService(ctx context.Context, s *service.Service) (findings []service.Finding) {
	cfg, err := config.Load(s.Config, known())
	if err != nil {
		findings = append(findings, service.Finding{Problem: err.Error(), Cure: "mend the config"})
	}
	settings, err := s.Check(ctx, cmp.Or(cfg.Recovery.Drain, time.Second))
	if err != nil {
		settings = append(settings, service.Finding{Problem: err.Error(), Cure: "check that " + s.Manager + " is running"})
	}
	return append(findings, settings...)
}

func (a *app) serviceStatus(ctx context.Context, s *service.Service) error {
	report, err := describeService(ctx, s)
	if err != nil {
		return err
	}
	report.Findings = checkService(ctx, s)
	if err := a.print(report, report.print); err != nil || report.Gateway != nil {
		return err
	}
	return errShown
}
