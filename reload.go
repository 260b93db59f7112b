package holdfast

import (
	"errors"
	"reflect"

	"github.com/holdfast-gateway/holdfast/config"
)

// Reload puts the config that load returns into effect. Turns go on, and see it
// at their next step. A new `listen` needs a restart, which Reload begins. If the
// config is refused, nothing changes but that the status says why.
func (g *Gateway) Reload(load func() (config.Config, error)) error {
	err := g.reloadOwn(load)
	if err == nil {
		g.tenants.Reconfigured()
	}
	return err
}

func (g *Gateway) reloadOwn(load func() (config.Config, error)) error {
	g.home.changing.Lock()
	defer g.home.changing.Unlock()

	cfg, err := load()
	if err == nil {
		err = g.swap(cfg)
	}
	if err != nil {
		kept := *g.home.current.Load()
		kept.Rejected = err
		g.home.current.Store(&kept)
		g.log.WithField("reason", err.Error()).Error("refused the new config; the last good one stays in effect")
	}
	return err
}

func (g *Gateway) swap(cfg config.Config) error {
	before := g.home.current.Load()
	cfg, err := g.options.resolve(cfg)
	switch {
	case err != nil:
		return err
	case cfg.Digest == "" && before.Config.Digest != "":
		return errors.New("the config file is empty or gone; put it back")
	case cfg.Modelless() && !before.Config.Modelless():
		return errNoModel
	case cfg.StateDir != before.Config.StateDir:
		return errors.New("state_dir cannot change while the gateway runs, since its work would stay behind; stop it, move the state, and start it")
	case cfg.Store != before.Config.Store, !reflect.DeepEqual(cfg.Cluster, before.Config.Cluster):
		return errors.New("store and cluster cannot change while the gateway runs; stop it, and start it with the new config")
	case cfg.Encryption != before.Config.Encryption:
		return errors.New("encryption cannot change while the gateway runs; stop it, and start it with the new config")
	}
	if err := cfg.CheckBeside(g.activeTenants()); err != nil {
		return err
	}
	next, err := g.home.prepare(cfg)
	if err != nil {
		return err
	}
	if cfg.Listen != before.Config.Listen && g.options.listener == nil && !g.options.silent {
		return g.restartToListen(before.Config.Listen, cfg.Listen)
	}

	g.home.apply(*next)
	g.shapeLog(cfg.Log)
	g.rememberGood(cfg)
	g.log.WithField("digest", cfg.Digest).Info("reloaded the config")
	return nil
}

func (g *Gateway) rememberGood(cfg config.Config) {
	if err := cfg.RememberGood(); err != nil {
		g.log.WithError(err).Warn("could not keep a copy of the config, so a bad edit would stop the next start")
	}
}

// shapeLog applies the config to the log, unless that was passed in.
func (g *Gateway) shapeLog(settings config.Log) {
	if g.ownLog != nil {
		settings.Shape(g.ownLog)
	}
}
