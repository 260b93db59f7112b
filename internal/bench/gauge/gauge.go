// Package gauge reads what a process uses, and what the machine has.
package gauge

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"syscall"
	"time"
)

// Machine is what a benchmark ran on.
type Machine struct {
	Processor string `json:"processor,omitempty"`
	Cores     int    `json:"cores"`
	System    string `json:"system"`
	Go        string `json:"go"`
	// SyncMS is the median time to append 4 KiB to a file and sync it.
	SyncMS float64 `json:"sync_ms"`
}

// Survey describes this machine, with the disk that holds dir.
func Survey(dir string) (Machine, error) {
	m := Machine{Processor: Processor(), Cores: runtime.GOMAXPROCS(0), System: runtime.GOOS + "/" + runtime.GOARCH, Go: runtime.Version()}
	file, err := os.CreateTemp(dir, "sync")
	if err != nil {
		return m, err
	}
	defer os.Remove(file.Name())
	defer file.Close()

	times, page := make([]time.Duration, 21), make([]byte, 4<<10)
	for i := range times {
		began := time.Now()
		_, err := file.Write(page)
		if err := errors.Join(err, file.Sync()); err != nil {
			return m, err
		}
		times[i] = time.Since(began)
	}
	m.SyncMS = Quantile(times, 0.5).Seconds() * 1000
	return m, nil
}

// Disk returns the bytes that a folder's files take, without their holes. Files may go meanwhile.
func Disk(dir string) (bytes int64, err error) {
	err = filepath.Walk(dir, func(_ string, info fs.FileInfo, err error) error {
		if errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		if err == nil {
			bytes += info.Sys().(*syscall.Stat_t).Blocks * 512
		}
		return err
	})
	return bytes, err
}

// Quantile returns the sample that has a share q of the others below it. There must be one.
func Quantile[T time.Duration | float64](samples []T, q float64) T {
	return slices.Sorted(slices.Values(samples))[int(q*float64(len(samples)))]
}
