// Package backup copies a gateway's whole state to one file, and makes a new state
// directory from such a file.
//
// The store's part is from one instant, and goes through the [persistence.Store] contract,
// so a backup depends on neither the store's format nor its encryption. Whatever the
// package makes is built as a draft, and gets its name in one rename once it is on disk.
package backup

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/holdfast-gateway/holdfast/config"
	"github.com/holdfast-gateway/holdfast/internal/archive"
	"github.com/holdfast-gateway/holdfast/internal/service"
	"github.com/holdfast-gateway/holdfast/internal/stores"
	"github.com/holdfast-gateway/holdfast/persistence"
)

// ErrPlaintext refuses to copy an encrypted store to a file that anyone could read.
var ErrPlaintext = errors.New("the store is encrypted, and its backup would not be; " +
	"give --passphrase-file or --recipient, or pass --plaintext if the file is protected otherwise")

// Request is what a backup is to be like.
type Request struct {
	SkipWorkspaces bool // leaves out the files of agents, members and hosted tenants
	Plaintext      bool // the caller knows that the stream is not encrypted, even if the store is
}

// Source is a state that is open.
type Source struct {
	Config  config.Config
	Store   persistence.Store
	Version string
}

// Origin says where and when a backup was taken.
type Origin struct {
	Taken          time.Time `json:"taken"`
	Version        string    `json:"version"`
	StateDir       string    `json:"state_dir"`
	EncryptedStore bool      `json:"encrypted_store"`
	SkipWorkspaces bool      `json:"skip_workspaces,omitempty"`
	Postgres       bool      `json:"postgres,omitempty"` // whether the store was in that
}

// head is what a backup holds beside the files and the store.
type head struct {
	Origin
	Bytes int64 `json:"bytes"` // about how much content follows

	ConfigFile string `json:"config_file,omitempty"`
	Config     []byte `json:"config,omitempty"`
	Variables  []byte `json:"variables,omitempty"` // those kept beside the config
	Keyring    []byte `json:"keyring,omitempty"`
	// Workspaces are by agent: within the backup, or absolute if they were left out.
	Workspaces map[string]string `json:"workspaces,omitempty"`
}

// Write streams a backup, unencrypted, and delays no work meanwhile. After an
// error, what it has written is refused by every reader.
func (s Source) Write(ctx context.Context, to io.Writer, request Request) error {
	cfg := s.Config
	if cfg.Encryption.Store && !request.Plaintext {
		return ErrPlaintext
	}
	if _, err := os.Stat(cfg.StateDir); err == nil && cfg.Clustered() {
		_ = os.MkdirAll(cfg.NodeDir(), 0o700) // No node may ever have run on this machine. Taking custody says what is wrong.
	}
	release, err := service.TakeCustody(cfg.NodeDir(), "backup")
	if err != nil {
		return err
	}
	defer release()

	plan, err := planFiles(cfg, request.SkipWorkspaces)
	if err != nil {
		return err
	}
	h := head{
		Origin:     Origin{Version: s.Version, StateDir: cfg.StateDir, EncryptedStore: cfg.Encryption.Store, SkipWorkspaces: request.SkipWorkspaces, Postgres: cfg.Store.URL != ""},
		Bytes:      archive.TreeBytes(plan.trees) + stores.Bytes(ctx, s.Store),
		ConfigFile: cfg.File, Config: []byte(cfg.Text()), Workspaces: plan.workspaces,
	}
	if h.Variables, err = cfg.PortableVariables(); err != nil {
		return err
	}
	return archive.WriteState(ctx, to, persistence.DumpAll(ctx, s.Store), func() (_ []byte, err error) {
		// It is made when it is first needed, which may have been a moment ago.
		if h.Keyring, err = os.ReadFile(filepath.Join(cfg.StateDir, keyringFile)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, fmt.Errorf("read the keyring: %w", err)
		}
		h.Taken = time.Now()
		return json.Marshal(h)
	}, plan.trees)
}
