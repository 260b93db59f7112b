package config

import (
	"cmp"
	"slices"
	"time"
)

// MCPServer is a Model Context Protocol server: a command, or an address.
type MCPServer struct {
	// A line for `sh`. It runs in the config file's folder, or without a file in the state directory.
	Command string `mapstructure:"command"`
	// The command's variables, as a list of `NAME=value`.
	Env []string `mapstructure:"env" holds:"pairs"`
	// More of them, which are blanked out of logs and results. A bare `NAME` passes on the gateway's own.
	Secrets []string `mapstructure:"secrets" holds:"grants"`

	// A Streamable HTTP endpoint, instead of a command. One that speaks only the older SSE transport works too.
	URL string `mapstructure:"url" holds:"url"`
	// Sent to the URL as a bearer token.
	Token string `mapstructure:"token" holds:"secret"`
	// Sent to the URL, as a list of `Name=value`. The values count as secrets.
	Headers []string `mapstructure:"headers" holds:"grants"`

	// Believe what the server says of its tools' effects. See docs/mcp.md#calls-that-are-cut-off.
	TrustHints bool `mapstructure:"trust_hints"`
	// The least role that may call its tools.
	Role Role `mapstructure:"role"`
	// The only agents to offer them to.
	// Default: all
	Agents []string `mapstructure:"agents"`
	// The only tools to offer, by the server's own names.
	// Default: all
	Tools []string `mapstructure:"tools"`
	// For one call.
	Timeout time.Duration `mapstructure:"timeout"`
}

// resolveMCP needs c's agents resolved.
func resolveMCP(c Config, r *report) map[string]MCPServer {
	agents := indexOf(c.Agents)

	return resolveEach(r, "mcp", c.MCP, func(at key, _ string, s MCPServer) MCPServer {
		switch local := !isBlank(s.Command); {
		case local == (s.URL != ""):
			r.note(at, r.sources[at.String()], "needs either a command or a url", "give one of the two")
		case local && (s.Token != "" || len(s.Headers) > 0):
			r.note(at, r.sources[at.String()], "token and headers are for a url", "give a command its keys under secrets")
		case !local && len(s.Env)+len(s.Secrets) > 0:
			r.note(at, r.sources[at.String()], "env and secrets are for a command", "give a url its key as token, or under headers")
		}
		r.url(at.child("url"), s.URL) // A final slash may matter here.
		r.credential(at.child("token"), s.Token)
		s.Env, s.Secrets, s.Headers = r.pairs(at.child("env"), s.Env), r.pairs(at.child("secrets"), s.Secrets), r.pairs(at.child("headers"), s.Headers)

		s.Role = oneOf(r, at.child("role"), cmp.Or(s.Role, RoleOwner), RoleGuest, RoleMember, RoleOwner)
		s.Timeout = positive(r, at.child("timeout"), s.Timeout, 5*time.Minute)
		s.Agents, s.Tools = r.agentNames(at.child("agents"), s.Agents, agents), slices.Clone(s.Tools)
		return s
	})
}
