package importer

import (
	"os"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestFilesAreCopiedBesideYourOwnAndNeverOverThem(t *testing.T) {
	m := newMove(t, "{}")
	for _, name := range []string{"SOUL.md", "memory/笔记.md", "skills/tea/SKILL.md", "skills/tea/brew.sh", "skills/mail/SKILL.md", "skills/mail/send.sh", ".git/HEAD", ".git/index"} {
		m.write(m.theirs("workspace/"+name), "theirs")
	}
	m.write(m.theirs("skills/shared/SKILL.md"), "theirs")
	require.NoError(t, os.Chmod(m.theirs("workspace/skills/tea/brew.sh"), 0o755))
	own := []string{"SOUL.md", "skills/mail/SKILL.md", ".git/HEAD"}
	for _, name := range own {
		m.write(m.workspace(name), "mine")
	}
	m.write(m.workspace(staging+"/left-by-a-kill"), "half")

	report := m.run()

	require.Equal(t, Tally{New: 4}, report.Files)
	for _, name := range own {
		require.Equal(t, "mine", m.read(m.workspace(name)))
	}
	require.Contains(t, report.leftText(), "workspace/skills/mail: ")
	require.NoFileExists(t, m.workspace("skills/mail/send.sh"))
	require.NoFileExists(t, m.workspace(".git/index"))
	require.NoDirExists(t, m.workspace(staging))
	require.Equal(t, "theirs", m.read(m.workspace("memory/笔记.md")))
	require.Equal(t, "theirs", m.read(m.ours("skills/shared/SKILL.md")))
	require.Contains(t, m.tree(m.workspace(""), false)[m.workspace("skills/tea/brew.sh")], "-rwx------")

	require.NoError(t, os.Remove(m.workspace("memory/笔记.md")))
	require.Equal(t, Tally{Earlier: 4}, m.run().Files)
	require.NoFileExists(t, m.workspace("memory/笔记.md"))
}

func TestLinksAndPipesLeadNowhere(t *testing.T) {
	m := newMove(t, "{}")
	m.write(m.theirs("workspace/AGENTS.md"), "rules")
	m.write(m.theirs("workspace/memory/note.md"), "note")
	require.NoError(t, os.Symlink("AGENTS.md", m.theirs("workspace/RULES.md")))
	require.NoError(t, os.Symlink("../openclaw.json", m.theirs("workspace/keys")))
	require.NoError(t, syscall.Mkfifo(m.theirs("workspace/pipe"), 0o600))
	outside := t.TempDir()
	m.write(m.workspace("own"), "")
	require.NoError(t, os.Symlink(outside, m.workspace("memory")))

	left := m.run().leftText()

	require.Equal(t, "rules", m.read(m.workspace("RULES.md")))
	require.Contains(t, left, "workspace/keys: it is a link that leaves its folder")
	require.Contains(t, left, "workspace/pipe: it is not a plain file")
	require.Contains(t, left, "workspace/memory/note.md: ")
	require.NoFileExists(t, m.workspace("keys"))
	require.Len(t, m.tree(outside, false), 1)
}

func TestAWorkspaceThatHoldsTheKeysIsNotCopied(t *testing.T) {
	m := newMove(t, `{agents: {defaults: {workspace: "~"}}}`)
	require.Contains(t, m.run().leftText(), "it holds a gateway's own state")
	require.NoDirExists(t, m.workspace(""))
}
