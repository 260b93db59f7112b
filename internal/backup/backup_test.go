package backup

import (
	"compress/gzip"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"filippo.io/age"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/holdfast-gateway/holdfast/actors/restore"
	"github.com/holdfast-gateway/holdfast/config"
	"github.com/holdfast-gateway/holdfast/internal/archive"
	"github.com/holdfast-gateway/holdfast/internal/keyring"
	"github.com/holdfast-gateway/holdfast/internal/race"
	"github.com/holdfast-gateway/holdfast/internal/service"
	"github.com/holdfast-gateway/holdfast/persistence"
	"github.com/holdfast-gateway/holdfast/persistence/badger"
)

func TestARestoredStateHasAllThatTheOriginalHadAndSharesNothingWithIt(t *testing.T) {
	t.Parallel()
	s := newSite(t, "agents:\n  main:\n  coder: &coder {workspace: code, skill_dirs: [skills, state/技能]}\n  twin: *coder\nupdate: {from: next/holdfast}\n")
	s.stock()
	s.write("holdfast.yaml.env", "SOME_KEY='kept'\nHOLDFAST_STATE_DIR="+s.path("state")+"\n")
	s.write("code/main.go", "package main")
	s.write("state/workspaces/default/main/备忘.md", "remember")
	s.write("disk2/acme/workspaces/main/theirs", "theirs")
	s.write("disk2/acme/search/index", "rebuilt")
	s.write("state/search/index", "rebuilt")
	s.write("state/hook.sh", "true")
	require.NoError(t, os.Symlink(s.path("disk2"), s.path("state/tenants")))
	require.NoError(t, os.Symlink("../holdfast.yaml", s.path("code/link")))
	require.NoError(t, unix.Mkfifo(s.path("code/pipe"), 0o600))
	sealed, err := s.keys.Seal("label", []byte("settings"))
	require.NoError(t, err)

	copied, summary := s.restored(Keys{}, Request{})
	require.Equal(t, []int{3, 3, 3, 4, 0}, []int{summary.Tenants, summary.Sessions, summary.Blobs, summary.Files, summary.Gaps.Count})
	require.Equal(t, s.dump(), copied.dump())
	_, paused, err := restore.Read(t.Context(), copied.Store)
	require.NoError(t, err)
	require.True(t, paused)
	plain, err := copied.keys.Unseal("label", sealed)
	require.NoError(t, err)
	require.Equal(t, "settings", string(plain))

	require.Equal(t, copied.home, copied.Config.StateDir)
	for _, id := range []string{"coder", "twin"} {
		require.Equal(t, copied.path("workspace-coder"), copied.Config.Agents[id].Workspace)
		require.Equal(t, []string{s.path("skills"), copied.path("技能")}, copied.Config.Agents[id].SkillDirs)
	}
	require.Equal(t, s.path("next/holdfast"), copied.Config.Update.From)
	require.Equal(t, []string{"link", "main.go"}, copied.names("workspace-coder"))
	require.Equal(t, "remember", copied.read("workspaces/default/main/备忘.md"))
	require.Equal(t, []string{"workspaces"}, copied.names("tenants/acme"))
	require.Equal(t, "true", copied.read("hook.sh"))
	require.NoDirExists(t, copied.path("search"))
	require.Equal(t, "SOME_KEY='kept'\n", copied.read("holdfast.yaml.env"))
	require.Equal(t, s.read("holdfast.yaml"), copied.read("holdfast.yaml.original"))
	require.Contains(t, copied.read("holdfast.yaml"), "# by the config")

	again, _ := copied.restored(Keys{}, Request{})
	require.Equal(t, s.dump(), again.dump(), "a restored state can be backed up in its turn")
}

func TestWorkspacesCanBeLeftOutAndOneAroundTheStateHoldsNoCopyOfIt(t *testing.T) {
	t.Parallel()
	s := newSite(t, "agents:\n  main: {workspace: ., access: full}\n")
	s.write("notes", "mine")
	s.write("state/members/default/main/ann/notes", "hers")
	summary, err := s.save("state", Keys{}, Request{SkipWorkspaces: true})
	require.NoError(t, err)
	require.Zero(t, summary.Files)
	require.Regexp(t, `/state/holdfast-backup-\d{8}-\d{6}\.tar\.gz$`, summary.File)

	_, err = s.save(".", Keys{}, Request{})
	require.NoError(t, err)
	copied, _ := s.restored(Keys{}, Request{})
	require.Equal(t, []string{"holdfast.yaml", "notes"}, copied.names("workspace-main"))
	require.NoFileExists(t, copied.path(filepath.Base(summary.File)))
}

func TestAnEncryptedStoreStaysEncryptedAllTheWay(t *testing.T) {
	t.Setenv("STORE_KEY", "the gateway's passphrase")
	s := newSite(t, "encryption: {store: true, key: '${STORE_KEY}'}\n")
	s.stock()
	_, err := s.save("backup", Keys{}, Request{})
	require.ErrorIs(t, err, ErrPlaintext)

	identity, err := age.GenerateX25519Identity()
	require.NoError(t, err)
	keys := Keys{Recipients: []string{identity.Recipient().String()}, Identities: "# mine\r\n" + identity.String() + "\r\n"}
	copied, summary := s.restored(keys, Request{Plaintext: true})
	require.True(t, summary.Encrypted && summary.EncryptedStore)
	require.Equal(t, s.dump(), copied.dump())
	require.True(t, copied.Store.(*badger.Store).Encrypted())

	stranger, err := age.GenerateX25519Identity()
	require.NoError(t, err)
	for _, wrong := range []Keys{{}, {Identities: stranger.String()}, {Passphrase: "not the way in"}} {
		_, err = Verify(t.Context(), summary.File, wrong, nil)
		require.ErrorIs(t, err, ErrLocked)
	}

	t.Setenv("STORE_KEY", "another passphrase")
	before := s.names(".")
	_, err = Target{}.Restore(t.Context(), summary.File, s.path("third"), keys, nil)
	require.ErrorIs(t, err, keyring.ErrWrongKey)
	require.Equal(t, before, s.names("."))
}

func TestAPassphraseLocksABackup(t *testing.T) {
	t.Parallel()
	race.SkipBulk(t)
	s := newSite(t, "")
	for _, keys := range []Keys{{Passphrase: "short"}, {Recipients: []string{"AGE-SECRET-KEY-1OOPS"}}} {
		_, err := s.save("backup", keys, Request{})
		require.Error(t, err)
		require.NotContains(t, err.Error(), "OOPS")
	}

	keys := Keys{Passphrase: "十二个汉字的口令十二个汉字"}
	_, err := s.save("backup", keys, Request{})
	require.NoError(t, err)
	require.True(t, strings.HasPrefix(s.read("backup"), ageMark))
	summary, err := Verify(t.Context(), s.path("backup"), keys, nil)
	require.NoError(t, err)
	require.True(t, summary.Encrypted)
}

func TestACutOrAlteredBackupIsRefusedBeforeAnythingIsMade(t *testing.T) {
	t.Parallel()
	race.SkipBulk(t)
	identity, err := age.GenerateX25519Identity()
	require.NoError(t, err)
	for name, keys := range map[string]Keys{"plain": {}, "encrypted": {Recipients: []string{identity.Recipient().String()}, Identities: identity.String()}} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t, "")
			s.stock()
			s.write("state/workspaces/default/main/noise", rand.Text())
			_, err := s.save("backup", keys, Request{})
			require.NoError(t, err)
			whole := s.read("backup")

			damaged := []string{"", "not a backup", whole + "more", whole[:len(whole)-1]}
			for at := 24; at < len(whole); at += len(whole) / 40 { // gzip's first bytes say nothing of the content
				damaged = append(damaged, whole[:at], whole[:at]+string([]byte{^whole[at]})+whole[at+1:])
			}
			for i, content := range damaged {
				if same := unzipped(content); same != "" && same == unzipped(whole) {
					continue // A run of one byte has many spellings.
				}
				s.write("damaged", content)
				_, err := Target{}.Restore(t.Context(), s.path("damaged"), s.path("new"), keys, func(step string, _, _ int64) { require.Equal(t, "Checking", step) })
				require.True(t, errors.Is(err, archive.ErrInvalid) || errors.Is(err, ErrLocked), "%d: %v", i, err)
				require.Equal(t, []string{"backup", "damaged", "holdfast.yaml", "state"}, s.names("."))
			}
		})
	}
}

// unzipped returns "" unless all of it is sound gzip.
func unzipped(zipped string) string {
	stream, err := gzip.NewReader(strings.NewReader(zipped))
	if err != nil {
		return ""
	}
	content, err := io.ReadAll(stream)
	if err != nil {
		return ""
	}
	return string(content)
}

func TestABackupAndATenantsExportAreNotTakenForEachOther(t *testing.T) {
	t.Parallel()
	s := newSite(t, "")
	_, err := s.save("backup", Keys{}, Request{})
	require.NoError(t, err)
	_, _, err = archive.Open(strings.NewReader(s.read("backup")))
	require.ErrorIs(t, err, archive.ErrInvalid)
	require.ErrorContains(t, err, "holdfast backup restore")

	var export strings.Builder
	require.NoError(t, archive.Write(t.Context(), &export, s.Store, "acme", s.path("absent"), []byte("{}")))
	s.write("export", export.String())
	_, err = Verify(t.Context(), s.path("export"), Keys{}, nil)
	require.ErrorIs(t, err, archive.ErrInvalid)
	require.ErrorContains(t, err, "holdfast tenants import")
}

func TestNothingIsEverReplaced(t *testing.T) {
	t.Parallel()
	s := newSite(t, "")
	s.write("taken", "mine")
	_, err := s.save("taken", Keys{}, Request{})
	require.ErrorContains(t, err, "already exists")
	_, err = s.save("backup", Keys{}, Request{})
	require.NoError(t, err)

	for _, dir := range []string{"state", "taken", "."} {
		_, err = Target{}.Restore(t.Context(), s.path("backup"), s.path(dir), Keys{}, nil)
		require.ErrorIs(t, err, ErrOccupied)
	}
	s.stock()
	_, err = s.save("second", Keys{}, Request{})
	require.NoError(t, err)
	_, err = Target{}.Restore(t.Context(), s.path("second"), s.path("late"), Keys{}, func(string, int64, int64) { s.write("late/comer", "mine") })
	require.Error(t, err)
	require.Equal(t, []string{"comer"}, s.names("late"))

	require.NoError(t, os.Mkdir(s.path("empty"), 0o700))
	_, err = Target{}.Restore(t.Context(), s.path("backup"), s.path("empty"), Keys{}, nil)
	require.NoError(t, err)
	require.Equal(t, "mine", s.read("taken"))
}

func TestABackupIsFromOneInstantWhileFilesAndTenantsChange(t *testing.T) {
	t.Parallel()
	s := newSite(t, "")
	count := func(n int) {
		for _, tenant := range []persistence.Tenant{"a", "z"} {
			s.commit(tenant, persistence.Commit{Snapshot: fmt.Append(nil, n)})
		}
	}
	count(0)
	for _, name := range []string{"a-noise", "b-shrinks", "c-goes"} {
		s.write("state/workspaces/"+name, string(noise(1<<20)))
	}
	require.NoError(t, os.Truncate(s.path("state/workspaces/c-goes"), 1))
	s.write("state/workspaces/sparse", "")
	require.NoError(t, os.Truncate(s.path("state/workspaces/sparse"), 5<<30))

	var once sync.Once
	summary, err := Save(t.Context(), s.path("backup"), Keys{}, func(_ string, done, _ int64) {
		if done > 1<<20 { // The reader holds the writer up, in the second file.
			once.Do(func() {
				require.Len(t, service.InCustody(s.Config.StateDir), 1)
				count(1)
				require.NoError(t, errors.Join(os.Truncate(s.path("state/workspaces/b-shrinks"), 0), os.Remove(s.path("state/workspaces/c-goes"))))
			})
		}
	}, func(ctx context.Context, to io.Writer) error { return s.Write(ctx, to, Request{}) })
	require.NoError(t, err)
	require.Regexp(t, `^workspaces/b-shrinks: it shrank.*\nworkspaces/sparse: `, strings.Join(summary.Gaps.First, "\n"))
	require.Empty(t, service.InCustody(s.Config.StateDir))

	result, err := Target{}.Restore(t.Context(), summary.File, s.path("new"), Keys{}, nil)
	require.NoError(t, err)
	s.open(result.Config)
	for _, line := range s.dump() {
		require.True(t, strings.HasSuffix(line, " 0 1"), line)
	}
	require.Len(t, s.dump(), 2)
}

func noise(size int) []byte {
	data := make([]byte, size)
	rand.Read(data)
	return data
}

func TestAStoppedStateIsOpenedAsItIsFound(t *testing.T) {
	t.Parallel()
	s := newSite(t, "")
	_, _, err := OpenStopped(t.Context(), config.Config{StateDir: s.path("absent")}, nil)
	require.ErrorIs(t, err, badger.ErrNoStore)
	require.NoDirExists(t, s.path("absent"))

	_, err = s.keys.Seal("label", nil)
	require.NoError(t, err)
	unlocked := s.read("state/keyring")
	require.NoError(t, s.Store.Close())
	s.Config.Encryption = config.Encryption{Store: true, Key: "another gateway's passphrase"}
	store, _, err := OpenStopped(t.Context(), s.Config, nil)
	require.NoError(t, err)
	require.False(t, store.(*badger.Store).Encrypted())
	require.Equal(t, unlocked, s.read("state/keyring"))
	require.NoError(t, store.Close())
}
