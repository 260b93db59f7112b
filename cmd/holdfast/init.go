package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/holdfast-gateway/holdfast/config"
)

func (a *app) initCommand() *cobra.Command {
	var answers initAnswers
	var force bool
	cmd := &cobra.Command{
		Use:   "init",
		Short: "Write a config file, by a few questions or by flags",
		Long: `Write a config file, by a few questions or by flags.

It asks for what the flags leave out. With --provider or --base-url it takes the
defaults instead, and asks only a terminal, for what has none.

A secret can be a reference such as '${MY_KEY}', which the gateway reads from its
environment. That is the default when the provider's usual variable is set.`,
		Example: `  holdfast init
  holdfast init --provider anthropic
  holdfast init --base-url http://127.0.0.1:8080/v1 --model qwen3 --api-key '${MY_KEY}'`,
		Args: namedArgs,
		RunE: func(*cobra.Command, []string) error { return a.initConfig(answers, force) },
	}

	flags := cmd.Flags()
	flags.StringVar(&answers.provider, "provider", "", "whose models, by `NAME`: "+strings.Join(choiceNames(providerChoices()), ", ")+" (default the first whose key variable is set)")
	flags.StringVar(&answers.baseURL, "base-url", "", "the provider's `URL`, up to /chat/completions; alone, it implies --provider custom")
	flags.StringVar(&answers.model, "model", "", "the provider's `NAME` for the model (default the vendor's usual one)")
	flags.StringVar(&answers.apiKey, "api-key", "", "the provider's `KEY`, or '${NAME}' (default the vendor's variable, if that is set and the address is its own)")
	flags.StringVar(&answers.access, "access", "", "the agent's `LEVEL`: read-only, workspace or full (default workspace)")
	flags.StringVar(&answers.telegramToken, "telegram-token", "", "a Telegram bot's `TOKEN`, or '${NAME}'")
	flags.StringVar(&answers.telegramOwner, "telegram-owner", "", "your numeric Telegram `ID`, which spares you the pairing")
	flags.BoolVar(&force, "force", false, "replace the file if it exists")
	return a.withJSON(cmd)
}

// initReport is what init did. It holds no secret.
type initReport struct {
	Path  string `json:"path"`
	Model string `json:"model"`
	// Variables are those that the gateway needs in its environment.
	Variables []string `json:"variables"`
}

func (a *app) initConfig(answers initAnswers, force bool) error {
	path, err := config.Path(a.configPath)
	if err != nil {
		return err
	}
	// The write checks again. This check spares the user the questions.
	if err := checkVacant(path, force); err != nil {
		return err
	}
	if err := answers.complete(newPrompter()); err != nil {
		return fmt.Errorf("%w; nothing was written", err)
	}
	if err := writeConfig(path, answers.yaml(), force); err != nil {
		return err
	}

	report := initReport{Path: path, Model: answers.fullModel(), Variables: []string{}}
	for _, secret := range []string{answers.apiKey, answers.telegramToken} {
		if name := referredVariable(secret); name != "" {
			report.Variables = append(report.Variables, name)
		}
	}
	return a.print(report, func(w io.Writer) { a.printNextSteps(w, report, answers) })
}

func checkVacant(path string, force bool) error {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, os.ErrNotExist):
		return nil
	case err != nil:
		return fmt.Errorf("%w; name another file with --config", err)
	case !info.Mode().IsRegular():
		return fmt.Errorf("%s is not a file; name one with --config", path)
	case !force:
		return fmt.Errorf("%s already exists; edit it, pass --force to replace it, or name another file with --config", path)
	}
	return nil
}

func (a *app) printNextSteps(w io.Writer, report initReport, answers initAnswers) {
	fmt.Fprintf(w, "Wrote %s, for %s.\n", oneLine(report.Path), oneLine(report.Model))
	if len(report.Variables) > 0 {
		fmt.Fprintf(w, "The gateway needs %s in its environment.\n", strings.Join(report.Variables, " and "))
	}
	fmt.Fprintf(w, "\nStart the gateway:\n  %s\nThen, in another terminal:\n  %s\n", a.suggestion("serve"), a.suggestion("chat"))

	if answers.telegramToken != "" {
		next := "."
		if answers.telegramOwner == "" {
			next = ", and approve the code that it gives you:\n  " + a.suggestion("pairing", "approve", "CODE")
		}
		fmt.Fprintln(w, "Or write to your bot on Telegram"+next)
	}
}
