package importer

import (
	"errors"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/holdfast-gateway/holdfast/config"
)

const configHeader = `# Made from OpenClaw's settings by "holdfast import openclaw", which never changes this file again.
# docs/configuration.md lists every key, and docs/openclaw.md says why some are stricter than before.

`

// configFile is as much of the config's form as an import fills.
type configFile struct {
	Timezone  string                   `yaml:"timezone,omitempty"`
	Providers map[string]providerEntry `yaml:"providers,omitempty"`
	Models    map[string]modelEntry    `yaml:"models,omitempty"`
	Agents    map[string]*agentEntry   `yaml:"agents"`
	Channels  map[string]*channelEntry `yaml:"channels,omitempty"`
	Skills    map[string]skillEntry    `yaml:"skills,omitempty"`
	MCP       map[string]serverEntry   `yaml:"mcp,omitempty"`
	Sandbox   struct {
		Network config.Network `yaml:"network,omitempty"`
	} `yaml:"sandbox,omitempty"`
	Web struct {
		BraveKey string `yaml:"brave_key,omitempty"`
	} `yaml:"web,omitempty"`
	Limits struct {
		TurnTime string `yaml:"turn_time,omitempty"`
	} `yaml:"limits,omitempty"`
}

func (f *configFile) draft() (config.Draft, error) {
	var text strings.Builder
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	if err := errors.Join(encoder.Encode(f), encoder.Close()); err != nil {
		return config.Draft{}, err
	}
	variables := append([]string{}, variablesIn(text.String())...)
	return config.Draft{Text: configHeader + text.String(), Variables: variables}, nil
}

func variablesIn(text string) (names []string) {
	for _, match := range regexp.MustCompile(`\$\{(\w+)\}`).FindAllStringSubmatch(text, -1) {
		names = append(names, match[1])
	}
	slices.Sort(names)
	return slices.Compact(names)
}
