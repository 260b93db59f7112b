package importer

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"

	"github.com/holdfast-gateway/holdfast/agent/workspace"
	"github.com/holdfast-gateway/holdfast/config"
	"github.com/holdfast-gateway/holdfast/internal/sandbox"
)

type skillEntry struct {
	Enabled *bool    `yaml:"enabled,omitempty"`
	Secrets []string `yaml:"secrets,omitempty"`
}

func (t *translation) skills() {
	t.skillFolders()
	entries := t.root.At("skills", "entries")
	for _, name := range entries.Keys() {
		setting := entries.At(name)
		skill := skillEntry{Secrets: t.pairs(setting.At("env"))}
		if enabled := setting.At("enabled"); enabled != nil {
			skill.Enabled = new(!enabled.Off())
		}
		if key := setting.At("apiKey"); key != nil {
			key.Settle()
			t.notes.add(key.Path, "the skill itself says which variable gets it, and a skill grants nothing here; add NAME=value to skills.%s.secrets", idOf(name))
		}
		if skill.Enabled != nil || len(skill.Secrets) > 0 {
			t.file.Skills[idOf(name)] = skill
		}
	}
	t.withholdSkills()
}

// skillFolders leaves out one that holds more than skills, since members can read all of it.
func (t *translation) skillFolders() {
	private := []string{t.source.Dir, t.source.File}
	for _, a := range t.file.Agents {
		private = append(private, a.workspace)
	}
	for _, setting := range t.root.At("skills", "load", "extraDirs").Items() {
		dir := t.source.Path(setting.Text())
		if slices.ContainsFunc(private, func(path string) bool { return within(dir, path) }) {
			t.notes.add(setting.Path, "it holds OpenClaw's state or a workspace, which members could then read; add a folder of only skills to agents.<id>.skill_dirs")
			continue
		}
		for _, a := range t.file.Agents {
			a.SkillDirs = append(a.SkillDirs, dir)
		}
	}
}

// withholdSkills stands in for each agent's list of skills. Here a skill is on or off for all, so
// it is off if no agent had it, or if an agent that members talk to did not.
func (t *translation) withholdSkills() {
	had, lacked, withheld := map[string]bool{}, map[string]bool{}, map[string]bool{}
	for _, id := range t.agentIDs() {
		list := cmp.Or(t.file.Agents[id].setting.At("skills"), t.root.At("agents", "defaults", "skills"))
		allowed := list.Texts()
		for _, name := range t.skillsOf(id) {
			if list == nil || slices.Contains(allowed, name) {
				had[name] = true
			} else {
				lacked[name], withheld[name] = true, withheld[name] || t.servesMembers(id)
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(lacked)) {
		if had[name] && !withheld[name] {
			t.notes.add("the skill "+name, "some agents did not have it, and now do; no member talks to those")
			continue
		}
		skill := t.file.Skills[idOf(name)]
		skill.Enabled = new(false)
		t.file.Skills[idOf(name)] = skill
		t.notes.add("the skill "+name, "an agent's list of skills left it out, so it is off for all; see skills.<id>.enabled")
	}
}

// skillsOf returns the names of those that an agent will find, once its folders are copied.
func (t *translation) skillsOf(id string) (names []string) {
	a := t.file.Agents[id]
	cfg := config.Config{StateDir: t.source.Dir, Agents: map[string]config.Agent{
		id: {Workspace: a.workspace, Access: config.AccessReadOnly, SkillDirs: append(slices.Clone(a.SkillDirs), t.workshopOf(id))},
	}}
	for _, skill := range workspace.New(cfg, func() sandbox.Support { return sandbox.Support{} }).Skills(id) {
		names = append(names, skill.Name)
	}
	return names
}

// workshopOf returns the folder of the skills that an agent wrote for itself.
func (t *translation) workshopOf(id string) string {
	return filepath.Join(t.source.AgentDir(id, t.file.Agents[id].setting), "workshop-skills")
}
