package config

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"reflect"
	"slices"
	"strings"

	"github.com/subosito/gotenv"
)

// KeptSuffix follows a config file's name in that of its kept variables. They stand in
// for those that the environment lacks, as a service's does.
const KeptSuffix = ".env"

// networkVariables are read by Go itself, from the environment of the process.
func networkVariables() []string {
	return []string{"HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY", "http_proxy", "https_proxy", "no_proxy", "SSL_CERT_FILE", "SSL_CERT_DIR"}
}

func readKept(configFile string) (environment, error) {
	text, err := readText(configFile + KeptSuffix)
	if errors.Is(err, fs.ErrNotExist) {
		return environment{}, nil
	}
	if err != nil {
		return nil, fmt.Errorf("read the kept variables: %w; give the file to the user that runs the gateway", err)
	}
	kept, ok := parseKept(text)
	if !ok || len(text) > fileBytesMax {
		return nil, fmt.Errorf("%s is not a list of variables, of 1 MiB at most; write each line as NAME='value'", configFile+KeptSuffix)
	}
	return kept, nil
}

// parseKept gives no error, since the parser's would quote a secret.
func parseKept(text string) (_ environment, ok bool) {
	kept, err := gotenv.StrictParse(strings.NewReader(text))
	return environment(kept), err == nil
}

// addKept fills in what env leaves unset or empty.
func (env environment) addKept(configFile string) error {
	kept, err := readKept(configFile)
	for name, value := range kept {
		if env[name] == "" {
			env[name] = value
		}
	}
	return err
}

// UseKeptNetwork puts the kept proxy and certificate variables in the environment of this
// process, unless they are set. Call it before the first request.
func (c Config) UseKeptNetwork() {
	if c.File == "" {
		return
	}
	kept, _ := readKept(c.File) // Loading c has reported that.
	for _, name := range networkVariables() {
		if kept[name] != "" && os.Getenv(name) == "" {
			_ = os.Setenv(name, kept[name]) // The name is valid.
		}
	}
}

// KeepVariables adds the variables that c was loaded with to those kept beside its file, which
// only their owner can read. It returns the names of all that are kept.
func (c Config) KeepVariables() (names []string, _ error) {
	before, err := readKept(c.File)
	if err != nil {
		return nil, err
	}
	kept := maps.Clone(before)
	for name, value := range readEnvironment() {
		if value != "" && c.needs(name, value) {
			kept[name] = value
		}
	}
	if _, set := kept[stateDirVariable]; set {
		kept[stateDirVariable] = c.StateDir // A service starts in another folder.
	}
	names = slices.Sorted(maps.Keys(kept))
	switch {
	case len(kept) == 0:
		return nil, nil
	case maps.Equal(kept, before):
		return names, os.Chmod(c.File+KeptSuffix, 0o600)
	}

	text := "# Variables for the config file beside this one. Those in the environment come first.\n"
	for _, name := range names {
		line, ok := keptLine(name, kept[name])
		if !ok {
			return nil, fmt.Errorf("the value of %s cannot be kept in a file of variables; write it in the config instead", name)
		}
		text += line
	}
	if err := writePrivate(c.File+KeptSuffix, text); err != nil {
		return nil, fmt.Errorf("keep %s for the service: %w", strings.Join(names, ", "), err)
	}
	return names, nil
}

const stateDirVariable = variablePrefix + "STATE_DIR"

// needs is false for a vendor's key that no provider uses.
func (c Config) needs(name, value string) bool {
	if slices.Contains(networkVariables(), name) || strings.Contains(c.text, "${"+name+"}") || c.grants(name+"="+value) {
		return true
	}
	if rest, ours := strings.CutPrefix(name, variablePrefix); ours {
		_, _, sets := findKey(rest, reflect.TypeFor[Config]())
		return sets
	}
	return slices.ContainsFunc(vendors(), func(v Vendor) bool {
		p, value := c.Providers[v.ID], strings.TrimSpace(value)
		return name == v.KeyVariable && p.APIKey == value || name == v.urlVariable && p.BaseURL != "" && strings.HasPrefix(p.BaseURL, strings.TrimRight(value, "/"))
	})
}

// grants reports whether a skill, a server or an outside agent is given a variable, as it is by its name alone.
func (c Config) grants(assignment string) (granted bool) {
	eachValue(reflect.ValueOf(c), nil, func(_ key, f field, value reflect.Value) {
		granted = granted || f.holds == holdsGrants && slices.Contains(textsOf(value), assignment)
	})
	return granted
}

// keptLine returns the first spelling that reads back as the value.
func keptLine(name, value string) (string, bool) {
	escaped := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "$", `\$`, "\n", `\n`, "\r", `\r`).Replace(value)
	for _, quoted := range []string{"'" + value + "'", `"` + escaped + `"`} {
		line := name + "=" + quoted + "\n"
		if read, ok := parseKept(line); ok && len(read) == 1 && read[name] == value {
			return line, true
		}
	}
	return "", false
}
