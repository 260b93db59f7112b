package config

import "fmt"

const lastGoodSuffix = ".last-good"

// LoadOrLastGood is [Load] for a boot. If the file is invalid, empty or gone, and
// [Config.RememberGood] has left a copy that still loads, it returns the copy's
// config as if the file held it, and in rejected what is wrong with the file.
func LoadOrLastGood(path string, known Known) (c Config, rejected error, err error) {
	env := readEnvironment()

	file, err := readSource(path, env)
	if err == nil {
		c, err = file.load(env, known)
	}
	if err == nil && c.Digest != "" {
		return c, nil, nil
	}

	kept, found := file.lastGood()
	if !found {
		return c, nil, err
	}
	good, keptErr := kept.load(env, known)
	switch {
	case keptErr != nil && err != nil:
		return Config{}, nil, err
	case keptErr != nil:
		return Config{}, nil, fmt.Errorf("%w; that copy does not load either: %w", file.blankError(), keptErr)
	case err == nil, file.exists && file.blank():
		return good, file.blankError(), nil
	}
	return good, err, nil
}

// RememberGood keeps the bytes that c was loaded from beside its file, for
// [LoadOrLastGood] and [LoadClient]. Call it once c is in effect. It does nothing
// for a config that no file gave settings to.
func (c Config) RememberGood() error {
	if c.File == "" || c.text == "" {
		return nil
	}
	path := c.File + lastGoodSuffix
	if kept, err := readText(path); err == nil && kept == c.text {
		return nil
	}
	if err := writePrivate(path, c.text); err != nil {
		return fmt.Errorf("keep a copy of the config: %w; without one, a bad edit stops the next start", err)
	}
	return nil
}

// LastGoodFile returns where [Config.RememberGood] keeps its copy, or "".
func (c Config) LastGoodFile() string {
	if c.File == "" {
		return ""
	}
	return c.File + lastGoodSuffix
}

func (s source) lastGood() (kept source, found bool) {
	if s.path == "" {
		return source{}, false
	}
	text, err := readText(s.path + lastGoodSuffix)
	return source{path: s.path, text: text, exists: true}, err == nil
}

// blank reports whether the file gave no settings, as opposed to bad ones.
func (s source) blank() bool {
	top, problem := parse([]byte(s.text))
	return top == nil && problem == nil
}

func (s source) blankError() error {
	return &Error{File: s.path, Problems: []Problem{{
		Cause:  "the file is empty or gone",
		Remedy: "restore it from " + s.path + lastGoodSuffix + ", or delete that copy to run on the defaults",
	}}}
}
