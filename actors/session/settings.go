package session

import (
	"net/url"
	"path/filepath"

	"github.com/holdfast-gateway/holdfast/agent"
	"github.com/holdfast-gateway/holdfast/agent/hooks"
	"github.com/holdfast-gateway/holdfast/config"
	"github.com/holdfast-gateway/holdfast/persistence"
)

// Settings is what sessions run under. It is never changed once it is in use.
type Settings struct {
	Config    config.Config
	Providers map[string]agent.Provider // by id
	Tools     *agent.Toolbox
	Hooks     hooks.Chain
}

// scope works out, from a stored turn alone, on whose behalf its tools run.
func (s *Settings) scope(tenant persistence.Tenant, name Name, origin Origin) agent.Scope {
	settings := s.Config.Agents[name.Agent()]
	scope := agent.Scope{
		Tenant: tenant, Session: string(name), Sender: origin.Sender, Role: origin.Role,
		Access: settings.Access, Workspace: settings.Workspace,
	}
	if origin.Role == config.RoleOwner {
		return scope
	}

	// Everyone else is kept to a workspace of their own, which full access would undo.
	scope.Workspace = filepath.Join(s.Config.StateDir, "members", string(tenant), name.Agent(), url.QueryEscape(origin.Sender))
	if scope.Access == config.AccessFull {
		scope.Access = config.AccessWorkspace
	}
	return scope
}
