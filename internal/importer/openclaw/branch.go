package openclaw

import (
	"slices"

	"github.com/go-json-experiment/json"
)

// activeBranch returns the events that lead to the present one. A transcript is a tree: a rewind
// leaves a branch behind, and a leaf event moves the place at which the next is added.
func activeBranch(events []*Event) (branch []*Event, left int) {
	const root = -1
	index, parents := make(map[string]int, len(events)), make([]int, len(events))
	leaf, reset, appendAt := root, root, ""

	for i, e := range events {
		var named string
		_ = json.Unmarshal(e.Parent, &named) // Without one, it follows the leaf.
		parent, known := index[named]
		switch {
		case e.Type == "session":
			continue
		case e.Type == "leaf":
			if target, known := index[e.Target]; known && target >= reset {
				leaf = target
			} else if e.Target == "" && reset == root {
				leaf = root
			}
			index[e.ID], appendAt = leaf, e.AppendParent
			continue
		case string(e.Parent) == "null" && reset == root:
			parent = root
		case !known, parent < reset, named == appendAt:
			parent = leaf
		}
		index[e.ID], parents[i], appendAt = i, parent, e.ID
		if e.AppendMode != "side" {
			leaf = i
		}
		if e.Type == "reset" {
			reset = i
		}
	}

	for i := leaf; i != root; i = parents[i] {
		branch = append(branch, events[i])
	}
	slices.Reverse(branch)
	return branch, countMessages(events) - countMessages(branch)
}

func countMessages(events []*Event) (count int) {
	for _, e := range events {
		if e.Type == "message" {
			count++
		}
	}
	return count
}
