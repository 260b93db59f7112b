package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/spf13/cobra"

	"github.com/holdfast-gateway/holdfast/agent/workspace"
	"github.com/holdfast-gateway/holdfast/config"
	"github.com/holdfast-gateway/holdfast/internal/sandbox"
)

// skillsReport is what `holdfast skills` prints.
type skillsReport struct {
	Agent     string            `json:"agent"`
	Workspace string            `json:"workspace"`
	Files     []workspace.File  `json:"files"`
	Skills    []workspace.Skill `json:"skills"`
}

func (a *app) skillsCommand() *cobra.Command {
	var agentID string
	cmd := &cobra.Command{
		Use:   "skills",
		Short: "List an agent's skills and persona files, and say why any is off",
		Long: `List an agent's skills and persona files, and say why any is off.

It reads the config and the files, so no gateway need be running. It looks for a
skill's programs and secrets in this shell's environment, which may not be the gateway's.`,
		RunE: func(cmd *cobra.Command, _ []string) error { return a.listSkills(cmd, agentID) },
	}
	cmd.PersistentFlags().StringVar(&agentID, "agent", "", "the agent's `ID` (default main, or else the first by name)")
	cmd.AddCommand(listVerb(cmd, "List them, with no gateway", "check"))
	return a.withJSON(cmd)
}

func (a *app) listSkills(cmd *cobra.Command, agentID string) error {
	if a.remoteAddress() != "" {
		return errors.New("this verb reads files on this machine, and " + urlVariable + " names a gateway; `holdfast files ls skills` lists the skills there")
	}
	cfg, err := config.LoadAgents(a.configPath)
	if err != nil {
		return fmt.Errorf("%w\nThis verb reads the config itself. If the gateway starts with it, run this with the gateway's variables", err)
	}
	id := cmp.Or(strings.ToLower(agentID), cfg.DefaultAgent())
	settings, defined := cfg.Agents[id]
	if !defined {
		return misuse(cmd, "the config has no agent %q; use one of: %s", agentID, strings.Join(slices.Sorted(maps.Keys(cfg.Agents)), ", "))
	}

	library := workspace.New(cfg, sync.OnceValue(sandbox.Probe))
	report := skillsReport{Agent: id, Workspace: settings.Workspace, Files: library.Files(id), Skills: library.Skills(id)}
	return a.print(report, func(w io.Writer) {
		fmt.Fprintf(w, "Agent %s works in %s\n", id, oneLine(report.Workspace))
		printFiles(w, report.Files)
		printSkills(w, report.Skills)
	})
}

func printFiles(w io.Writer, files []workspace.File) {
	var names []string
	for _, file := range files {
		if file.Problem == nil {
			names = append(names, file.Name)
		}
	}
	fmt.Fprintf(w, "Files loaded in full: %s\n", cmp.Or(strings.Join(names, ", "), "none"))

	for _, file := range files {
		if file.Problem != nil {
			fmt.Fprintf(w, "%s is not: %s\n", file.Name, oneLine(file.Problem.Error()))
		}
	}
}

func printSkills(w io.Writer, skills []workspace.Skill) {
	if len(skills) == 0 {
		fmt.Fprintln(w, "\nThere are no skills. Add one to the workspace as skills/NAME/SKILL.md.")
		return
	}

	t := table{{"SKILL", "STATE", "SECRETS", "SOURCE"}}
	for _, skill := range skills {
		t.add(skill.Name, skillState(skill), cmp.Or(strings.Join(skill.Secrets, ","), "-"), cmp.Or(skill.Source, "-"))
	}
	fmt.Fprintln(w)
	t.print(w)

	for _, skill := range skills {
		if !skill.On {
			fmt.Fprintf(w, "\n%s is off (%s)\n", oneLine(skill.Name), oneLine(cmp.Or(skill.Path, "no file")))
		}
		for _, problem := range skill.Problems {
			fmt.Fprintf(w, "  %s\n", oneLine(problem.Error()))
		}
	}
}

func skillState(skill workspace.Skill) string {
	switch {
	case !skill.On:
		return "off"
	case !skill.ModelInvocable:
		return "on when called"
	}
	return "on"
}
