package config

import (
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/url"
	"slices"
)

// Client is how to reach a running gateway.
type Client struct {
	URL   string // with no trailing slash
	Token string
}

// LoadClient reads the same sources as [Load], but minds only listen, the token
// and, if the token is kept there, state_dir. It writes nothing.
func LoadClient(path string) (Client, error) {
	report := newReport()
	c, err := gather(path, readEnvironment(), report)
	if err != nil {
		return Client{}, err
	}
	c.Listen = report.listen(c.Listen)

	needed := []string{"listen", "auth", tokenPath}
	if c.Auth.Token == "" {
		needed = append(needed, "state_dir")
	}
	report.problems = slices.DeleteFunc(report.problems, func(p Problem) bool { return !slices.Contains(needed, p.Path) })
	if err := report.err(); err != nil {
		return Client{}, err
	}

	token, err := c.findToken()
	if errors.Is(err, fs.ErrNotExist) {
		return Client{}, fmt.Errorf("%w; start the gateway with `holdfast serve`, or pass the --config that it runs with", err)
	}
	if err != nil {
		return Client{}, err
	}
	return Client{URL: dialURL(c.Listen), Token: token}, nil
}

// dialURL turns a valid listen address into one to connect to. Go listens on
// both IP versions for any wildcard, so IPv4's loopback reaches them all.
func dialURL(listen string) string {
	host, port, _ := net.SplitHostPort(listen)
	if host == "" || net.ParseIP(host).IsUnspecified() {
		host = "127.0.0.1"
	}
	return (&url.URL{Scheme: "http", Host: net.JoinHostPort(host, port)}).String()
}
