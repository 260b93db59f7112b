package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/holdfast-gateway/holdfast/api"
	"github.com/holdfast-gateway/holdfast/api/client"
)

const (
	restartPoll = 20 * time.Millisecond
	// bootPatience is how long a gateway gets to come back, beyond its drain.
	bootPatience = 30 * time.Second
)

func (a *app) restartCommand() *cobra.Command {
	return a.withJSON(&cobra.Command{
		Use:   "restart",
		Short: "Drain the gateway, and start it again",
		Long: `Drain the gateway, and start it again in the same process, from the program's
file as it is now. Turns finish the step that they are in, and go on afterwards.`,
		Args: namedArgs,
		RunE: a.online(a.restart),
	})
}

func (a *app) restart(ctx context.Context, gateway *client.Client, _ []string) error {
	began := time.Now()
	restart, err := gateway.Restart(ctx)
	if err != nil {
		return err
	}
	status, err := awaitBoot(ctx, gateway, restart)
	if err != nil {
		return err
	}
	return a.print(status, func(w io.Writer) {
		fmt.Fprintf(w, "Restarted in %s. This is boot %d, version %s, and it is %s.\n",
			time.Since(began).Round(10*time.Millisecond), status.Boot.Boot, status.Version, status.Status)
	})
}

func awaitBoot(ctx context.Context, gateway *client.Client, restart api.Restart) (api.Status, error) {
	began, told := time.Now(), false
	for ; time.Since(began) < time.Duration(restart.Drain)*time.Second+bootPatience; time.Sleep(restartPoll) {
		status, err := gateway.Status(ctx)
		switch {
		case err == nil && status.Boot.Boot > restart.Boot && status.Node == restart.Node && status.Outside == "":
			return status, nil
		case err != nil && !client.Temporary(err):
			return status, err
		case err == nil && !told && time.Since(began) > time.Second:
			told = true
			fmt.Fprintf(os.Stderr, "Waiting for %d turn(s), for up to %d s.\n", status.TurnsRunning, restart.Drain)
		}
	}
	return api.Status{}, errors.New("the gateway has not come back; its log says why")
}
