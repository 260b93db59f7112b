package cluster

import (
	"fmt"
	"os"
	"regexp"
	"runtime"
	"testing"
	"time"

	"github.com/holdfast-gateway/holdfast/actors/cluster/etcdtest"
)

// TestMain fails if any of the lives in these tests has left a goroutine behind.
func TestMain(m *testing.M) {
	etcdtest.ExcuseGRPCLog()
	if code := m.Run(); code != 0 {
		os.Exit(code)
	}
	ours := regexp.MustCompile(`protoactor-go|go\.etcd\.io|google\.golang\.org/grpc|net/http\.|actors/cluster\.\(`)
	for giveUp := time.Now().Add(patience); ; time.Sleep(50 * time.Millisecond) {
		stacks := make([]byte, 1<<20)
		if stacks = stacks[:runtime.Stack(stacks, true)]; !ours.Match(stacks) {
			return
		}
		if time.Now().After(giveUp) {
			fmt.Printf("goroutines have outlived their nodes:\n%s", stacks)
			os.Exit(1)
		}
	}
}
