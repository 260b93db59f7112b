package holdfast

import (
	"context"
	"errors"
	"fmt"
	stdlog "log"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/sirupsen/logrus"

	"github.com/holdfast-gateway/holdfast/internal/service"
	"github.com/holdfast-gateway/holdfast/persistence"
)

const (
	// recordPatience is how long a store that takes no writes can keep the API from saying so.
	recordPatience = 500 * time.Millisecond
	// farewell is how long HTTP responses get to leave once the actors have stopped.
	farewell = 2 * time.Second
)

// Run serves until ctx ends or a restart is asked for. Then it drains: no new turn starts, and what is in
// flight gets up to `recovery.drain` to finish its step. Whatever is left goes on
// at the next start. Run closes the store before it returns.
func (g *Gateway) Run(ctx context.Context) (err error) {
	outOfTime, unsupervise := g.supervise(ctx)
	defer unsupervise()
	defer func() { err = errors.Join(err, g.close()) }()

	cfg, listener := g.home.current.Load().Config, g.options.listener
	if listener == nil && !g.options.silent {
		if listener, err = net.Listen("tcp", cfg.Listen); err != nil {
			return fmt.Errorf("%w; stop what is using that address, or set `listen` to another", err)
		}
	}
	g.home.start()
	go g.probeSandbox()
	g.tenants.Start()
	recorded := g.guardian.Start(g.hosts.Start)
	g.tasks.Start(persistence.DefaultTenant)
	g.rememberGood(cfg)
	go service.WatchFreezes(g.stopped, g.thaw)
	go g.expireTranscripts(g.stopped)

	requests, endRequests := context.WithCancel(context.WithoutCancel(ctx))
	excluded, part := g.join(requests)
	defer part()
	defer endRequests()
	serverLog := g.log.WithField("subsystem", "http").WriterLevel(logrus.WarnLevel)
	defer serverLog.Close()
	server := &http.Server{
		Handler:           g.handler,
		BaseContext:       func(net.Listener) context.Context { return requests },
		ErrorLog:          stdlog.New(serverLog, "", 0),
		ReadHeaderTimeout: 10 * time.Second,
		ReadTimeout:       2 * time.Minute,
		IdleTimeout:       5 * time.Minute,
		MaxHeaderBytes:    64 << 10,
	}
	served := make(chan error, 1)
	go func() {
		// Work is stamped with the boot's number, which the next boot takes if this one dies unrecorded.
		select {
		case <-recorded:
		case <-time.After(recordPatience):
		}
		if close(g.serving); listener != nil {
			served <- server.Serve(listener)
		}
	}()
	log := g.log.WithFields(logrus.Fields{"state_dir": cfg.StateDir, "version": Version()})
	if listener != nil {
		log = log.WithField("listen", listener.Addr().String())
	}
	log.Info("holdfast is serving")
	if cfg.Modelless() {
		g.log.Warn(errNoModel)
	}

	restarting := false
	select {
	case <-ctx.Done():
	case <-g.restart:
		restarting = true
	case err = <-served:
	case err = <-excluded:
		endRequests() // It can commit nothing, so the drain has nothing to wait for.
	}
	g.drain(requests, outOfTime)
	if restarting && ctx.Err() == nil { // A stop that came during the drain wins.
		err = ErrRestart
	}

	endRequests()
	leaving, cancel := context.WithTimeout(context.WithoutCancel(ctx), farewell)
	defer cancel()
	if server.Shutdown(leaving) != nil {
		err = errors.Join(err, server.Close())
	}
	return err
}

func (g *Gateway) drain(ctx context.Context, outOfTime <-chan struct{}) {
	limit := g.home.current.Load().Config.Recovery.Drain
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	go func() {
		select {
		case <-g.options.hurry:
			cancel()
		case <-outOfTime:
			cancel()
		case <-ctx.Done():
		}
	}()

	g.log.WithField("at_most", limit.String()).Info("draining")
	if g.runtime.Drain(ctx) {
		g.log.Info("drained")
	} else {
		g.log.Warn("the drain was cut short; what it interrupted goes on at the next start")
	}
}

func (g *Gateway) close() error {
	g.stop()
	g.tenants.Close()
	g.runtime.Close()
	var closing sync.WaitGroup
	for _, l := range g.lodgings.Range {
		closing.Go(l.(*lodging).close)
	}
	closing.Wait()
	g.options.engine.Close()
	if g.options.registry != nil {
		g.options.registry.Unregister(g.runtime.Metrics)
	}
	return g.store.Close()
}
