package main

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"reflect"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/holdfast-gateway/holdfast/config"
)

// keyWriter describes keys by the comments of their fields, and by what they resolve to when they are left out.
type keyWriter struct {
	*testing.T
	manual   manual
	comments map[string]string // by Type.Field
}

// writeKeys describes a tenant's "quotas" or "grants", or else all of the config.
func (m manual) writeKeys(t *testing.T, subject string) string {
	w := keyWriter{t, m, fieldComments(t)}
	gateway, tenant := resolvedDefaults(t)
	switch subject {
	case "quotas":
		return w.table("quotas.", reflect.ValueOf(tenant.Quotas))
	case "grants":
		return w.table("grants.", reflect.ValueOf(tenant.Grants))
	}

	text := w.table("", reflect.ValueOf(gateway))
	for f, section := range reflect.ValueOf(gateway).Fields() {
		name := f.Tag.Get("mapstructure")
		prefix := name + "."
		if section.Kind() == reflect.Map {
			prefix, section = prefix+"<id>.", section.MapIndex(section.MapKeys()[0])
		}
		if section.Kind() == reflect.Struct {
			intro, _ := w.describe("Config." + f.Name)
			text += "\n### " + name + "\n\n" + strings.TrimLeft(intro+"\n\n", "\n") + w.table(prefix, section)
		}
	}
	return text
}

func (w keyWriter) table(prefix string, section reflect.Value) string {
	rows := [][]string{{"Key", "Default", "Meaning"}}
	for f, value := range section.Fields() {
		name := f.Tag.Get("mapstructure")
		if name == "-" || value.Kind() == reflect.Struct || value.Kind() == reflect.Map {
			continue
		}
		meaning, byDefault := w.describe(section.Type().Name() + "." + f.Name)
		require.NotEmpty(w, meaning, "the field of %s%s needs a comment", prefix, name)
		rows = append(rows, []string{asCode(prefix + name), cmp.Or(byDefault, shownDefault(value)), meaning})
	}
	return markdownTable(rows...)
}

// describe turns each page that a field's comment names into a link.
func (w keyWriter) describe(field string) (meaning, byDefault string) {
	reference := regexp.MustCompile(`docs/[\w-]+\.md(#[\w-]+)?`)
	comment := reference.ReplaceAllStringFunc(strings.Join(strings.Fields(w.comments[field]), " "), func(link string) string {
		path, anchor, _ := strings.Cut(link, "#")
		return fmt.Sprintf("[%s](%s)", cmp.Or(w.manual[path].headings[anchor], w.manual[path].title), strings.TrimPrefix(link, "docs/"))
	})
	meaning, byDefault, _ = strings.Cut(comment, " Default: ")
	return meaning, byDefault
}

func shownDefault(value reflect.Value) string {
	if d, ok := value.Interface().(time.Duration); ok {
		return asCode(regexp.MustCompile(`([hm])(0m)?0s$`).ReplaceAllString(d.String(), "$1"))
	}
	if text := fmt.Sprint(value); value.Kind() == reflect.Bool || !value.IsZero() && !strings.Contains(text, needed) {
		return asCode(text)
	}
	return "none"
}

// needed is in each value that a config has no default for, and cannot do without.
const needed = "needed"

func resolvedDefaults(t *testing.T) (config.Config, config.Tenancy) {
	model := needed + "/" + needed
	gateway, err := config.Config{
		StateDir:  t.TempDir(),
		Providers: map[string]config.Provider{needed: {BaseURL: "http://" + needed}},
		Models:    map[string]config.Model{needed: {Model: model}},
		Agents:    map[string]config.Agent{needed: {Model: model}},
		Channels:  map[string]config.Channel{"telegram": {}},
		Hooks:     map[string]config.Hook{needed: {Event: config.BeforeAgentReply, Command: needed}},
		Skills:    map[string]config.Skill{needed: {}},
		MCP:       map[string]config.MCPServer{needed: {Command: needed}},
		ACP:       map[string]config.OutsideAgent{needed: {Command: needed}},
		Store:     config.Store{URL: "postgres://" + needed},
		Cluster:   config.Cluster{Etcd: []string{"http://" + needed}, Node: needed, Advertise: needed, CA: needed, Cert: needed, Key: needed},
	}.Resolve(known())
	require.NoError(t, err)
	gateway.Hooks[needed] = config.Hook{Timeout: gateway.Hooks[needed].Timeout}

	hosted, err := gateway.Host(needed, config.Tenant{Providers: gateway.Providers, Agents: map[string]config.Agent{needed: {Model: model}}}, known())
	require.NoError(t, err)
	return gateway, *hosted.Tenancy
}

func fieldComments(t *testing.T) map[string]string {
	comments := map[string]string{}
	for _, path := range filesLike(t, "config/*.go") {
		file, err := parser.ParseFile(token.NewFileSet(), path, readSource(t, path), parser.ParseComments)
		require.NoError(t, err)
		var typeName string
		for node := range ast.Preorder(file) {
			switch node := node.(type) {
			case *ast.TypeSpec:
				typeName = node.Name.Name
			case *ast.Field:
				if node.Doc != nil && node.Tag != nil {
					comments[typeName+"."+node.Names[0].Name] = node.Doc.Text()
				}
			}
		}
	}
	return comments
}
