// Package ports finds free ports on loopback, for nodes that a test or the benchmark starts.
package ports

import (
	"errors"
	"math/rand/v2"
	"net"
	"strconv"
)

// Pair returns the first of two free ports in a row, as a node needs them. They are below
// those that the system gives to outgoing connections, and so stay free while their server is down.
func Pair() (int, error) {
	for range 100 {
		if port := 10000 + 2*rand.IntN(11000); free(port) && free(port+1) {
			return port, nil
		}
	}
	return 0, errors.New("found no two free ports in a row")
}

func free(port int) bool {
	listener, err := net.Listen("tcp", "127.0.0.1:"+strconv.Itoa(port))
	return err == nil && listener.Close() == nil
}
