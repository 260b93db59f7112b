package main

import (
	"fmt"
	"io"
	"os"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/holdfast-gateway/holdfast"
	"github.com/holdfast-gateway/holdfast/internal/update"
)

// versionReport is read by the updaters of earlier releases.
type versionReport struct {
	update.Build
	Commit   string `json:"commit,omitempty"`
	Go       string `json:"go"`
	Platform string `json:"platform"`
}

func (a *app) versionCommand() *cobra.Command {
	return a.withJSON(&cobra.Command{
		Use:   "version",
		Short: "Show which release and build this program is",
		Args:  namedArgs,
		RunE:  func(*cobra.Command, []string) error { return a.version() },
	})
}

func (a *app) version() error {
	report := versionReport{Build: update.Build{Version: holdfast.Version()}, Go: runtime.Version(), Platform: runtime.GOOS + "/" + runtime.GOARCH}
	self, err := os.Executable()
	if err == nil {
		report.SHA256, err = update.SumOf(self)
	}
	if err != nil {
		return fmt.Errorf("read this program's own file: %w", err)
	}
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, setting := range info.Settings {
			if setting.Key == "vcs.revision" {
				report.Commit = setting.Value
			}
		}
	}

	return a.print(report, func(w io.Writer) {
		var t table
		t.add("Version", report.Version)
		t.add("Build", report.SHA256)
		t.addIf("Commit", report.Commit)
		t.add("Go", report.Go+" "+report.Platform)
		t.print(w)
	})
}
