package holdfast

import (
	"errors"
	"fmt"
	"net"

	"github.com/holdfast-gateway/holdfast/internal/service"
)

// ErrRestart is what [Gateway.Run] returns once it has drained for a restart.
var ErrRestart = errors.New("the gateway is to restart")

// Restart has [Gateway.Run] drain and return [ErrRestart], or says why it cannot.
func (g *Gateway) Restart() error {
	if err := g.restartable(); err != nil {
		return err
	}
	g.beginRestart()
	return nil
}

func (g *Gateway) restartable() error {
	if err := g.options.restartable(); err != nil {
		return err
	}
	return service.CheckCustody(g.home.current.Load().Config.NodeDir())
}

func (g *Gateway) beginRestart() {
	select {
	case g.restart <- struct{}{}:
	default:
	}
}

// restartToListen restarts the gateway, once it has seen that the new address can be had.
func (g *Gateway) restartToListen(old, address string) error {
	host, port, _ := net.SplitHostPort(address)
	if _, oldPort, _ := net.SplitHostPort(old); port == oldPort {
		port = "0" // This gateway holds the port itself, so only the host can be tried.
	}
	trial, err := net.Listen("tcp", net.JoinHostPort(host, port))
	if err == nil {
		err = errors.Join(trial.Close(), g.Restart())
	}
	if err != nil {
		return fmt.Errorf("listen: %w", err)
	}
	g.log.WithField("listen", address).Info("the new config needs a restart")
	return nil
}
