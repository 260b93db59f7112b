package importer

import (
	"regexp"
	"slices"
	"strings"

	"github.com/holdfast-gateway/holdfast/internal/importer/openclaw"
)

type serverEntry struct {
	Command string   `yaml:"command,omitempty"`
	Env     []string `yaml:"env,omitempty"`
	Secrets []string `yaml:"secrets,omitempty"`
	URL     string   `yaml:"url,omitempty"`
	Token   string   `yaml:"token,omitempty"`
	Headers []string `yaml:"headers,omitempty"`
	Agents  []string `yaml:"agents,omitempty,flow"`
	Tools   []string `yaml:"tools,omitempty,flow"`
	Timeout string   `yaml:"timeout,omitempty"`
}

func (t *translation) servers() {
	servers := t.root.At("mcp", "servers")
	for _, name := range servers.Keys() {
		setting := servers.At(name)
		server := serverEntry{Tools: setting.At("toolFilter", "include").Texts(), Timeout: seconds(setting.At("requestTimeoutMs").Number() / 1000)}
		server.Agents = slices.DeleteFunc(t.agentIDs(), func(id string) bool { return !t.file.Agents[id].policy.permitsServer(name) })
		if why := serverObstacle(setting, server); why != "" {
			setting.Settle()
			t.notes.add(setting.Path, "%s", why)
			continue
		}
		if len(server.Agents) == len(t.file.Agents) {
			server.Agents = nil
		}
		if server.URL = setting.At("url").Text(); server.URL != "" {
			t.remoteServer(setting, &server)
		} else {
			t.localServer(setting, &server)
		}
		t.file.MCP[idOf(name)] = server
	}
}

func serverObstacle(setting *openclaw.Setting, server serverEntry) string {
	switch {
	case setting.At("enabled").Off():
		return "it was off"
	case setting.At("url") == nil && setting.At("command") == nil:
		return "it has neither a command nor an address"
	case setting.At("auth").Text() == "oauth", setting.At("transport").Text() == "sse":
		return "Holdfast has neither OAuth nor the SSE transport for MCP"
	case len(setting.At("toolFilter", "exclude").Items()) > 0, strings.Contains(strings.Join(server.Tools, ""), "*"):
		return "its filter has patterns or exclusions; add it under mcp, and name the tools to offer"
	case len(server.Agents) == 0:
		return "no agent was allowed all of its tools; add it under mcp, and name the tools to offer"
	}
	return ""
}

// permitsServer reports whether all of an MCP server's tools are allowed, whatever they are called.
func (p policy) permitsServer(name string) bool {
	prefix := toolPrefix(name)
	mayDeny := func(pattern string) bool {
		start, _, wild := strings.Cut(strings.ToLower(strings.TrimSpace(pattern)), "*")
		return strings.HasPrefix(start, prefix) || wild && strings.HasPrefix(prefix, start)
	}
	return p.permits(prefix, "group:plugins", "bundle-mcp") && !slices.ContainsFunc(p, func(l layer) bool { return slices.ContainsFunc(l.deny, mayDeny) })
}

// toolPrefix returns how OpenClaw's names for a server's tools begin, in lower case.
func toolPrefix(server string) string {
	const bytesMax = 30

	safe := strings.ToLower(regexp.MustCompile(`[^\w-]`).ReplaceAllString(strings.TrimSpace(server), "-"))
	if safe == "" || safe[0] < 'a' {
		safe = "mcp-" + safe
	}
	return safe[:min(len(safe), bytesMax)] + "__"
}

func (t *translation) remoteServer(setting *openclaw.Setting, server *serverEntry) {
	for _, header := range t.pairs(setting.At("headers")) {
		name, value, _ := strings.Cut(header, "=")
		if token, bearer := strings.CutPrefix(value, "Bearer "); bearer && strings.EqualFold(name, "Authorization") {
			server.Token = token
		} else {
			server.Headers = append(server.Headers, header)
		}
	}
}

func (t *translation) localServer(setting *openclaw.Setting, server *serverEntry) {
	server.Command = shellLine(append([]string{setting.At("command").Text()}, setting.At("args").Texts()...)...)
	if dir := setting.At("cwd").Text(); dir != "" {
		server.Command = shellLine("cd", t.source.Path(dir)) + " && " + server.Command
	}
	// A secret is blanked wherever a tool prints it, which a value such as 1 must not be.
	secret := regexp.MustCompile(`(?i)^\w*(key|token|secret|pass|auth|credential|cookie|dsn|_pat)\w*=|://[^/]*@`)
	for _, pair := range t.pairs(setting.At("env")) {
		if secret.MatchString(pair) {
			server.Secrets = append(server.Secrets, pair)
		} else {
			server.Env = append(server.Env, pair)
		}
	}
}
