package api

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/holdfast-gateway/holdfast/actors"
	"github.com/holdfast-gateway/holdfast/agent"
	"github.com/holdfast-gateway/holdfast/config"
	"github.com/holdfast-gateway/holdfast/internal/archive"
)

// Workspace is the folder of an agent's owners, or of one of its members.
type Workspace struct {
	Name      string `json:"name" doc:"AGENT, or AGENT:SENDER for a member's."`
	DiskBytes int64  `json:"disk_bytes"`
}

// WorkspacePage is some of a tenant's workspaces, in the order of their names.
type WorkspacePage struct {
	Workspaces []Workspace `json:"workspaces"`
	Next       string      `json:"next,omitempty" doc:"Pass it as after, to get the next page."`
}

// WorkspacePath is the parameter of the routes of one workspace.
type WorkspacePath struct {
	Workspace string `path:"workspace" maxLength:"1000" doc:"AGENT, or AGENT:SENDER for a member's."`
}

// workspaces serves a tenant's files to people who have no access to the host.
type workspaces struct {
	routes
	turns sync.Map // of *sync.Mutex, by tenant
}

func (r routes) fileRoutes() {
	const files = "/workspaces/{workspace}/files"
	w := &workspaces{routes: r}
	route(r, readers(), atHome, http.MethodGet, "/workspaces", "list-workspaces", "List agents' and members' workspaces, with their sizes", w.listWorkspaces)
	route(r, readers(), atHome, http.MethodGet, files, "list-files", "List a folder", w.listFiles)
	route(r, readers(), atHome, http.MethodGet, files+"/{path}", "read-file", "Download a file", w.readFile)
	route(r, admins(), atHome, http.MethodPut, files+"/{path}", "write-file", "Create or replace a file, and its folders", w.writeFile)
	route(r, admins(), atHome, http.MethodDelete, files+"/{path}", "remove-file", "Remove a file or a folder", w.removeFile)
}

// inTurn lets a tenant measure or change one thing at a time, so that its count of storage stays
// right and it keeps one core busy at most.
func (w *workspaces) inTurn(ctx context.Context, who caller, do func() error) error {
	turn, _ := w.turns.LoadOrStore(who.tenant, &sync.Mutex{})
	turn.(*sync.Mutex).Lock()
	defer turn.(*sync.Mutex).Unlock()

	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case w.Current(who.tenant) == nil: // It may have been erased meanwhile.
		return actors.ErrNotRunning
	}
	return do()
}

// workspaceDir returns a path that the gateway alone has made, whatever a model has put below it.
// That of an agent which has left the settings is there until it is emptied.
func (c caller) workspaceDir(name string) (string, error) {
	id, sender, member := strings.Cut(name, ":")
	id, err := config.TenantName(id)
	if err != nil || member && strings.Trim(sender, ".") == "" {
		return "", noWorkspace(name)
	}

	settings, defined := c.Config.Agents[id]
	dir := c.Config.Folder("workspaces", id)
	switch {
	case member:
		dir = filepath.Join(c.Config.Folder("members", id), url.QueryEscape(sender))
	case defined && settings.Access == config.AccessFull && c.key != nil: // Only such a workspace may hold the operator's token.
		return "", &problem{status: http.StatusForbidden, code: "forbidden", message: "the workspace of an agent with full access needs the operator's token"}
	case defined:
		return settings.Workspace, nil
	}
	if _, err := os.Stat(dir); err != nil {
		return "", noWorkspace(name)
	}
	return dir, nil
}

func noWorkspace(name string) error {
	return &problem{status: http.StatusNotFound, code: "not_found", message: fmt.Sprintf("no such workspace as %q; `holdfast files workspaces` lists them", agent.Clip(name, 100))}
}

// inWorkspace runs do confined to a workspace, which an agent that has had no turn gets only now.
func (w *workspaces) inWorkspace(ctx context.Context, who caller, at WorkspacePath, do func(*os.Root) error) error {
	return w.inTurn(ctx, who, func() error {
		dir, err := who.workspaceDir(at.Workspace)
		if err != nil {
			return err
		}
		if err := os.MkdirAll(dir, 0o700); err != nil {
			return fileProblem(".", err)
		}
		root, err := os.OpenRoot(dir + "/") // Without the slash, opening a FIFO would block.
		if err != nil {
			return fileProblem(".", err)
		}
		defer root.Close()
		return do(root)
	})
}

// workspaceNames returns those of the tenant's agents, and all others that are on the disk, sorted.
func (c caller) workspaceNames() []string {
	names := slices.Concat(slices.Collect(maps.Keys(c.Config.Agents)), foldersIn(c.Config.Folder("workspaces", "")))
	for _, id := range foldersIn(c.Config.Folder("members", "")) {
		for _, escaped := range foldersIn(c.Config.Folder("members", id)) {
			if sender, err := url.QueryUnescape(escaped); err == nil {
				names = append(names, id+":"+sender)
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func foldersIn(dir string) (names []string) {
	entries, _ := os.ReadDir(dir) // It is absent until a turn has needed it.
	for _, entry := range entries {
		if entry.IsDir() {
			names = append(names, entry.Name())
		}
	}
	return names
}

type listWorkspacesInput struct {
	After string `query:"after" maxLength:"1000"`
	Limit int    `query:"limit" minimum:"1" maximum:"1000" default:"100"`
}

func (w *workspaces) listWorkspaces(ctx context.Context, who caller, in *listWorkspacesInput) (*body[WorkspacePage], error) {
	page := WorkspacePage{Workspaces: []Workspace{}}
	err := w.inTurn(ctx, who, func() error {
		names := slices.DeleteFunc(who.workspaceNames(), func(name string) bool { return name <= in.After })
		names, page.Next = paged(names, in.Limit, func(name string) string { return name })
		for _, name := range names {
			if dir, err := who.workspaceDir(name); err == nil {
				size, _ := archive.Size(dir) // Of one that is changing, what was counted will do.
				page.Workspaces = append(page.Workspaces, Workspace{Name: name, DiskBytes: size})
			}
		}
		return nil
	})
	return &body[WorkspacePage]{page}, err
}

// fileProblem names a file as its caller does, and says nothing of where it lies on the host.
func fileProblem(path string, err error) error {
	if err == nil {
		return nil
	}
	for errors.Unwrap(err) != nil {
		err = errors.Unwrap(err)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return &problem{status: http.StatusNotFound, code: "not_found", message: fmt.Sprintf("the workspace has no %q", path)}
	}
	return &problem{status: http.StatusConflict, code: "file_unusable", message: fmt.Sprintf("cannot use %q: %v", path, err)}
}
