package holdfasttest

import (
	"fmt"
	"math/rand/v2"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"
)

// ProcessModelKey is the API key that a [Process] is given for its model.
const ProcessModelKey = "sk-holdfasttest-0123456789abcdef"

const (
	processConfigFile = "holdfast.yaml"
	processConfig     = `state_dir: state
listen: %s
providers:
  scripted:
    base_url: %s/v1
    api_key: %s
agents:
  main:
    model: scripted/model
    workspace: workspace
    access: full
channels:
  telegram:
    api_url: %s
    token: %q
    allow_from: ["*"]
    role: owner
    pace: false
recovery:
  breaker_boots: 1000000 # being killed over and over is the point
`

	// These lie below the ports that Linux and macOS hand to outgoing connections,
	// one of which could otherwise take ours while the gateway is down.
	processPortFirst = 20000
	processPortCount = 12000
	processPortTries = 100
)

// NewProcess prepares a gateway in dir, an empty directory, and does not start it.
// The program is the binary's absolute path, after any wrapper and its arguments.
// The process must be closed.
func NewProcess(dir string, script func(*ModelRequest) ModelReply, program ...string) (*Process, error) {
	p := &Process{
		Model:    NewModel(script),
		Telegram: NewTelegram(),
		program:  program,
		client:   &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 64}}, // with no proxy
	}
	p.undo = append(p.undo, p.client.CloseIdleConnections)
	if err := p.setUp(dir); err != nil {
		p.Close()
		return nil, fmt.Errorf("prepare a gateway in %s: %w", dir, err)
	}
	return p, nil
}

func (p *Process) setUp(dir string) (err error) {
	if p.dir, err = filepath.Abs(dir); err != nil {
		return err
	}
	if err := os.Mkdir(p.Path("workspace"), 0o700); err != nil {
		return err
	}
	if err := p.openLog("gateway"); err != nil {
		return err
	}
	if err := p.configure(); err != nil {
		return err
	}
	return p.startGroup()
}

// NewPeer prepares another gateway with the same directory, config and fakes, and a copy of
// [Process.Env]. It has an address of its own, and logs to NAME.log. It is closed with p.
func (p *Process) NewPeer(name string) (*Process, error) {
	peer := &Process{Model: p.Model, Telegram: p.Telegram, dir: p.dir, program: p.program, client: p.client, group: p.group}
	p.undo = append(p.undo, peer.Close)

	address, err := peer.claimAddress()
	if err != nil {
		return nil, err
	}
	peer.URL, peer.Env = "http://"+address, append(slices.Clone(p.Env), "HOLDFAST_LISTEN="+address)
	return peer, peer.openLog(name)
}

func (p *Process) openLog(name string) (err error) {
	if p.log, err = os.OpenFile(p.Path(name+".log"), os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600); err != nil {
		return err
	}
	p.undo = append(p.undo, func() { _ = p.log.Close() })
	return nil
}

func (p *Process) configure() error {
	address, err := p.claimAddress()
	if err != nil {
		return err
	}
	modelURL, err := p.serve(p.Model)
	if err != nil {
		return err
	}
	telegramURL, err := p.serve(p.Telegram)
	if err != nil {
		return err
	}

	p.URL = "http://" + address
	config := fmt.Appendf(nil, processConfig, address, modelURL, ProcessModelKey, telegramURL, TelegramToken)
	return os.WriteFile(p.Path(processConfigFile), config, 0o600)
}

func (p *Process) serve(handler http.Handler) (url string, err error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	server := &http.Server{Handler: handler}
	go func() { _ = server.Serve(listener) }() // It ends with Close.
	p.undo = append(p.undo, func() { _ = server.Close() })
	return "http://" + listener.Addr().String(), nil
}

// claimAddress finds a free TCP port. It holds the UDP port of the same number,
// which tells other harnesses that this one is taken even while the gateway is down.
func (p *Process) claimAddress() (address string, err error) {
	for range processPortTries {
		address = fmt.Sprint("127.0.0.1:", processPortFirst+rand.N(processPortCount))

		var claim net.PacketConn
		if claim, err = net.ListenPacket("udp", address); err != nil {
			continue
		}
		p.undo = append(p.undo, func() { _ = claim.Close() })

		var probe net.Listener
		if probe, err = net.Listen("tcp", address); err == nil {
			return address, probe.Close()
		}
	}
	return "", fmt.Errorf("find a free port: %w", err)
}

// startGroup starts the process group that every command joins. Its leader kills
// the group when the pipe from us closes, as it does however this program ends.
// The group is not the terminal's, so Ctrl-C reaches only us.
func (p *Process) startGroup() error {
	leader := exec.Command("/bin/sh", "-c", "read _; kill -KILL 0")
	leader.Env = []string{}
	leader.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	pipe, err := leader.StdinPipe()
	if err != nil {
		return err
	}
	if err := leader.Start(); err != nil {
		return err
	}

	p.group = leader.Process.Pid
	p.undo = append(p.undo, func() {
		_ = pipe.Close()
		_ = leader.Wait() // It reports the kill.
	})
	return nil
}
