package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/holdfast-gateway/holdfast/api"
	"github.com/holdfast-gateway/holdfast/api/client"
	"github.com/holdfast-gateway/holdfast/config"
)

// answerPatience is how long a gateway gets to show that it is not hung.
const answerPatience = 10 * time.Second

// errOtherGateway is a gateway that takes the config's token at the config's address, as
// the original of a restored state does.
var errOtherGateway = errors.New("the gateway at this config's address runs on another state")

// ownGateway returns the gateway that runs on the config's state, or why none answers.
func (a *app) ownGateway(ctx context.Context) (*client.Client, api.Status, error) {
	address, err := a.findGateway()
	if err != nil {
		return nil, api.Status{}, err
	}
	gateway := client.New(address)
	asking, cancel := context.WithTimeout(ctx, answerPatience)
	defer cancel()

	status, err := gateway.Status(asking)
	if errors.Is(err, context.DeadlineExceeded) {
		err = fmt.Errorf("the gateway at %s has not answered in %s; look at its log, and restart it", address.URL, answerPatience)
	}
	if err != nil || a.remoteAddress() != "" {
		return gateway, status, err
	}
	if cfg, err := config.LoadState(a.configPath); err == nil && !sameFolder(cfg.StateDir, status.StateDir) {
		return nil, status, fmt.Errorf("%w, %s; stop it before you start this one, or change `listen`", errOtherGateway, status.StateDir)
	}
	return gateway, status, nil
}

// sameFolder is true if theirs cannot be seen from here, as in another container.
func sameFolder(ours, theirs string) bool {
	here, _ := os.Stat(ours) // One that is absent is no other's.
	there, err := os.Stat(theirs)
	return err != nil || os.SameFile(here, there)
}
