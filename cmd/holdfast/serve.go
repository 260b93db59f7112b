package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/holdfast-gateway/holdfast"
	"github.com/holdfast-gateway/holdfast/agent/models/openai"
	"github.com/holdfast-gateway/holdfast/channels/telegram"
	"github.com/holdfast-gateway/holdfast/config"
)

// builtIn returns the providers and adapters that this binary links.
func builtIn() []holdfast.Option {
	return []holdfast.Option{
		holdfast.WithProvider("openai-chat", openai.New),
		holdfast.WithChannel("telegram", telegram.New),
	}
}

func (a *app) serveCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "serve",
		Short: "Run the gateway",
		Long: `Run the gateway, and finish whatever the last one left unfinished.

Ctrl-C or SIGTERM lets the steps in flight finish first. A second one stops at
once. Either way, and after a crash, the work goes on at the next start.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return a.serve(cmd.Context()) },
	}
}

func (a *app) serve(ctx context.Context) error {
	cfg, err := config.Load(a.configPath, holdfast.Known(builtIn()...))
	if err != nil {
		return err
	}

	ctx, stop := context.WithCancel(ctx)
	defer stop()
	signals, hurry := make(chan os.Signal, 2), make(chan struct{})
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	go func() {
		<-signals
		stop()
		<-signals
		close(hurry)
	}()

	gateway, err := holdfast.New(cfg, append(builtIn(), holdfast.WithHurry(hurry))...)
	if err != nil {
		return err
	}
	return gateway.Run(ctx)
}
