//go:build !race

package etcdtest

// ExcuseGRPCLog is for the start of TestMain in a package whose tests run nodes. It does nothing without -race.
//
// Proto.Actor replaces gRPC's global logger, without a lock, each time that its remoting starts, and no
// caller can order that with the connections that the process already has. One silent logger replaces
// another. All other races are still reported.
func ExcuseGRPCLog() {}
