package doctor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/holdfast-gateway/holdfast/config"
)

func (s Subject) checkConfig(context.Context) (found []Finding) {
	if invalid, is := errors.AsType[*config.Error](s.Rejected); is {
		for _, p := range invalid.Problems {
			cure := cmp.Or(p.Remedy, "change it")
			p.Remedy = ""
			found = append(found, Finding{Level: Failure, Message: cmp.Or(invalid.File, "the environment") + ": " + p.String(), Cure: cure})
		}
	} else if s.Rejected != nil {
		found = append(found, FromError(Failure, s.Rejected, "mend the config file"))
	}
	if s.Rejected != nil && s.LastGood {
		found = append(found, Finding{Level: Warning, Message: "the gateway runs on the last good config meanwhile", Cure: "mend the file, or copy " + s.Config.LastGoodFile() + " over it"})
	}
	if s.Config.Encryption.PreviousKey != "" && s.Running != nil {
		found = append(found, Finding{Level: Warning, Message: "encryption.previous_key is still set, and the keyring no longer needs it", Cure: "remove it before the next start"})
	}

	switch {
	case found != nil:
		return found
	case s.Config.File == "":
		return ok("there is no file, so the defaults and the environment apply")
	}
	return ok("%s is valid", s.Config.File)
}

func (s Subject) checkSandbox(context.Context) []Finding {
	var confined []string
	for _, id := range slices.Sorted(maps.Keys(s.Config.Agents)) {
		if s.Config.Agents[id].Access == config.AccessWorkspace {
			confined = append(confined, id)
		}
	}

	support := s.Sandbox()
	if support.Available() || confined == nil {
		return ok("%s", support)
	}
	return []Finding{{
		Level:   Warning,
		Message: fmt.Sprintf("%s; so each command of %s needs an approval, and hosted tenants can run none", support, strings.Join(confined, ", ")),
		Cure:    "run on Linux with Landlock turned on, or give an agent that you trust `access: full`",
	}}
}
