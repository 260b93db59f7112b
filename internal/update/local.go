package update

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"time"

	"github.com/holdfast-gateway/holdfast/api/client"
	"github.com/holdfast-gateway/holdfast/channels"
	"github.com/holdfast-gateway/holdfast/config"
	"github.com/holdfast-gateway/holdfast/internal/service"
	"github.com/holdfast-gateway/holdfast/persistence/badger"
)

const (
	probeTime  = 10 * time.Second
	repairTime = 5 * time.Minute
)

// Local is the [Host] of a gateway on this machine.
type Local struct {
	folder Folder
	site   Site
	// manager is nil if there is none. A gateway that is started without one writes to log.
	manager *service.Service
	log     *os.File

	url     string
	gateway *client.Client
	probes  *http.Client

	// pid is the gateway's, if this process has seen or started it. One from a file could be another's by now.
	pid int
	// awaited is until when a gateway that the manager is to start counts as being there.
	awaited time.Time
}

// NewLocal reads the site's config for how to reach the gateway. With no log, that is updates/gateway.log.
func NewLocal(folder Folder, site Site, machine service.Host, log *os.File) (*Local, error) {
	address, err := config.LoadClient(site.Config)
	if err != nil && !errors.Is(err, fs.ErrNotExist) { // No gateway has ever run, to write its token.
		return nil, err
	}
	var manager *service.Service
	if site.Managed {
		manager, _ = machine.Find(site.Config) // It may have been uninstalled since.
	}
	return &Local{
		folder: folder, site: site, manager: manager, log: log,
		url: address.URL, gateway: client.New(address), probes: &http.Client{Transport: &http.Transport{}, Timeout: probeTime},
	}, nil
}

// Expect says that the site's gateway is there, though it does not hold the state yet.
func (l *Local) Expect() { l.pid = l.site.PID }

// Look implements [Host].
func (l *Local) Look(ctx context.Context) (Sight, error) {
	ctx, cancel := context.WithTimeout(ctx, probeTime)
	defer cancel()
	status, err := l.gateway.Status(ctx)
	if err != nil {
		return Sight{}, l.silence(err)
	}
	if holder, _ := badger.Holder(l.folder.StateDir); holder != status.PID {
		return Sight{}, fmt.Errorf("the gateway at %s, pid %d, is not the one that holds %s", l.url, status.PID, l.folder.StateDir)
	}
	l.pid, l.awaited = status.PID, time.Time{}
	program, err := l.gateway.Program(ctx)
	if err != nil {
		return Sight{}, err
	}

	sight := Sight{Build: Build{Version: program.Version, SHA256: program.Build}, Boot: status.Boot.Boot}
	if !l.ready(ctx) {
		sight.Unready = strings.Join(append([]string{"/readyz fails"}, status.Problems...), "; ")
	}
	for _, channel := range status.Channels {
		if channel.State == channels.Up {
			sight.Channels = append(sight.Channels, channel.ID)
		}
	}
	return sight, nil
}

func (l *Local) silence(err error) error {
	switch pid := l.process(); {
	case pid != 0:
		return fmt.Errorf("the gateway, pid %d, does not answer at %s: %w", pid, l.url, err)
	case time.Now().Before(l.awaited):
		return errors.New("the service manager has not started the gateway")
	}
	return ErrGone
}

// Footprint implements [Host].
func (l *Local) Footprint() (now Footprint, err error) {
	if now.Format, err = l.format(); err != nil || l.site.Config == "" {
		return now, err
	}
	now.Config, err = SumOf(l.site.Config)
	return now, err
}

// Repair implements [Host].
func (l *Local) Repair(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, repairTime)
	defer cancel()
	if output, err := l.command(ctx, l.site.Program, "doctor", "--fix").CombinedOutput(); err != nil {
		return fmt.Errorf("`holdfast doctor --fix` ended with %w: %s", err, brief(string(output)))
	}
	return nil
}

// command is a verb on the site's config.
func (l *Local) command(ctx context.Context, program string, args ...string) *exec.Cmd {
	if l.site.Config != "" {
		args = append(args, "--config", l.site.Config)
	}
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.WaitDelay = time.Second
	return cmd
}
