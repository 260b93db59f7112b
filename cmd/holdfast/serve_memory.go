package main

import (
	"context"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

const (
	memoryLookGap = 2 * time.Second
	// spareBytesMax is how much memory an idle gateway may hold and not use.
	spareBytesMax = 16 << 20
	// A gateway is idle if, between two looks, it allocates less than its live heap over this.
	idleDivisor = 20

	// Garbage may grow to the size of the live heap, as is usual, within these bounds.
	garbageBytesMin   = 32 << 20
	garbageBytesMax   = 128 << 20
	garbagePercentMin = 25
	// heapBytesLeast is what the runtime takes a smaller heap for.
	heapBytesLeast = 4 << 20
)

// heapUse is the heap at one look, in bytes.
type heapUse struct {
	allocated uint64 // ever
	live      uint64 // at the last collection
	held      uint64 // live, garbage or free
}

// giveBackMemory returns spare memory to the system whenever the gateway is idle. The runtime
// would keep twice the live heap for good, which is much with many tenants.
func giveBackMemory(ctx context.Context) {
	defer time.AfterFunc(memoryLookGap, unmapStartUp).Stop()

	var before heapUse
	for {
		select {
		case <-time.After(memoryLookGap):
		case <-ctx.Done():
			return
		}
		now := readHeapUse()
		if now.idleSince(before) && now.held > now.live+spareBytesMax {
			debug.FreeOSMemory()
		}
		before = now
	}
}

// boundGarbage sets the collector's pace by the live heap, now and after each collection.
// A small heap would otherwise be collected every hundred turns, and thousands of turns in flight would take twice their memory.
func boundGarbage(percentNow int) {
	percent := garbagePercent(readHeapUse().live)
	if percent != percentNow { // Setting it stops the world.
		debug.SetGCPercent(percent)
	}
	runtime.AddCleanup(new(heapUse), boundGarbage, percent)
}

func garbagePercent(live uint64) int {
	live = max(live, heapBytesLeast)
	return max(int(100*min(max(live, garbageBytesMin), garbageBytesMax)/live), garbagePercentMin)
}

func (h heapUse) idleSince(before heapUse) bool {
	return h.allocated-before.allocated < h.live/idleDivisor
}

func readHeapUse() heapUse {
	samples := []metrics.Sample{
		{Name: "/gc/heap/allocs:bytes"}, {Name: "/gc/heap/live:bytes"},
		{Name: "/memory/classes/heap/objects:bytes"}, {Name: "/memory/classes/heap/free:bytes"},
	}
	metrics.Read(samples)
	return heapUse{
		allocated: samples[0].Value.Uint64(), live: samples[1].Value.Uint64(),
		held: samples[2].Value.Uint64() + samples[3].Value.Uint64(),
	}
}
