//go:build linux && (amd64 || arm64)

package sandbox_test

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/holdfast-gateway/holdfast/agent"
	"github.com/holdfast-gateway/holdfast/config"
	"github.com/holdfast-gateway/holdfast/internal/sandbox"
)

func (h *host) becomeTenant() {
	h.cfg.Tenancy = &config.Tenancy{Name: "acme", Dir: h.cfg.TenantDir("acme"), Quotas: config.Quotas{StorageMB: 100}}
	workspace := h.cfg.Folder("workspaces", "main")
	h.cfg.Agents, h.cfg.Sandbox.Network = map[string]config.Agent{"main": {Workspace: workspace}}, config.NetworkNone
	h.scope = agent.Scope{Role: config.RoleOwner, Workspace: workspace, Home: workspace, SkillDirs: []string{h.cfg.DataDir() + "/skills"}}
	require.NoError(h.t, os.MkdirAll(workspace, 0o700))
}

func TestATenantReadsOnlyItsOwnEvenBelowAnOpenFolder(t *testing.T) {
	onEachKernel(t, func(t *testing.T, h *host) {
		// The tenants' folder is a link to another disk, and all lies in a folder that is open, as /usr is.
		other := h.put("disk/tenants/other/workspaces/main/notes", marker)
		require.NoError(t, os.Symlink(h.path("disk/tenants"), h.cfg.StateDir+"/tenants"))
		h.becomeTenant()
		h.cfg.Sandbox.Readable, h.cfg.Tenancy.Hidden = []string{h.top}, []string{h.path("share/skills")}

		h.run("cat %s %s", h.put("share/manual", "open"), h.put("disk/tenants/acme/skills/a/SKILL.md", "own"))
		for _, path := range []string{
			other, h.cfg.File, h.put("share/skills/a/SKILL.md", marker), h.put("home/.holdfast/token", marker),
			h.put("home/.holdfast/skills/a/SKILL.md", marker), h.put("disk/tenants/acme/cache/search/a.db", marker),
		} {
			h.refuses("cat %s", path)
		}
		h.refuses("ls %s", h.path("disk/tenants"))
		h.refuses("ln -s . %s/cache/link", h.cfg.DataDir())
		h.refuses("cd ..; mv main old")
		h.refuses("%s", python(t, "socket.socket()"))
	})
}

func TestATenantGetsNoPackageThatHoldsTheGatewaysFiles(t *testing.T) {
	cfg := config.Config{StateDir: "/opt/holdfast/state", Tenancy: &config.Tenancy{Dir: "/opt/holdfast/state/tenants/acme", Hidden: []string{"/opt/site/skills"}}}
	cfg.ToolEnv = []string{"HOME=/opt/operator", "PATH=/opt/holdfast/bin:/opt/site/bin:/opt/operator/bin:/opt/python/bin:/usr/bin"}
	require.Contains(t, sandbox.New(cfg, sandbox.Probe).Environment(cfg.ToolEnv), "PATH=/opt/python/bin:/usr/bin")
}

func TestAddedVariablesTakeEffectOnlyPastTheGate(t *testing.T) {
	h := newHost(t)
	h.becomeTenant()

	var out strings.Builder
	command := h.command(`printf '%s|' "$KEY" "$PATH" "$LD_PRELOAD" "$` + sandbox.Parcel + `0"`) // The shell needs no other program.
	command.Env = []string{"KEY=a 'b' $(c)\n密", "PATH=/opt/other/bin", "LD_PRELOAD=./missing.so"}
	command.Stdout, command.Stderr = &out, &out
	require.NoError(t, h.runner().Run(t.Context(), command))
	require.Equal(t, "a 'b' $(c)\n密|/opt/other/bin|./missing.so||", out.String(), "the loader would have complained of the library")
}

func TestATenantCannotWatchFoldersOrReserveDisk(t *testing.T) {
	h := newHost(t)
	calls := python(t, `import ctypes; c = ctypes.CDLL(None); f = os.open("f", os.O_CREAT|os.O_RDWR); `+
		`print(c.inotify_init() >= 0, c.fallocate(f, 1, ctypes.c_long(0), ctypes.c_long(4096)) == 0)`)
	require.Contains(t, h.run("%s", calls), "True")

	h.becomeTenant()
	require.Equal(t, "False False\n", h.run("%s", calls))
}

func TestNoCommandReadsANodesKeyOrThoseBesideIt(t *testing.T) {
	onEachKernel(t, func(_ *testing.T, h *host) {
		h.cfg.Cluster.Key, h.cfg.Cluster.EtcdKey = h.put("share/certs/node.key", marker), h.put("share/etcd/client.key", marker)
		h.becomeTenant()
		h.cfg.Sandbox.Readable = []string{h.path("share"), h.path("share/etcd")}

		h.run("cat %s", h.put("share/manual", "open"))
		for _, path := range []string{h.cfg.Cluster.Key, h.cfg.Cluster.EtcdKey, h.put("share/certs/ca.key", marker)} {
			h.refuses("cat %s", path)
		}
	})
}
