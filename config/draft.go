package config

import (
	"errors"
	"fmt"
	"io/fs"
	"strings"
)

// Draft is the text of a config file that has not been written.
type Draft struct {
	Text string
	// Variables are those that it names, and that need not be set until a gateway starts.
	Variables []string
}

// Check returns what would keep a gateway from starting, in this environment, if the draft were the file at path.
func (d Draft) Check(path string, known Known) error {
	_, err := d.load(path, d.environment(), known)
	return err
}

// Load returns the settings of the file at path, or the draft's if there is none, and in any case
// the draft's own. A variable of the draft's that is not set has a stand-in, so neither result is
// one to run a gateway on.
func (d Draft) Load(path string, known Known) (effective, own Config, err error) {
	env := d.environment()
	file, err := readSource(path, env)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return effective, own, err
	}
	if _, kept := file.lastGood(); kept && !file.exists {
		return effective, own, fmt.Errorf("%s is gone, and a gateway would run on %[1]s%s; put that back, or delete it", file.path, lastGoodSuffix)
	}

	if own, err = d.load(file.path, env, known); err != nil || !file.exists {
		return own, own, err
	}
	effective, err = file.load(env, known)
	return effective, own, err
}

func (d Draft) environment() environment {
	env := readEnvironment()
	for _, name := range d.Variables {
		if isBlank(env[name]) {
			env[name] = "https://unset.invalid/" + name // It passes for an address, and for a key.
		}
	}
	return env
}

func (d Draft) load(path string, env environment, known Known) (Config, error) {
	c, err := source{path: path, text: d.Text, exists: true}.load(env, known)
	if invalid, ok := errors.AsType[*Error](err); ok {
		invalid.File = "" // The mistake is not in that file, nor on a line that anyone can look up.
		for i, problem := range invalid.Problems {
			if strings.HasPrefix(problem.Source, "line ") {
				invalid.Problems[i].Source = ""
			}
		}
	}
	return c, err
}
