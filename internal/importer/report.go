package importer

import "fmt"

// Report is what an import did, or would do. It holds no secret.
type Report struct {
	DryRun bool `json:"dry_run"`
	// Config is the file that holds OpenClaw's settings. If Proposed, it is not the one in effect.
	Config   string `json:"config"`
	Proposed bool   `json:"proposed"`
	// Variables are those that a gateway on that file needs in its environment.
	Variables []string `json:"variables"`

	Files    Tally `json:"files"`
	Paired   Tally `json:"paired"`
	Jobs     Tally `json:"jobs"`
	Sessions Tally `json:"sessions"`
	// Entries counts those that were added to transcripts.
	Entries int `json:"entries"`

	// Left is all that was not carried, or not as it was.
	Left notes `json:"left"`
}

// Tally counts things of one sort.
type Tally struct {
	New int `json:"new"`
	// Earlier were there already, or were imported before and have been removed.
	Earlier int `json:"earlier"`
}

// Note is about one thing that was not carried as it was.
type Note struct {
	What string `json:"what"`
	Why  string `json:"why"`
}

type notes []Note

func (n *notes) add(what, why string, args ...any) {
	*n = append(*n, Note{What: what, Why: fmt.Sprintf(why, args...)})
}

// count adds a note on a number of things, if there are any.
func (n *notes) count(count int, what, why string) {
	if count > 0 {
		n.add(fmt.Sprintf("%s (%d)", what, count), "%s", why)
	}
}
