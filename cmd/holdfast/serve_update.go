package main

import (
	"fmt"
	"os"

	"github.com/holdfast-gateway/holdfast"
	"github.com/holdfast-gateway/holdfast/config"
	"github.com/holdfast-gateway/holdfast/internal/service"
	"github.com/holdfast-gateway/holdfast/internal/update"
)

// newLauncher is called by a gateway before it has started any process.
func newLauncher(cfg config.Config) (*update.Launcher, error) {
	program, err := ownFile()
	if err != nil {
		return nil, err
	}
	dir, _ := os.Getwd() // Without it, a gateway that is started again runs where its updater does.
	site := update.Site{Program: program, Args: os.Args[1:], Dir: dir}
	launcher := update.NewLauncher(update.Folder{StateDir: cfg.NodeDir()}, site, service.ThisHost(os.Getenv), holdfast.Version())
	launcher.Adopt()
	return launcher, nil
}

// reviveUpdate sees to an update that the last gateway died in, and reports whether this build is to boot.
func reviveUpdate(updates *update.Launcher, cfg config.Config, stops stopSignals, self string) (boot bool, _ error) {
	switch verdict, err := updates.Revive(cfg.File); {
	case err != nil:
		fmt.Fprintf(os.Stderr, "holdfast: an update may be unfinished (%s); run `holdfast doctor`\n", oneLine(err.Error()))
	case verdict == update.Halt:
		return false, errLeftStopped
	case verdict == update.RunFile:
		return false, runAgain(self, stops)
	}
	return true, nil
}
