package config

import (
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/url"
	"slices"
	"strings"
)

// Client is how to reach a running gateway.
type Client struct {
	URL   string // with no trailing slash
	Token string
}

// LoadClient reads the same sources as [Load], but minds only listen, the token
// and, if the token is kept there, state_dir. It writes nothing.
//
// While the file is broken a gateway runs on its last good copy, so that is read instead.
func LoadClient(path string) (Client, error) {
	env := readEnvironment()

	file, err := readSource(path, env)
	if kept, found := file.lastGood(); found && kept != file && !file.looksValid(env) {
		if client, err := kept.client(env); err == nil {
			return client, nil
		}
	}
	if err != nil {
		return Client{}, err
	}
	return file.client(env)
}

// looksValid passes any api and type, since a client does not know the gateway's.
func (s source) looksValid(env environment) bool {
	_, err := s.load(env, Known{})
	if invalid, ok := errors.AsType[*Error](err); ok {
		return !s.blank() && !slices.ContainsFunc(invalid.Problems, func(p Problem) bool {
			return !strings.HasSuffix(p.Path, ".api") && !strings.HasSuffix(p.Path, ".type")
		})
	}
	return err == nil && !s.blank()
}

func (s source) client(env environment) (Client, error) {
	needed := []string{"listen", "auth", tokenPath}
	c, err := s.loadPart(env, func(c *Config, r *report) {
		if c.Listen = r.listen(c.Listen); c.Auth.Token == "" {
			needed = append(needed, "state_dir")
		}
	}, func(at []string) bool { return slices.Contains(needed, key(at).String()) })
	if err != nil {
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
	if isWildcard(host) {
		host = "127.0.0.1"
	}
	return (&url.URL{Scheme: "http", Host: net.JoinHostPort(host, port)}).String()
}
