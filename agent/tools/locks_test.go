package tools_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/holdfast-gateway/holdfast/config"
)

func TestEditsFromSeveralNodesAreAllKept(t *testing.T) {
	const nodes, edits = 3, 10
	first, locks := setup(t, config.AccessWorkspace), t.TempDir()
	first.put("list", "END")

	var editing sync.WaitGroup
	for node := range nodes {
		d := setup(t, config.AccessWorkspace)
		d.scope, d.setup.LockDir = first.scope, locks
		d.rebuild()
		editing.Go(func() {
			for i := range edits {
				_, err := d.call("edit", args{"path": "list", "old_string": "END", "new_string": fmt.Sprintf("%d.%d\nEND", node, i)})
				assert.NoError(t, err)
			}
		})
	}
	editing.Wait()

	list, err := os.ReadFile(filepath.Join(first.scope.Workspace, "list"))
	require.NoError(t, err)
	require.Equal(t, nodes*edits, strings.Count(string(list), "\n"))
}
