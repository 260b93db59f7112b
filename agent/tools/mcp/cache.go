package mcp

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"

	"github.com/holdfast-gateway/holdfast/internal/plainjson"
)

// cacheFormat changes with the meaning of [listed].
const cacheFormat = 1

// cache is the file with a server's last list.
type cache struct {
	path     string
	identity []string
}

type cacheFile struct {
	// Sum covers the format, the server's identity and the tools. A file that is
	// damaged, or another server's, thus counts as absent.
	Sum   string          `json:"sum"`
	Tools json.RawMessage `json:"tools"`
}

func cacheOf(id string, at address) cache {
	return cache{path: filepath.Join(at.cacheDir, id+".json"), identity: at.identity()}
}

func (c cache) sum(tools json.RawMessage) string {
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%d %q %s", cacheFormat, c.identity, tools)))
}

func (c cache) load() (listing []listed) {
	var file cacheFile
	data, err := os.ReadFile(c.path)
	if err != nil || json.Unmarshal(data, &file) != nil || file.Sum != c.sum(file.Tools) || json.Unmarshal(file.Tools, &listing) != nil {
		return nil
	}
	return listing
}

func (c cache) save(listing []listed) error {
	dir := filepath.Dir(c.path)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	tools := plainjson.Encode(listing)
	return renameio.WriteFile(c.path, plainjson.Encode(cacheFile{Sum: c.sum(tools), Tools: tools}), 0o600, renameio.WithTempDir(dir))
}
