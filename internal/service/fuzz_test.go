package service

import (
	"encoding/xml"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// Whatever a service is installed with is refused, or is read back from its file, in which it adds no setting.
func FuzzFileOfAService(f *testing.F) {
	f.Add("/home/张 三/%h", `/it's "a\b"--$x.yaml`, "PATH=<a>&---")
	f.Add("/installed-from:x", "/c\nUser=root", "A=%2F")
	host := Host{Home: f.TempDir()}
	f.Fuzz(func(t *testing.T, home, configFile, env string) {
		spec := Spec{Name: "holdfast", User: "ann", Home: home, StateDir: home, Program: home + "/holdfast", Config: configFile, Env: []string{env}}
		if spec.check() != nil {
			return
		}

		for _, m := range []manager{systemd{Host: host}, launchd{Host: host}} {
			text, err := m.render(spec)
			if err != nil {
				continue
			}
			plain, err := m.render(Spec{Env: []string{"A=b"}})
			require.NoError(t, err)
			require.Equal(t, strings.Count(plain, "\n"), strings.Count(text, "\n"))
			if m.name() == "launchd" {
				require.NoError(t, xml.Unmarshal([]byte(text), new(struct{})))
			}

			path := m.file(spec.Name)
			require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
			require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
			require.Equal(t, spec, read(m, path, false).Spec)
		}
	})
}

// A time span is refused or is not negative, and one of whole minutes and seconds is exact.
func FuzzTimespan(f *testing.F) {
	f.Add("1month 2.5s", uint16(5), uint8(30))
	f.Add("300y", uint16(0), uint8(0))
	f.Fuzz(func(t *testing.T, text string, minutes uint16, seconds uint8) {
		span, _ := parseTimespan(text)
		require.GreaterOrEqual(t, span, time.Duration(0))

		span, err := parseTimespan(fmt.Sprintf("%dmin %ds", minutes, seconds))
		require.NoError(t, err)
		require.Equal(t, time.Duration(minutes)*time.Minute+time.Duration(seconds)*time.Second, span)
	})
}
