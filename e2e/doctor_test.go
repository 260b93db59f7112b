package e2e

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestDoctorFindsAUnitThatWouldKillToolsInADrainAndWritesItAfresh(t *testing.T) {
	g := prepare(t)
	underSystemd(g)
	g.verb("service", "install")
	require.Regexp(t, `ok +service`, g.verb("doctor"))

	file := query[struct{ File string }](g, "service", "status").File
	sound, err := os.ReadFile(file)
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(file, []byte(strings.Replace(string(sound), "KillMode=mixed", "KillMode=control-group", 1)), 0o600))

	require.Regexp(t, `warning +service +.*KillMode is control-group.*\n +Cure: `, g.verb("doctor"))
	require.Regexp(t, `fixed +service`, g.verb("doctor", "--fix"))
	mended, err := os.ReadFile(file)
	require.NoError(t, err)
	require.Equal(t, string(sound), string(mended))
}
