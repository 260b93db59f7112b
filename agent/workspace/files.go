package workspace

import (
	"cmp"
	"fmt"
	"slices"
)

// File is a persona or memory file that is not blank.
type File struct {
	Name    string   `json:"name"`
	Path    string   `json:"path"`
	Problem *Problem `json:"problem,omitempty"` // why it is not loaded in full
}

// Files returns those in an agent's own workspace, in the order of the prompt.
func (l *Library) Files(agentID string) []File {
	home := l.homeOf(l.ownerScope(agentID))

	files := []File{}
	for _, d := range slices.Concat(home.persona, home.private) {
		file := File{Name: d.name, Path: d.path, Problem: d.problem}
		if d.text.cut {
			file.Problem = cmp.Or(d.problem, &Problem{
				fmt.Sprintf("it is cut to %d characters", documentCharactersMax), "move the details to a skill, or to a note under memory/",
			})
		}
		files = append(files, file)
	}
	return files
}
