package service

import (
	"encoding/xml"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// awkward has all that a unit or a plist gives a meaning to.
const awkward = `网关 100%h --a & <b> ${HOME};`

// standIn puts scripts in place of all that is on the PATH.
func standIn(t *testing.T, scripts map[string]string) {
	dir := t.TempDir()
	for name, script := range scripts {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte("#!/bin/sh\n"+script), 0o700))
	}
	t.Setenv("PATH", dir)
}

func sample(t *testing.T, system bool) (Host, Spec) {
	root := t.TempDir()
	home := filepath.Join(root, awkward)
	require.NoError(t, os.Mkdir(home, 0o700))
	spec := Spec{
		Name: "holdfast", System: system, User: "ann", Home: home, StateDir: home, Drain: 10 * time.Minute,
		Program: filepath.Join(home, "holdfast"), Config: filepath.Join(home, `it's "a\b".yaml`), Env: []string{"PATH=" + home},
	}
	require.NoError(t, os.WriteFile(spec.Program, nil, 0o700))
	return Host{Home: home, UID: 501, root: root}, spec
}

func install(t *testing.T, host Host, spec Spec) *Service {
	s, err := host.Plan(spec)
	require.NoError(t, err)
	require.NoError(t, s.Install(t.Context()))
	return s
}

func TestSystemdReadsAUnitAsItWasMeant(t *testing.T) {
	analyze, err := exec.LookPath("systemd-analyze")
	if err != nil && os.Getenv("CI") != "true" {
		t.Skip("install systemd-analyze to run this test")
	}
	require.NoError(t, err)
	standIn(t, map[string]string{"systemctl": ""})

	for scope, system := range map[string]bool{"user": false, "system": true} {
		host, spec := sample(t, system)
		unit := install(t, host, spec).File
		verify := func(level string) string {
			cmd := exec.Command(analyze, "verify", "--"+scope, "--man=no", unit)
			cmd.Env = []string{"SYSTEMD_LOG_LEVEL=" + level, "XDG_RUNTIME_DIR=" + t.TempDir(), "HOME=" + t.TempDir(), "LANG=C.UTF-8"}
			output, err := cmd.CombinedOutput()
			require.NoError(t, err, "%s", output)
			return string(output)
		}
		require.NotContains(t, verify("info"), "holdfast", "it has a complaint")

		loaded := verify("debug")
		for _, setting := range []string{
			"Type: notify\n", "KillMode: mixed\n", "TimeoutStopSec: 10min 30s\n", "WatchdogSec: 2min\n",
			"Environment: HOLDFAST_UNIT=" + scope + "/holdfast.service\n", "Environment: PATH=" + spec.Home + "\n",
			`网关 100%h --a & <b> \$\${HOME};/it's \"a\\b\".yaml"` + "\n",
		} {
			require.True(t, strings.Contains(loaded, setting), "the %s unit lacks %q", scope, setting)
		}
		require.Equal(t, system, strings.Contains(loaded, "User: ann\n"))
	}
}

func TestAPlistIsXMLThatHoldsItsPathsWhole(t *testing.T) {
	standIn(t, map[string]string{"launchctl": ""})
	host, spec := sample(t, true)
	text, err := os.ReadFile(install(t, host, spec).File)
	require.NoError(t, err)

	var plist struct {
		Arguments []string `xml:"dict>array>string"`
		Strings   []string `xml:"dict>string"`
		Env       []string `xml:"dict>dict>string"`
	}
	require.NoError(t, xml.Unmarshal(text, &plist))
	require.Equal(t, []string{spec.Program, "serve", "--config", spec.Config}, plist.Arguments)
	require.Equal(t, []string{spec.Home, spec.Home}, plist.Env)
	require.Contains(t, plist.Strings, "ann")
}

func TestAServiceIsFoundByItsConfigAndReplacesNoOther(t *testing.T) {
	for _, program := range []string{"systemctl", "launchctl"} {
		standIn(t, map[string]string{program: ""})
		host, spec := sample(t, true)
		install(t, host, spec)

		found, err := host.Find(spec.Config)
		require.NoError(t, err)
		found.Drain = spec.Drain
		require.Equal(t, spec, found.Spec)

		asUser := spec
		asUser.System = false
		_, err = host.Plan(asUser)
		require.ErrorContains(t, err, "runs this config already")

		other := spec
		other.Config = "/other.yaml"
		_, err = host.Find(other.Config)
		require.ErrorIs(t, err, ErrNotInstalled)
		require.ErrorContains(t, err, spec.Config)
		_, err = host.Plan(other)
		require.ErrorContains(t, err, "--name")

		other.Name = "holdfast-other"
		require.NotEqual(t, found.File, install(t, host, other).File)
	}
}

func TestWhatAManagerCannotTakeIsRefusedAndLeavesNoFile(t *testing.T) {
	standIn(t, map[string]string{"systemctl": "echo 'Failed to connect to bus' >&2; exit 1"})
	for cause, spoil := range map[string]func(*Spec){
		"control character":  func(s *Spec) { s.Config += "\nUser=root" },
		"not UTF-8":          func(s *Spec) { s.Env = []string{"PATH=/\xd6\xd0"} },
		"a quote":            func(s *Spec) { s.Program += "'" },
		"a service's name":   func(s *Spec) { s.Name = "holdfast-../x" },
		"no systemd session": func(*Spec) {},
	} {
		host, spec := sample(t, false)
		spoil(&spec)
		s, err := host.Plan(spec)
		if err == nil {
			err = s.Install(t.Context())
		}
		require.ErrorContains(t, err, cause)
		require.NoFileExists(t, systemd{Host: host}.file("holdfast"))
	}

	standIn(t, nil)
	_, err := Host{}.Plan(Spec{})
	require.ErrorIs(t, err, ErrNoManager)
}

func TestACheckNamesEachHarmfulSettingAndARepairRewritesTheUnit(t *testing.T) {
	standIn(t, map[string]string{"loginctl": "echo Linger=no", "systemctl": `printf '%s\n' KillMode=control-group 'TimeoutStopUSec=1min 30s' \
		Restart=no RestartPreventExitStatus=78 UnitFileState=disabled NeedDaemonReload=yes DropInPaths=/etc/override.conf`})
	host, spec := sample(t, false)
	s := install(t, host, spec)
	require.NoError(t, os.Remove(spec.Program))

	findings, err := s.Check(t.Context(), 5*time.Minute)
	require.NoError(t, err)
	want := []string{"KillMode is control-group", "drain 1m15s of its 5m0s", "Restart is no", "lacks 79", "disabled", "has changed", "logged in", "cannot be run"}
	require.Len(t, findings, len(want))
	for i, finding := range findings {
		require.Contains(t, finding.Problem, want[i])
	}
	require.Contains(t, findings[0].Cure, "/etc/override.conf")

	found, err := host.Find(spec.Config)
	require.NoError(t, err)
	require.NoError(t, found.Repair(t.Context(), time.Hour))
	text, err := os.ReadFile(s.File)
	require.NoError(t, err)
	require.Contains(t, string(text), "\nTimeoutStopSec=3630\n")
}
