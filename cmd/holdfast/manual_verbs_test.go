package main

import (
	"cmp"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"github.com/stretchr/testify/require"
)

// writeVerbs lists the top verbs, each with a link to the one place that describes it.
func (m manual) writeVerbs(t *testing.T, _ string) string {
	places := map[string][]string{}
	for _, p := range m {
		for _, part := range p.parts {
			if part.sort == "verb" {
				places[part.subject] = append(places[part.subject], strings.TrimSuffix(filepath.Base(p.path)+"#"+part.anchor, "#"))
			}
		}
	}

	root := new(app).rootCommand()
	var tables []string
	for _, group := range root.Groups() {
		rows := [][]string{{group.ID, "", "`--tenant`"}}
		for _, verb := range root.Commands() {
			if verb.GroupID != group.ID {
				continue
			}
			require.Len(t, places[verb.Name()], 1, "one page needs the lines <!-- generated: verb %s --> and <!-- end -->", verb.Name())
			tenant := "yes"
			if _, refuses := verb.Annotations[hostOnly]; refuses {
				tenant = "no"
			}
			rows = append(rows, []string{fmt.Sprintf("[`%s`](%s)", verb.Name(), places[verb.Name()][0]), asHelp(verb.Short), tenant})
		}
		tables = append(tables, markdownTable(rows...))
	}
	return strings.Join(tables, "\n")
}

// writeVerb lists a verb's commands, each with its flags below it. It is empty where the list of verbs has said all.
func writeVerb(t *testing.T, name string) string {
	verb, rest, err := new(app).rootCommand().Find([]string{name})
	require.NoError(t, err)
	require.Empty(t, rest)

	rows, described := [][]string{{"Command", "Does"}}, map[string]bool{}
	for _, cmd := range append([]*cobra.Command{verb}, verb.Commands()...) {
		flags, repeated := flagRows(cmd, described)
		if cmd.Hidden || cmd == verb && len(flags) == 0 {
			continue
		}
		does := asHelp(cmd.Short)
		if len(repeated) > 0 {
			does += " It takes " + strings.Join(repeated, ", ") + ", as above."
		}
		line := strings.TrimPrefix(cmd.Parent().CommandPath()+" "+cmd.Use, "holdfast ")
		rows = append(append(rows, []string{asCode(line), does}), flags...)
	}
	if len(rows) == 1 {
		return ""
	}
	return markdownTable(rows...)
}

// flagRows describes a command's own flags, and only names those that have been described.
func flagRows(cmd *cobra.Command, described map[string]bool) (rows [][]string, repeated []string) {
	cmd.LocalFlags().VisitAll(func(f *pflag.Flag) {
		value, usage := pflag.UnquoteUsage(f)
		switch {
		case f.Name == "json":
		case described[f.Name+usage]:
			repeated = append(repeated, asCode("--"+f.Name))
		default:
			described[f.Name+usage] = true
			does := asHelp(usage)
			if byDefault := regexp.MustCompile(`^(0|0s|false|\[\])$|(m)0s$`).ReplaceAllString(f.DefValue, "$2"); byDefault != "" {
				does += " The default is " + asCode(byDefault) + "."
			}
			rows = append(rows, []string{"&emsp;" + asCode(strings.TrimSpace("--"+f.Name+" "+value)), does})
		}
	})
	return rows, repeated
}

// asHelp sets in code what a line of help has of flags, variables and quoted examples.
func asHelp(line string) string {
	literal := regexp.MustCompile(`"([^"]+)"|'(\$[^']+)'|\B--\w[\w-]*|\$\w+|~/[\w./]+`)
	return asSentence(literal.ReplaceAllStringFunc(line, func(text string) string {
		found := literal.FindStringSubmatch(text)
		return asCode(cmp.Or(found[1], found[2], text))
	}))
}
