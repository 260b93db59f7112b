package holdfast

import "runtime/debug"

// Version returns the version of this module in the running program, or "dev".
func Version() string {
	if build, ok := debug.ReadBuildInfo(); ok {
		for _, module := range append(build.Deps, &build.Main) {
			if module.Path == "github.com/holdfast-gateway/holdfast" && module.Version != "" && module.Version != "(devel)" {
				return module.Version
			}
		}
	}
	return "dev"
}
