package service

import (
	"fmt"
	"html"
	"path/filepath"
	"strings"
)

const plistFormat = `<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE plist PUBLIC "-//Apple//DTD PLIST 1.0//EN" "http://www.apple.com/DTDs/PropertyList-1.0.dtd">
<!-- Written by "holdfast service install", which replaces it. -->
<!-- %[1]s -->
<plist version="1.0">
<dict>
	<key>Label</key><string>%[2]s</string>
	<key>ProgramArguments</key>
	<array>
		<string>%[3]s</string>
		<string>serve</string>
		<string>--config</string>
		<string>%[4]s</string>
	</array>
%[5]s	<key>EnvironmentVariables</key>
	<dict>
%[6]s	</dict>
	<key>RunAtLoad</key><true/>
	<key>KeepAlive</key>
	<dict>
		<key>SuccessfulExit</key><false/>
	</dict>
	<key>ExitTimeOut</key><integer>%[7]d</integer>
	<key>ProcessType</key><string>Interactive</string>
	<key>StandardOutPath</key><string>%[8]s</string>
	<key>StandardErrorPath</key><string>%[8]s</string>
</dict>
</plist>
`

// logFile is in the state directory, since that is private.
func logFile(s Spec) string { return filepath.Join(s.StateDir, "service.log") }

func (m launchd) render(s Spec) (string, error) {
	escape := html.EscapeString

	var user, env strings.Builder
	if m.system {
		fmt.Fprintf(&user, "\t<key>UserName</key><string>%s</string>\n", escape(s.User))
	}
	for _, pair := range append([]string{"HOME=" + s.Home}, s.Env...) {
		name, value, _ := strings.Cut(pair, "=")
		fmt.Fprintf(&env, "\t\t<key>%s</key><string>%s</string>\n", escape(name), escape(value))
	}
	return fmt.Sprintf(plistFormat, s.stamp(), labelPrefix+s.Name, escape(s.Program), escape(s.Config),
		&user, &env, s.stopTimeout(), escape(logFile(s))), nil
}
