package tools

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/holdfast-gateway/holdfast/agent"
	"github.com/holdfast-gateway/holdfast/internal/paths"
)

const (
	lsEntriesMax     = 1000
	folderEntriesMax = 1_000_000 // sorting needs every name in memory
)

func lsSpec() spec {
	return spec{
		name:        "ls",
		description: "List a folder.",
		optional:    []parameter{{"path", "string"}, {"offset", "integer"}},
	}
}

type lsArgs struct {
	Path   string `json:"path"`
	Offset int    `json:"offset"`
}

func (r reader) ls(ctx context.Context, scope agent.Scope, args lsArgs) (string, error) {
	p, err := r.locate(scope, cmp.Or(args.Path, "."))
	if err != nil {
		return "", err
	}
	defer p.root.Close()

	info, err := p.stat()
	if err != nil {
		return "", err
	}
	if !info.IsDir() {
		return describeEntry(p.root, p.name), nil
	}

	dir, names, err := p.list(ctx)
	if err != nil {
		return "", err
	}
	defer dir.Close()

	switch {
	case len(names) == 0:
		return remark(scope, "", "the folder is empty"), nil
	case args.Offset < 0 || args.Offset > len(names):
		return "", fmt.Errorf("offset must be from 1 to %d", len(names))
	}

	var out strings.Builder
	first := max(args.Offset, 1)
	for i, name := range names[first-1:] {
		entry := describeEntry(dir, name)
		if i == pageItems(scope, lsEntriesMax) || i > 0 && out.Len()+len(entry) > pageBytes(scope) {
			return partial(scope, out.String(), fmt.Sprintf("%d entries in all; continue with offset=%d", len(names), first+i))
		}
		out.WriteString(entry)
	}
	return out.String(), nil
}

// list opens the folder at p and returns the names in it, sorted.
func (p place) list(ctx context.Context) (*os.Root, []string, error) {
	folder, err := p.open()
	if err != nil {
		return nil, nil, err
	}
	defer folder.Close()

	var names []string
	for err == nil {
		var more []string
		more, err = folder.Readdirnames(lsEntriesMax)
		names = append(names, more...)
		if len(names) > folderEntriesMax {
			err = fmt.Errorf("more than %d entries, too many to list", folderEntriesMax)
		}
		err = cmp.Or(ctx.Err(), err)
	}
	if !errors.Is(err, io.EOF) {
		return nil, nil, p.explain(err)
	}
	slices.Sort(names)

	dir, err := p.root.OpenRoot(asFolder(p.name))
	return dir, names, p.explain(err)
}

func describeEntry(dir *os.Root, name string) string {
	info, err := dir.Lstat(name)
	name = paths.OneLine(name)

	switch {
	case err != nil:
		return name + "\tunreadable\n"
	case info.IsDir():
		return name + "/\n"
	case info.Mode().IsRegular():
		return fmt.Sprintf("%s\t%d\n", name, info.Size())
	case info.Mode()&fs.ModeSymlink != 0:
		return name + "\tlink\n"
	default:
		return name + "\tspecial\n"
	}
}
