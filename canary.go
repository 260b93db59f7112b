package holdfast

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"time"

	"github.com/holdfast-gateway/holdfast/api"
	"github.com/holdfast-gateway/holdfast/api/client"
	"github.com/holdfast-gateway/holdfast/config"
)

// Rehearse takes the place of [Gateway.Run] on a copy of the state, to show that this build could
// run on the original. No actor starts, so no channel, job, recovery, model or MCP server is touched.
func (g *Gateway) Rehearse(ctx context.Context) (_ api.Rehearsal, err error) {
	defer func() { err = errors.Join(err, g.close()) }()

	unfinished, err := g.store.Unfinished(ctx, time.Now().AddDate(100, 0, 0))
	if err != nil {
		return api.Rehearsal{}, fmt.Errorf("list the unfinished work: %w", err)
	}
	return api.Rehearsal{Unfinished: len(unfinished), Troubled: g.tenants.Rehearse()}, g.probe(ctx)
}

// probe asks for the status as a client would, on a port of its own.
func (g *Gateway) probe(ctx context.Context) error {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	server := &http.Server{Handler: g.handler, ReadHeaderTimeout: 10 * time.Second}
	go func() { _ = server.Serve(listener) }() // It ends with Close.
	defer server.Close()

	status, err := client.New(config.Client{URL: "http://" + listener.Addr().String(), Token: g.home.current.Load().Token}).Status(ctx)
	if err == nil && status.Storage != "" {
		err = errors.New(status.Storage)
	}
	return err
}
