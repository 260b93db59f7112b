package config

import (
	"errors"
	"fmt"
	"path/filepath"
	"reflect"
	"strings"

	"github.com/spf13/viper"
)

const (
	stateDirDefault = "~/.holdfast"
	fileDefault     = stateDirDefault + "/holdfast.yaml"
	fileVariable    = variablePrefix + "CONFIG"
)

var (
	errNoHome    = errors.New("~ has no meaning, as HOME is not set")
	errOtherHome = errors.New("~ works only alone or before a slash")
)

// Path returns the absolute name of the file that [Load] reads when it is given path. For none,
// that is the one that HOLDFAST_CONFIG names, or else ~/.holdfast/holdfast.yaml.
func Path(path string) (string, error) {
	path, err := readEnvironment().configPath(path)
	if err != nil {
		return "", fmt.Errorf("find the config file: %w; name it with --config or %s", err, fileVariable)
	}
	return path, nil
}

// Load reads the file at [Path], applies the environment, and resolves the result. Only
// ~/.holdfast/holdfast.yaml may be absent. Bad settings are returned together, as an [*Error].
func Load(path string, known Known) (Config, error) {
	env := readEnvironment()

	file, err := readSource(path, env)
	if err != nil {
		return Config{}, err
	}
	return file.load(env, known)
}

func (s source) load(env environment, known Known) (Config, error) {
	report := newReport()

	c, err := gather(s, env, report)
	if err != nil {
		return Config{}, err
	}
	c.Providers = env.addVendors(c, report)
	c.ToolEnv = env.forTools()
	if c.Timezone == "" {
		c.Timezone = env.hostZone()
	}
	return c.resolve(known, report)
}

// gather returns what the file and the HOLDFAST_ variables say. It fails only
// if the file cannot be parsed; bad settings go to the report.
func gather(file source, env environment, report *report) (Config, error) {
	doc, err := readDocument(file, reflect.TypeFor[Config](), report)
	if err != nil {
		return Config{}, err
	}

	layers := newLayers()
	overridden := map[string]bool{}
	fromEnv := converter{env: env, report: report}
	for _, s := range env.overrides(doc) {
		overridden[s.key.String()] = true
		layers.Set(s.key.inLayers(), fromEnv.convert(s))
	}

	fromFile := converter{env: env, dir: filepath.Dir(report.file), report: report}
	for _, s := range doc.settings {
		if overridden[s.key.String()] {
			continue // A ${NAME} that is not needed need not be set.
		}
		if s, ok := fromFile.expand(s); ok {
			layers.SetDefault(s.key.inLayers(), fromFile.convert(s))
		}
	}

	var c Config
	if err := layers.Unmarshal(&c); err != nil {
		return Config{}, fmt.Errorf("decode the settings: %w", err)
	}
	keep(reflect.ValueOf(&c).Elem(), doc.entries)
	c.File = report.file
	if !doc.empty {
		c.Digest, c.text = file.digest(), file.text
	}
	if c.StateDir == "" {
		c.StateDir, _ = fromEnv.path(key{"state_dir"}, stateDirDefault).(string)
	}
	return c, nil
}

// No id can hold this delimiter, so viper splits none of them.
const delimiter = "\x00"

func newLayers() *viper.Viper { return viper.NewWithOptions(viper.KeyDelimiter(delimiter)) }

func (k key) inLayers() string { return strings.Join(k, delimiter) }

func readDocument(file source, schema reflect.Type, report *report) (*document, error) {
	report.sought = file.path
	if file.exists {
		report.file = file.path
	}

	top, problem := parse([]byte(file.text))
	if problem != nil {
		return nil, &Error{File: file.path, Problems: []Problem{*problem}}
	}

	if report.hosted && top != nil && spend(top, fileBytesMax, nestingMax) < 0 {
		return nil, &Error{Problems: []Problem{{Cause: "with their aliases written out, the settings are over 1 MiB", Remedy: "remove some"}}}
	}

	doc := &document{report: report, empty: top == nil}
	if top != nil {
		doc.read(top, nil, field{typ: schema})
	}
	if report.failed[""] {
		return nil, report.err() // Nothing in it could be read, so all else would be called missing.
	}
	return doc, nil
}

// keep adds those of the entries that viper dropped for having no values.
func keep(settings reflect.Value, entries []key) {
	for _, f := range fieldsOf(settings.Type()) {
		if f.typ.Kind() != reflect.Map {
			continue
		}
		section := settings.Field(f.index)
		if section.IsNil() {
			section.Set(reflect.MakeMap(f.typ))
		}
		for _, entry := range entries {
			if id := reflect.ValueOf(entry[1]); entry[0] == f.name && !section.MapIndex(id).IsValid() {
				section.SetMapIndex(id, reflect.Zero(f.typ.Elem()))
			}
		}
	}
}
