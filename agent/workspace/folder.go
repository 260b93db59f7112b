package workspace

import (
	"path/filepath"
	"slices"

	"github.com/holdfast-gateway/holdfast/agent"
	"github.com/holdfast-gateway/holdfast/internal/paths"
)

// folder is the top level of a workspace.
type folder struct {
	*watch
	tree    tree
	persona []document // for everyone
	private []document // for the workspace's own user

	// These are as the folder spells them, and empty if it has no such entry.
	memory, skills, agents string
}

type folderKey struct {
	tree tree
	home bool
}

func (l *Library) homeOf(scope agent.Scope) *folder {
	return l.folder(folderKey{l.treeAt(scope.Home, scope.Agent), true})
}

// ownOf returns the sender's own workspace, or nil if it must stay out of this chat or does not exist.
func (l *Library) ownOf(scope agent.Scope, home *folder) *folder {
	switch who := audienceOf(scope); {
	case who == forOwner:
		return home
	case who != forMember, stampOf(scope.Workspace).missing(): // Most members have none, and get no entry in the cache.
		return nil
	}
	return l.folder(folderKey{tree{base: scope.Workspace, confined: true}, false})
}

func (l *Library) folder(key folderKey) *folder {
	return l.folders.get(l.holder, key, (*folder).fresh, func() *folder { return readFolder(l.newWatch(), key) })
}

func readFolder(w *watch, key folderKey) *folder {
	f := &folder{watch: w, tree: key.tree}
	if w.add(f.tree.base).missing() {
		return f
	}

	// In the order of the prompt: what changes most comes last.
	persona, private := []string{"AGENTS.md", "TOOLS.md", "SOUL.md", "IDENTITY.md"}, []string{"BOOTSTRAP.md", "USER.md", "MEMORY.md"}
	if !key.home {
		persona, private = nil, private[1:]
	}

	names, problem := f.tree.names(w, f.tree.base)
	if problem != nil { // Its files may still open by their usual names.
		names = slices.DeleteFunc(slices.Concat(persona, private, []string{"memory", "skills", ".agents"}), func(name string) bool {
			return w.add(filepath.Join(f.tree.base, name)).missing()
		})
		slices.Sort(names)
	}
	f.persona, f.private = f.read(names, persona), f.read(names, private)
	f.memory, f.skills, f.agents = paths.Spelling(names, "memory"), paths.Spelling(names, "skills"), paths.Spelling(names, ".agents")
	return f
}

func (f *folder) read(names, wanted []string) []document {
	var documents []document
	for _, name := range wanted {
		if found := paths.Spelling(names, name); found != "" {
			// The model gets the real name, or it would write its next note to a second file.
			documents = append(documents, readDocument(f.tree, f.watch, found, filepath.Join(f.tree.base, found)))
		} else if found := paths.Spelling(names, name+".txt"); found != "" {
			problem := &Problem{"its name ends in .txt", "rename it to " + name}
			documents = append(documents, document{name: found, path: filepath.Join(f.tree.base, found), problem: problem})
		}
	}
	return slices.DeleteFunc(documents, document.blank)
}

func (f *folder) bytes() int {
	total := f.watch.bytes()
	for _, d := range slices.Concat(f.persona, f.private) {
		total += d.bytes()
	}
	return total
}
