package deploy

import (
	"bytes"
	"cmp"
	"encoding/json"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/holdfast-gateway/holdfast/internal/race"
)

// These are the platforms that CI does not compile. That takes minutes for each, and this seconds.
func TestLinuxOnArmAndMacOSPassTheTypeChecker(t *testing.T) {
	race.SkipBulk(t)
	defer debug.SetGCPercent(debug.SetGCPercent(400)) // Nearly all that it allocates is kept.
	files := &sources{t: t, positions: token.NewFileSet(), parsed: map[string]*ast.File{}}
	for _, platform := range []string{"linux/arm64", "darwin/amd64", "darwin/arm64"} {
		system, processor, _ := strings.Cut(platform, "/")
		checked := map[string]*types.Package{"unsafe": types.Unsafe}
		for _, p := range packagesFor(t, system, processor) {
			if checked[p.ImportPath] != nil {
				continue
			}
			checker := types.Config{
				Sizes: types.SizesFor("gc", processor), IgnoreFuncBodies: !p.Module.Main,
				Importer: importer(func(path string) *types.Package { return checked[cmp.Or(p.ImportMap[path], path)] }),
			}
			var err error
			checked[p.ImportPath], err = checker.Check(p.ImportPath, files.positions, files.of(p), nil)
			require.NoError(t, err, platform)
		}
		require.Contains(t, checked, "github.com/holdfast-gateway/holdfast/cmd/holdfast")
	}
}

// listed is a package as `go list` has it.
type listed struct {
	ImportPath, Dir string
	GoFiles         []string
	ImportMap       map[string]string
	Module          struct{ Main bool }
}

// packagesFor returns each package after those that it imports.
func packagesFor(t *testing.T, system, processor string) (all []listed) {
	var complaint strings.Builder
	cmd := exec.CommandContext(t.Context(), "go", "list", "-deps", "-json=ImportPath,Dir,GoFiles,ImportMap,Module", "./...")
	cmd.Dir, cmd.Stderr, cmd.Env = "..", &complaint, append(os.Environ(), "CGO_ENABLED=0", "GOOS="+system, "GOARCH="+processor)
	output, err := cmd.Output()
	require.NoError(t, err, "%s", &complaint)

	for list := json.NewDecoder(bytes.NewReader(output)); list.More(); {
		var p listed
		require.NoError(t, list.Decode(&p))
		all = append(all, p)
	}
	return all
}

type importer func(path string) *types.Package

func (i importer) Import(path string) (*types.Package, error) { return i(path), nil }

// sources parses each file once.
type sources struct {
	t         *testing.T
	positions *token.FileSet
	parsed    map[string]*ast.File
}

func (s *sources) of(p listed) (files []*ast.File) {
	for _, name := range p.GoFiles {
		path := filepath.Join(p.Dir, name)
		if s.parsed[path] == nil {
			file, err := parser.ParseFile(s.positions, path, nil, parser.SkipObjectResolution)
			require.NoError(s.t, err)
			if s.parsed[path] = file; !p.Module.Main {
				dropBodies(file)
			}
		}
		files = append(files, s.parsed[path])
	}
	return files
}

// dropBodies frees what is not checked, which is most of a file.
func dropBodies(file *ast.File) {
	for _, declaration := range file.Decls {
		if function, ok := declaration.(*ast.FuncDecl); ok && function.Body != nil {
			function.Body.List = nil
		}
	}
}
