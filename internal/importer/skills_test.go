package importer

import (
	"os"
	"testing"

	"github.com/stretchr/testify/require"
)

func (m *move) addSkill(folder string) {
	m.write(m.theirs(folder+"/SKILL.md"), "---\ndescription: Does it.\n---\n")
}

func TestASkillThatWasKeptFromMembersOrFromAllIsOff(t *testing.T) {
	m := newMove(t, `{
		agents: {defaults: {skills: ["tea", "bank"]}, entries: {main: {default: true, skills: ["tea", "bank", "mail"]}, family: {skills: ["tea", "mail"]}, desk: {}}},
		bindings: [{agentId: "family", match: {channel: "telegram"}}],
		channels: {telegram: {botToken: "1:a", allowFrom: [7]}},
	}`)
	for _, folder := range []string{"skills/tea", "skills/bank", "skills/mail", "workspace/skills/unused"} {
		m.addSkill(folder)
	}

	cfg, report := m.settings()
	require.Len(t, cfg.Skills, 2)
	require.False(t, *cfg.Skills["bank"].Enabled)
	require.False(t, *cfg.Skills["unused"].Enabled)
	require.Contains(t, report.leftText(), "the skill mail: some agents did not have it")
}

func TestAFolderOfSkillsThatHoldsMoreIsNotOpenedToMembers(t *testing.T) {
	m := newMove(t, `{skills: {load: {extraDirs: ["~/.openclaw", "~/.openclaw/workspace", "~/.openclaw/more"]}}}`)

	cfg, report := m.settings()
	require.Equal(t, []string{m.theirs("more")}, cfg.Agents["main"].SkillDirs)
	require.Contains(t, report.leftText(), "skills.load.extraDirs[0]: it holds OpenClaw's state")
}

func TestTheSkillsThatAnAgentWroteGoToItsWorkspaceAndNowhereElse(t *testing.T) {
	m := newMove(t, "{}")
	m.addSkill("agents/main/agent/workshop-skills/learnt")
	outside := t.TempDir()
	m.write(m.workspace("own"), "")
	require.NoError(t, os.Symlink(outside, m.workspace(".agents")))

	_, err := Run(t.Context(), m.options)
	require.ErrorContains(t, err, "workshop-skills to ")
	require.Len(t, m.tree(outside, false), 1)

	require.NoError(t, os.Remove(m.workspace(".agents")))
	m.run()
	require.FileExists(t, m.workspace(".agents/skills/learnt/SKILL.md"))
}
