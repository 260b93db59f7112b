package update

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"syscall"

	"github.com/holdfast-gateway/holdfast/internal/service"
)

// start runs an updater for this process, outside its unit if that can be done, and waits for its greeting.
func (l *Launcher) start(plan Plan, configFile string) error {
	ctx, cancel := context.WithTimeout(context.Background(), recordTime)
	defer cancel()
	plan.Site.Config, plan.Site.PID = configFile, os.Getpid()
	line := []string{l.site.Program, "update", "run"}
	if unit := l.service(ctx, configFile); unit != nil {
		scope := outsideOf(ctx, unit)
		plan.Site.Managed, plan.Site.Confined = true, unit.Manager == "systemd" && scope == nil
		line = slices.Concat(scope, line)
	}
	return launch(line, plan)
}

// service returns the one that runs this very process, or nil.
func (l *Launcher) service(ctx context.Context, configFile string) *service.Service {
	if unit, err := l.host.Find(configFile); err == nil {
		if state, err := unit.State(ctx); err == nil && state.PID == os.Getpid() {
			return unit
		}
	}
	return nil
}

// outsideOf returns the words that run a command outside a unit, if this user may do that. Systemd
// kills all that is inside when the gateway ends, which is when the updater is needed.
func outsideOf(ctx context.Context, unit *service.Service) []string {
	scope := []string{"systemd-run", "--scope", "--quiet", "--collect", "--no-ask-password"}
	if !unit.System {
		scope = append(scope, "--user")
	}
	if unit.Manager != "systemd" || exec.CommandContext(ctx, scope[0], append(scope[1:], "true")...).Run() != nil {
		return nil
	}
	return scope
}

func launch(line []string, plan Plan) error {
	text, err := json.Marshal(plan)
	if err != nil {
		return err
	}
	cmd := exec.Command(line[0], line[1:]...)
	// Its own session keeps it from the terminal's signals, and from launchd's.
	cmd.Stdin, cmd.Stderr, cmd.SysProcAttr = bytes.NewReader(text), os.Stderr, &syscall.SysProcAttr{Setsid: true}
	output, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return fmt.Errorf("start the updater: %w", err)
	}

	var greeting Greeting
	err = json.NewDecoder(output).Decode(&greeting)
	go func() { _ = cmd.Wait() }() // Its record says how it ended.
	switch {
	case err != nil:
		return errors.New("the updater ended before it began; the gateway's log says why")
	case greeting.Refusal != "":
		return errors.New(greeting.Refusal)
	}
	return nil
}
