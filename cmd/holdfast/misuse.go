package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/holdfast-gateway/holdfast/internal/shell"
)

// usageError is a command line that makes no sense.
type usageError struct {
	cmd   *cobra.Command
	cause string
}

func misuse(cmd *cobra.Command, format string, args ...any) error {
	return &usageError{cmd: cmd, cause: fmt.Sprintf(format, args...)}
}

func (e *usageError) Error() string {
	if e.cmd.HasSubCommands() {
		return fmt.Sprintf("%s\nRun `%s --help` for its commands and flags.", e.cause, e.cmd.CommandPath())
	}
	return fmt.Sprintf("%s\nUsage: %s\nRun `%s --help` for more.", e.cause, e.cmd.UseLine(), e.cmd.CommandPath())
}

// explainMisuse makes bad flags and arguments usage errors, in cmd and below.
func explainMisuse(cmd *cobra.Command) {
	cmd.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error { return misuse(cmd, "%v", err) })

	switch check := cmd.Args; {
	case cmd.HasSubCommands() && cmd.Use == cmd.Name(): // It names no argument of its own.
		cmd.Args, cmd.SuggestionsMinimumDistance = noSuchVerb, 2
	case check != nil:
		cmd.Args = func(cmd *cobra.Command, args []string) error {
			if err := check(cmd, args); err != nil {
				return misuse(cmd, "%v", err)
			}
			return nil
		}
	}
	for _, sub := range cmd.Commands() {
		explainMisuse(sub)
	}
}

func noSuchVerb(cmd *cobra.Command, args []string) error {
	if len(args) == 0 {
		return nil
	}
	if near := cmd.SuggestionsFor(args[0]); len(near) > 0 {
		return misuse(cmd, "unknown command %q; did you mean `%s %s`?", args[0], cmd.CommandPath(), near[0])
	}

	var verbs []string
	for _, sub := range cmd.Commands() {
		if sub.IsAvailableCommand() {
			verbs = append(verbs, sub.Use)
		}
	}
	return misuse(cmd, "unknown command %q; after `%s` comes one of: %s", args[0], cmd.CommandPath(), strings.Join(verbs, ", "))
}

// namedArgs accepts the arguments that follow the verb in the command's Use. Those in brackets may be left
// out, and one that ends in dots repeated.
func namedArgs(cmd *cobra.Command, args []string) error {
	names := strings.Fields(cmd.Use)[1:]
	if len(args) > len(names) && !strings.HasSuffix(cmd.Use, "...") {
		return fmt.Errorf("unexpected argument %q", args[len(names)])
	}
	for i, name := range names {
		if i >= len(args) && name[0] != '[' || i < len(args) && args[i] == "" {
			return fmt.Errorf("%s is missing", strings.TrimSuffix(name, "..."))
		}
	}
	return nil
}

// suggestion returns a command for the user to paste, with this run's --tenant and --config.
func (a *app) suggestion(words ...string) string {
	if a.tenant != "" && !slices.Contains(words, "--tenant") {
		words = append(words, "--tenant", a.tenant)
	}
	if a.configPath != "" {
		words = append(words, "--config", a.configPath)
	}
	line := "holdfast"
	for _, word := range words {
		line += " " + shellWord(word)
	}
	return line
}

// shellWord returns text that can be pasted as one argument.
func shellWord(word string) string { return shell.Quote(oneLine(word)) }
