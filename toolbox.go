package holdfast

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/holdfast-gateway/holdfast/actors/cron"
	"github.com/holdfast-gateway/holdfast/actors/delivery"
	"github.com/holdfast-gateway/holdfast/actors/session"
	"github.com/holdfast-gateway/holdfast/agent"
	"github.com/holdfast-gateway/holdfast/agent/outside"
	"github.com/holdfast-gateway/holdfast/agent/tools"
	"github.com/holdfast-gateway/holdfast/agent/tools/mcp"
	"github.com/holdfast-gateway/holdfast/agent/workspace"
	"github.com/holdfast-gateway/holdfast/codemode"
	"github.com/holdfast-gateway/holdfast/config"
	"github.com/holdfast-gateway/holdfast/internal/process"
	"github.com/holdfast-gateway/holdfast/internal/sandbox"
	"github.com/holdfast-gateway/holdfast/subagents"
)

// ownTools gathers every tool but those of MCP servers, in the order in which a model is
// told of them. The services that some of them need are not there yet at the first call.
func (l *lodging) ownTools(cfg config.Config, runner *process.Runner, box *sandbox.Box, library *workspace.Library) ([]agent.Tool, map[string]session.Transaction) {
	g := l.gateway
	all := slices.Concat(
		tools.Builtin(tools.Setup{Runner: runner, Table: l.commands, Sandbox: box, LockDir: lockDir(cfg), SkillEnv: library.Secrets}),
		g.web.Tools(cfg, func(ctx context.Context, mediaType string, data []byte) (string, error) {
			return l.current.Load().sessions.Media.Text(ctx, mediaType, data)
		}),
		[]agent.Tool{l.memory.Tool()},
		codemode.Tools(cfg.Agents),
	)
	all = slices.DeleteFunc(all, func(builtin agent.Tool) bool {
		return slices.ContainsFunc(g.options.tools, func(own agent.Tool) bool { return own.Name == builtin.Name })
	})
	transactions := map[string]session.Transaction{}
	jobs := cron.Tool(func() *cron.Service { return g.cron })
	for _, t := range slices.Concat(session.Tools(g.restartable, g.attach), []session.Transaction{jobs}, subagents.Transactions(cfg.ACP)) {
		if t.Name != session.RestartTool || cfg.Tenancy == nil {
			all, transactions[t.Name] = append(all, t.Tool), t
		}
	}

	readers := subagents.Readers(func() subagents.Sessions { return g.sessions })
	granted := slices.DeleteFunc(slices.Clone(g.options.tools), func(own agent.Tool) bool {
		return cfg.Tenancy != nil && !slices.Contains(cfg.Tenancy.Grants.Tools, own.Name)
	})
	return slices.Concat(all, readers, granted), transactions
}

// launcher returns what starts a config's outside agents.
func (g *Gateway) launcher(cfg config.Config, runner *process.Runner) outside.Launcher {
	if len(cfg.ACP) == 0 {
		return outside.Launcher{} // As for every hosted tenant.
	}
	box := sandbox.New(cfg, g.options.sandbox)
	launcher := outside.Launcher{Program: g.options.outside, Sandboxed: box.Available, ReadsProc: slices.Contains(cfg.Sandbox.Readable, "/proc")}
	if launcher.Program == nil {
		launcher.Program = outside.Commands(runner, box)
	}
	return launcher
}

// attach stores a file that a turn is to send, so that what arrives is what it was at the call.
func (g *Gateway) attach(ctx context.Context, scope agent.Scope, path string) (delivery.File, error) {
	data, err := tools.ReadFile(scope, path, agent.AttachmentBytesMax)
	switch {
	case err != nil:
		return delivery.File{}, err
	case len(data) == 0:
		return delivery.File{}, errors.New("it is empty")
	case g.currentOf(scope.Tenant).sessions.Tools.Redact(string(data)) != string(data):
		return delivery.File{}, errors.New("it holds one of the gateway's secrets")
	}
	account := g.quotas.Of(scope.Tenant)
	if err := account.CheckStorage(); err != nil {
		return delivery.File{}, err
	}
	account.Stored(int64(len(data)))
	blob, err := g.store.PutBlob(ctx, scope.Tenant, data)
	return delivery.File{Blob: blob, Name: filepath.Base(path), MediaType: http.DetectContentType(data), Bytes: len(data)}, err
}

// probeSandbox says in the log what confines commands.
func (g *Gateway) probeSandbox() {
	if support := g.options.sandbox(); support.Available() {
		g.log.WithField("sandbox", support.String()).Info("commands are confined, below `access: full`")
	} else {
		g.log.WithField("sandbox", support.String()).Warn("commands need an approval, below `access: full`, and hosted tenants have none")
	}
}

// checkAsked returns an error unless each name is that of a tool, or could be that of an MCP server's.
func checkAsked(names []string, own []agent.Tool, servers map[string]config.MCPServer) error {
	var known []string
	for _, tool := range own {
		known = append(known, tool.Name)
	}
	for _, name := range names {
		remote := slices.ContainsFunc(slices.Collect(maps.Keys(servers)), func(id string) bool { return mcp.MayName(id, name) })
		if !remote && !slices.Contains(known, name) {
			return fmt.Errorf("there is no tool named %q; the tools are %s, and SERVER__TOOL or SERVER__* for an MCP server's", name, strings.Join(known, ", "))
		}
	}
	return nil
}

var toolName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[a-zA-Z0-9_-]{1,64}$`) })

// checkTools refuses what would have a provider refuse every request.
func checkTools(all []agent.Tool) error {
	seen := map[string]bool{}
	for _, tool := range all {
		switch {
		case !toolName().MatchString(tool.Name):
			return fmt.Errorf("the tool %q needs a name of 1 to 64 ASCII letters, digits, - and _", tool.Name)
		case seen[tool.Name]:
			return fmt.Errorf("there are two tools named %s; give yours another name", tool.Name)
		}
		seen[tool.Name] = true
	}
	return nil
}

// lockDir is empty unless sessions on several nodes share workspaces, as only the operator's do.
func lockDir(cfg config.Config) string {
	if !cfg.Clustered() || cfg.Tenancy != nil {
		return ""
	}
	return filepath.Join(cfg.NodesDir(), ".locks")
}
