package openclaw

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/holdfast-gateway/holdfast/internal/disk"
	"github.com/holdfast-gateway/holdfast/internal/paths"
)

const (
	textBytesMax = 2 << 20
	// configBytesMax counts a file each time that it is included.
	configBytesMax  = 16 << 20
	includeDepthMax = 10
	nestingMax      = 64
	includeKey      = "$include"
)

func readText(path string) ([]byte, error) {
	file, err := disk.OpenPlain(os.OpenFile, path)
	if err != nil {
		return nil, err
	}
	defer file.Close()

	text, err := io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), textBytesMax+1))
	if len(text) > textBytesMax {
		return nil, errors.New("it is larger than 2 MiB")
	}
	return text, err
}

// includer reads a config file, with those that it includes.
type includer struct {
	roots []string // the only folders that they may be in
	chain []string // the files that are being read
	bytes int
}

func (s *Source) readConfig() (*Setting, error) {
	var in includer
	for _, root := range append(filepath.SplitList(s.Getenv("OPENCLAW_INCLUDE_ROOTS")), filepath.Dir(s.File)) {
		if resolved, err := filepath.EvalSymlinks(root); err == nil && filepath.IsAbs(root) {
			in.roots = append(in.roots, resolved)
		}
	}
	config, err := in.file(s.File, 0)
	if err == nil && !config.IsObject() {
		err = errors.New("it is not an object")
	}
	if err != nil {
		return nil, damaged(s.File, err)
	}
	config.name("")
	return config, nil
}

func (in *includer) file(path string, depth int) (*Setting, error) {
	text, err := readText(path)
	if in.bytes += len(text); err != nil {
		return nil, err
	}
	if in.bytes > configBytesMax {
		return nil, errors.New("with its includes, the config is larger than 16 MiB")
	}
	value, err := parseJSON5(text)
	if err != nil {
		return nil, err
	}

	in.chain = append(in.chain, path)
	defer func() { in.chain = in.chain[:len(in.chain)-1] }()
	return in.setting(value, depth)
}

func (in *includer) setting(value any, depth int) (*Setting, error) {
	if depth > nestingMax {
		return nil, errNested
	}
	switch value := value.(type) {
	case nil:
		return nil, nil
	case map[string]any:
		return in.object(value, depth)
	case []any:
		s := &Setting{kind: list}
		for _, raw := range value {
			item, err := in.setting(raw, depth+1)
			if err != nil {
				return nil, err
			}
			if item != nil {
				s.items = append(s.items, item)
			}
		}
		return s, nil
	}
	return &Setting{text: fmt.Sprint(value)}, nil
}

func (in *includer) object(fields map[string]any, depth int) (*Setting, error) {
	own := &Setting{kind: object, fields: map[string]*Setting{}}
	for key, raw := range fields {
		field, err := in.setting(raw, depth+1)
		if err != nil {
			return nil, err
		}
		if field != nil {
			own.fields[key] = field
		}
	}
	named := own.fields[includeKey]
	if named == nil {
		return own, nil
	}
	delete(own.fields, includeKey)

	files := named.items
	if named.kind != list {
		files = []*Setting{named}
	}
	var merged *Setting
	for _, file := range files {
		included, err := in.include(file.text, depth)
		if err != nil {
			return nil, fmt.Errorf("its include %q: %w", file.text, err)
		}
		merged = merged.merge(included)
	}
	if len(own.fields) > 0 {
		merged = merged.merge(own)
	}
	return merged, nil
}

func (in *includer) include(path string, depth int) (*Setting, error) {
	if !filepath.IsAbs(path) {
		path = filepath.Join(filepath.Dir(in.chain[len(in.chain)-1]), path)
	}
	resolved, err := filepath.EvalSymlinks(path)
	switch {
	case err != nil:
		return nil, err
	case !slices.ContainsFunc(in.roots, func(root string) bool { _, inside := paths.Below(root, resolved); return inside }):
		return nil, errors.New("it is outside the config's folder and OPENCLAW_INCLUDE_ROOTS")
	case slices.Contains(in.chain, path):
		return nil, errors.New("it includes itself")
	case len(in.chain) > includeDepthMax:
		return nil, fmt.Errorf("includes are nested over %d deep", includeDepthMax)
	}
	return in.file(path, depth)
}
