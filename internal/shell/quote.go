// Package shell words commands that a person is to paste.
package shell

import "strings"

// Quote returns text as one word of a POSIX shell, in quotes only if it needs them.
func Quote(text string) string {
	if strings.ContainsAny(text, " \t\n\"'`$&|;<>()[]{}*?!#\\") {
		return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
	}
	return text
}
