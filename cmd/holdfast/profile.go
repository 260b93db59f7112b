package main

import (
	"errors"
	"fmt"
	"os"
	"os/signal"

	"github.com/holdfast-gateway/holdfast/internal/bench"
)

// profiled runs a verb. If the environment names a folder, as `bench --profile` has it do, the
// verb's CPU profile goes there: at its end, and at each signal. No socket ever serves one.
func profiled(verb func() error) error {
	dir := os.Getenv(bench.ProfileVariable)
	if dir == "" {
		return verb()
	}
	cuts := make(chan os.Signal, 1)
	signal.Notify(cuts, bench.ProfileSignal)
	finish, err := bench.Profile(dir)
	if err != nil {
		return fmt.Errorf("start the profile that %s asks for: %w", bench.ProfileVariable, err)
	}

	ended := make(chan error, 1)
	go func() { ended <- verb() }()
	for err == nil {
		select {
		case failure := <-ended:
			return errors.Join(failure, finish())
		case <-cuts:
			if err = finish(); err == nil {
				finish, err = bench.Profile(dir)
			}
		}
	}
	return errors.Join(<-ended, err) // A profile that fails does not stop a gateway.
}
