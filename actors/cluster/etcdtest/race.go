//go:build race

package etcdtest

import (
	"os"
	"strings"
	"syscall"
)

// ExcuseGRPCLog starts the test binary again, with the race detector told to pass over gRPC's logger.
// See the same function in a build without -race.
func ExcuseGRPCLog() {
	options := os.Getenv("GORACE") //nolint:forbidigo // Only tests run this.
	if strings.Contains(options, "suppressions=") {
		return
	}
	self, err := os.Executable()
	if err != nil {
		panic(err)
	}
	// Beside the binary, go test removes it.
	rules := self + ".race"
	if err := os.WriteFile(rules, []byte("race:google.golang.org/grpc/grpclog\n"), 0o600); err != nil {
		panic(err)
	}
	if err := os.Setenv("GORACE", options+` suppressions="`+rules+`"`); err != nil {
		panic(err)
	}
	panic(syscall.Exec(self, os.Args, os.Environ())) //nolint:forbidigo // Only tests run this.
}
