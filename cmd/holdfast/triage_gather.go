package main

import (
	"context"
	"encoding/json"
	"os"
	"runtime"
	"strings"
	"time"

	"github.com/holdfast-gateway/holdfast"
	"github.com/holdfast-gateway/holdfast/api"
	"github.com/holdfast-gateway/holdfast/config"
	"github.com/holdfast-gateway/holdfast/internal/doctor"
	"github.com/holdfast-gateway/holdfast/internal/service"
)

const triageCasesMax = 100

// diagnostics is what `holdfast triage` gathers.
type diagnostics struct {
	Gathered time.Time `json:"gathered"`
	Version  string    `json:"version"`
	System   string    `json:"system"`

	Doctor      examination    `json:"doctor"`
	Status      *api.Status    `json:"status,omitempty"`
	Interrupted []interruption `json:"interrupted,omitempty"`
	// Config is an outline of the file.
	Config string `json:"config,omitempty"`
	// Logs is the command that shows the log, which may hold what users wrote and so is not here.
	Logs string `json:"logs,omitempty"`
}

// interruption is a case of the last recovery, without the arguments of its calls.
type interruption struct {
	Session  string `json:"session"`
	During   string `json:"during"`
	Tool     string `json:"tool,omitempty"`
	Attempts int    `json:"attempts"`
	Outcome  string `json:"outcome"`
}

// gatherDiagnostics takes only what should hold no secret, and blanks those that it knows all the same.
func (a *app) gatherDiagnostics(ctx context.Context) ([]byte, error) {
	e := a.examine(ctx, false)
	d := diagnostics{Gathered: time.Now(), Version: holdfast.Version(), System: runtime.GOOS + "/" + runtime.GOARCH + ", " + runtime.Version(), Doctor: e}
	if e.gateway != nil {
		d.Status = &e.status
		for i := range d.Status.MCP {
			d.Status.MCP[i].Detail = "" // It ends with whatever the server has printed.
		}
		page, _ := e.gateway.Recovery(ctx, 0) // The doctor has said what is wrong with a gateway that cannot list them.
		for _, c := range page.Cases[:min(len(page.Cases), triageCasesMax)] {
			d.Interrupted = append(d.Interrupted, interruption{Session: c.Session, During: c.During, Tool: c.Tool, Attempts: c.Attempts, Outcome: c.Outcome})
		}
	}

	cfg, _ := config.LoadState(a.configPath) // So it has of a config that cannot be read.
	if a.remoteAddress() == "" {
		d.Config = config.Outline(a.configPath)
		if unit, err := service.ThisHost(os.Getenv).Find(cfg.File); err == nil {
			d.Logs = unit.Logs()
		}
	}
	if gateway, err := a.findGateway(); err == nil {
		cfg.Auth.Token = gateway.Token
	}

	var secrets []string
	for _, secret := range cfg.Secrets() {
		quoted, _ := json.Marshal(strings.TrimSpace(secret)) // A string cannot fail.
		secrets = append(secrets, string(quoted[1:len(quoted)-1]))
	}
	text, err := json.MarshalIndent(d, "", "  ")
	return []byte(doctor.Blanker(secrets).Replace(string(text)) + "\n"), err
}
