package importer

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"

	"github.com/holdfast-gateway/holdfast/config"
	"github.com/holdfast-gateway/holdfast/internal/importer/openclaw"
)

type agentEntry struct {
	Model     string        `yaml:"model"`
	Fallbacks []string      `yaml:"fallbacks,omitempty,flow"`
	Access    config.Access `yaml:"access"`
	Ask       []string      `yaml:"ask,omitempty,flow"`
	Queue     string        `yaml:"queue,omitempty"`
	SkillDirs []string      `yaml:"skill_dirs,omitempty"`

	setting   *openclaw.Setting
	workspace string // OpenClaw's
	policy    policy
}

func (t *translation) agentIDs() []string { return slices.Sorted(maps.Keys(t.file.Agents)) }

func (t *translation) agents() {
	entries := t.source.AgentEntries()
	for id, entry := range entries {
		t.file.Agents[id] = &agentEntry{setting: entry}
	}
	for _, id := range t.agentIDs() {
		if entries[id].At("default").Text() == "true" || len(entries) == 1 {
			t.defaultAgent = cmp.Or(t.defaultAgent, id)
		}
	}

	for _, id := range t.agentIDs() {
		a := t.file.Agents[id]
		a.workspace = t.workspaceOf(id, a.setting)
		switch mode := t.root.At("messages", "queue", "mode").Text(); config.Queue(mode) {
		case config.QueueFollowup, config.QueueCollect, config.QueueInterrupt:
			a.Queue = mode
		case "", config.QueueSteer:
		default:
			t.notes.add("the queue of agent "+id, "there is no mode %s, so it is steer; see agents.<id>.queue", mode)
		}
		t.confine(id, a)
	}
}

func (t *translation) workspaceOf(id string, entry *openclaw.Setting) string {
	own, shared := entry.At("workspace").Text(), t.root.At("agents", "defaults", "workspace").Text()
	first := id == cmp.Or(t.defaultAgent, "main")
	switch {
	case own != "":
		return t.source.Path(own)
	case first:
		return t.source.Path(cmp.Or(shared, t.source.Getenv("OPENCLAW_WORKSPACE_DIR"), filepath.Join(t.source.Dir, "workspace")))
	case shared != "":
		return filepath.Join(t.source.Path(shared), id)
	}
	return filepath.Join(t.source.Dir, "workspace-"+id)
}
