package service

import (
	"fmt"
	"strings"
)

// unitVariable tells the gateway its unit, as user/NAME or system/NAME, even where its cgroup is hidden from it.
const unitVariable = "HOLDFAST_UNIT"

const unitFormat = `# Written by "holdfast service install", which replaces it. Put changes in a drop-in, with "systemctl edit".
# %[1]s

[Unit]
Description=Holdfast gateway
%[2]s# The gateway has a crash-loop breaker of its own, which keeps its API up.
StartLimitIntervalSec=0

[Service]
Type=notify
ExecStart=%[3]s serve --config %[4]s
ExecReload=/bin/sh -c "kill -HUP $MAINPID"
%[5]sRestart=always
RestartSec=2
# The state is from a newer release, or an update has failed: another try would not help.
RestartPreventExitStatus=%[6]d %[7]d
WatchdogSec=120
# Only the gateway is told to stop, so that its tools can finish during the drain.
KillMode=mixed
TimeoutStopSec=%[8]d
# A tool that runs out of memory does not take the gateway with it.
OOMPolicy=continue

[Install]
WantedBy=%[9]s
`

func (m systemd) render(s Spec) (string, error) {
	if strings.ContainsAny(s.Program, `"'\`) {
		return "", fmt.Errorf("systemd runs no program with a quote or a backslash in its path; move %s", s.Program)
	}

	var network, settings strings.Builder
	target := "default.target"
	if m.system {
		target = "multi-user.target"
		network.WriteString("Wants=network-online.target\nAfter=network-online.target\n")
		fmt.Fprintf(&settings, "User=%s\n", strings.ReplaceAll(s.User, "%", "%%"))
	}
	fmt.Fprintf(&settings, "Environment=%s=%s/%%n\n", unitVariable, m.scope())
	for _, pair := range append([]string{"HOME=" + s.Home}, s.Env...) {
		fmt.Fprintf(&settings, "Environment=%s\n", quote(pair))
	}

	// Variables are expanded in a command's arguments, and nowhere else.
	config := quote(strings.ReplaceAll(s.Config, "$", "$$"))
	return fmt.Sprintf(unitFormat, s.stamp(), &network, quote(s.Program), config, &settings,
		ExitFormatTooNew, ExitUpdateFailed, s.stopTimeout(), target), nil
}

// quote makes text one word of a unit's setting, with no specifier in it.
func quote(text string) string {
	return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`, "%", "%%").Replace(text) + `"`
}
