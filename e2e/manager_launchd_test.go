package e2e

import (
	"cmp"
	"encoding/xml"
	"fmt"
	"os"
	"strings"
	"sync/atomic"
	"syscall"
)

// fakeLaunchd stands in for a user's launchd. Like the real one it grants a minute at most,
// returns from a bootout at once, and refuses a bootstrap until the process has ended.
type fakeLaunchd struct {
	*manager
	loaded, leaving atomic.Bool
}

func underLaunchd(g *gateway) *fakeLaunchd {
	l := &fakeLaunchd{manager: newManager(g)}
	l.serve("launchctl", l.answer)
	return l
}

func (l *fakeLaunchd) answer(args []string) (int, string) {
	switch args[0] {
	case "bootstrap":
		if l.loaded.Swap(true) || l.load(args[2]) != nil {
			return 5, ""
		}
	case "bootout":
		l.leaving.Store(true)
		l.signal(syscall.SIGTERM)
		go func() {
			l.await()
			l.leaving.Store(false)
			l.loaded.Store(false)
		}()
	case "print":
		if !l.loaded.Load() || !strings.HasPrefix(args[1], "gui/") {
			return 113, ""
		}
		return 0, l.describe()
	}
	return 0, ""
}

func (l *fakeLaunchd) load(file string) error {
	var plist struct {
		Strings   []string `xml:"dict>string"`
		Arguments []string `xml:"dict>array>string"`
		Names     []string `xml:"dict>dict>key"`
		Values    []string `xml:"dict>dict>string"`
	}
	text, _ := os.ReadFile(file) // None is no XML either.
	if err := xml.Unmarshal(text, &plist); err != nil {
		return err
	}
	env := []string{"XPC_SERVICE_NAME=" + plist.Strings[0]}
	for i, value := range plist.Values {
		env = append(env, plist.Names[i]+"="+value)
	}
	return l.spawn(plist.Arguments, env)
}

func (l *fakeLaunchd) describe() string {
	pid, status, timeout := l.look()
	state := fmt.Sprintf("running\n\tpid = %d\n\tlast exit code = (never exited)", pid)
	if pid == 0 {
		state = fmt.Sprintf("not running\n\tlast exit code = %d", status)
	} else if l.leaving.Load() {
		state = strings.Replace(state, "running", "SIGTERMed", 1)
	}
	return fmt.Sprintf("job = {\n\tstate = %s\n\texit timeout = %d\n}\n", state, cmp.Or(timeout, 60))
}
