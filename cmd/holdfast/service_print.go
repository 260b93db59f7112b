package main

import (
	"fmt"
	"io"
	"strings"

	"github.com/holdfast-gateway/holdfast/config"
	"github.com/holdfast-gateway/holdfast/internal/service"
)

func (r serviceReport) print(w io.Writer) {
	var t table
	scope := "user"
	if r.System {
		scope = "system"
	}
	t.add("Service", fmt.Sprintf("%s, a %s service of %s, run as %s", r.Name, scope, r.Manager, r.User))
	t.add("File", r.File)
	t.add("Config", r.Config)
	if len(r.Kept) > 0 {
		t.add("Variables", strings.Join(r.Kept, ", ")+", kept in "+r.Config+config.KeptSuffix)
	}

	switch {
	case r.PID != 0:
		t.add("State", fmt.Sprintf("%s, pid %d", r.Detail, r.PID))
	case r.Exited:
		t.add("State", r.Detail+"; "+exitMeaning(r.LastExit))
	default:
		t.add("State", r.Detail)
	}
	if g := r.Gateway; g != nil {
		t.add("Gateway", g.Status+", version "+g.Version)
		for _, problem := range g.Problems {
			t.add("Problem", problem)
		}
		t.addOperation(g.Operation)
	} else {
		t.add("Gateway", "does not answer")
		for _, write := range r.Custody {
			t.add("Custody", write.String())
		}
	}

	for _, finding := range r.Findings {
		t.add("Warning", finding.Problem+"; "+finding.Cure)
	}
	t.add("Log", r.Logs)
	t.print(w)
}

func exitMeaning(status int) string {
	switch status {
	case 0:
		return "it ended, and is not started again"
	case service.ExitFormatTooNew:
		return "it ended with status 78, since its state is from a newer release"
	case service.ExitUpdateFailed:
		return "it ended with status 79, after an update that failed"
	}
	return fmt.Sprintf("it ended with status %d", status)
}
