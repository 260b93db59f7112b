package memory

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/holdfast-gateway/holdfast/agent"
	"github.com/holdfast-gateway/holdfast/config"
)

func TestTenantsShareTheOpenIndexesAndEachClosesItsOwn(t *testing.T) {
	state := t.TempDir()
	all := New(filepath.Join(state, "search"))
	defer all.Close()
	host := func(name string) *Indexes {
		return all.For(config.Config{Tenancy: &config.Tenancy{Dir: filepath.Join(state, name)}})
	}
	search := func(x *Indexes, workspace string) error {
		require.NoError(t, os.MkdirAll(workspace, 0o700))
		require.NoError(t, os.WriteFile(filepath.Join(workspace, "MEMORY.md"), []byte("a walrus"), 0o600))
		_, err := x.Tool().Run(t.Context(), agent.Scope{Workspace: workspace}, json.RawMessage(`{"query":"walrus"}`))
		return err
	}

	quiet, loud := host("quiet"), host("loud")
	require.NoError(t, search(quiet, state+"/quiet/w"))
	for i := range openMax {
		require.NoError(t, search(loud, state+"/loud/"+strconv.Itoa(i)))
	}
	require.Len(t, all.open, 1+hostedMax)
	require.DirExists(t, state+"/loud/cache/search")
	require.NoDirExists(t, state+"/search")

	loud.Close()
	require.Len(t, all.open, 1)
	require.ErrorIs(t, search(loud, state+"/loud/0"), errClosed)
	require.NoError(t, search(quiet, state+"/quiet/w"))

	all.Close()
	require.Empty(t, all.open)
	require.ErrorIs(t, search(quiet, state+"/quiet/w"), errClosed)
}

func TestATenantSearchesOnItsNewNodeWhileTheOldOneHasItsIndexOpen(t *testing.T) {
	dir, workspace := t.TempDir(), t.TempDir()
	searchOn := func(node, word string) {
		all := New(t.TempDir())
		t.Cleanup(all.Close)
		x := all.For(config.Config{Cluster: config.Cluster{Etcd: []string{"http://etcd"}, Node: node}, Tenancy: &config.Tenancy{Dir: dir}})
		require.NoError(t, os.WriteFile(filepath.Join(workspace, "MEMORY.md"), []byte("a "+word), 0o600))
		found, err := x.Tool().Run(t.Context(), agent.Scope{Workspace: workspace}, json.RawMessage(`{"query":"`+word+`"}`))
		require.NoError(t, err)
		require.Contains(t, found, "a "+word)
	}

	searchOn("old", "walrus")
	searchOn("new", "heron")

	require.DirExists(t, dir+"/cache/search/new")
	require.NoDirExists(t, dir+"/cache/search/old")
}
