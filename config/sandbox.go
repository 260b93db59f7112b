package config

import (
	"cmp"
	"slices"
)

// Sandbox shapes where commands run under `access: workspace`.
type Sandbox struct {
	// Whose commands have the network: `none`, `owners` or `everyone`.
	Network Network `mapstructure:"network"`
	// Folders or files to read beside the system's, such as toolchains in your home. Members' commands read them too.
	Readable []string `mapstructure:"readable" holds:"path"`
	// Memory of one command with all that it starts. Cached files do not count.
	MemoryMB int `mapstructure:"memory_mb"`
	// Its processes at one time. Threads do not count.
	Processes int `mapstructure:"processes"`
}

// Network says whose commands can reach the network from the sandbox.
type Network string

// The choices.
const (
	NetworkNone     Network = "none"
	NetworkOwners   Network = "owners"
	NetworkEveryone Network = "everyone"
)

func (s Sandbox) resolve(r *report) Sandbox {
	at := key{"sandbox"}
	s.Network = oneOf(r, at.child("network"), cmp.Or(s.Network, NetworkOwners), NetworkNone, NetworkOwners, NetworkEveryone)
	s.MemoryMB = positive(r, at.child("memory_mb"), s.MemoryMB, 4096)
	s.Processes = positive(r, at.child("processes"), s.Processes, 512)
	s.Readable = slices.Clone(s.Readable)
	for i, dir := range s.Readable {
		s.Readable[i] = r.path(at.child("readable"), dir)
	}
	return s
}
