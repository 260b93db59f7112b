package main

import (
	"context"
	"errors"
	"net"
	"net/http"
	"time"

	"github.com/sirupsen/logrus"

	"github.com/holdfast-gateway/holdfast"
	"github.com/holdfast-gateway/holdfast/api"
	"github.com/holdfast-gateway/holdfast/config"
	"github.com/holdfast-gateway/holdfast/persistence"
)

// databaseGap is the wait between tries of a database, and how long the first gets before the API says that it waits.
const databaseGap = 500 * time.Millisecond

type opened struct {
	gateway *holdfast.Gateway
	err     error
}

// openGateway is [holdfast.New], but waits for a database that cannot be reached, and says so at the
// API's address meanwhile. It returns nothing if ctx ends first.
func (s *supervisor) openGateway(ctx context.Context, cfg config.Config, options []holdfast.Option) (*holdfast.Gateway, error) {
	if cfg.Store.URL == "" {
		return holdfast.New(cfg, options...)
	}
	done := make(chan opened, 1)
	go func() { done <- keepOpening(ctx, cfg, options) }()

	for slow := time.After(databaseGap); ; {
		select {
		case result := <-done:
			return result.gateway, result.err
		case <-ctx.Done():
			return nil, nil
		case <-slow:
			listener, err := net.Listen("tcp", cfg.Listen)
			if err != nil {
				continue // The gateway reports that, unless the store has a better reason to refuse it.
			}
			server := &http.Server{Handler: api.Waiting(), ReadHeaderTimeout: 10 * time.Second}
			server.SetKeepAlivesEnabled(false) // Or a client's next request might be cut off by the hand-over.
			go func() { _ = server.Serve(listener) }()
			defer listener.Close()
			s.waiting.Store(true)
		}
	}
}

func keepOpening(ctx context.Context, cfg config.Config, options []holdfast.Option) opened {
	log := logrus.New()
	cfg.Log.Shape(log)
	for logged := ""; ; {
		gateway, err := holdfast.New(cfg, options...)
		if !errors.Is(err, persistence.ErrUnavailable) {
			return opened{gateway, err}
		}
		if err.Error() != logged {
			logged = err.Error()
			log.WithError(err).Error("waiting for the database")
		}
		select {
		case <-ctx.Done():
			return opened{}
		case <-time.After(databaseGap):
		}
	}
}
