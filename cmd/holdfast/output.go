package main

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/holdfast-gateway/holdfast/api/client"
	"github.com/holdfast-gateway/holdfast/config"
)

// errShown fails a verb whose output has already said why.
var errShown = errors.New("the verb failed")

// print writes a verb's result: data under --json, or else what text makes of it.
func (a *app) print(data any, text func(io.Writer)) error {
	out := bufio.NewWriterSize(os.Stdout, 64<<10)
	if !a.json {
		text(out)
		return out.Flush()
	}

	encoder := json.NewEncoder(out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return errors.Join(encoder.Encode(data), out.Flush())
}

// errorReport is an error under --json.
type errorReport struct {
	Error struct {
		Code    string `json:"code"`
		Message string `json:"message"`
	} `json:"error"`
}

func (a *app) printError(err error) {
	if errors.Is(err, errShown) {
		return
	}
	var report errorReport
	report.Error.Code, report.Error.Message = errorCode(err), err.Error()
	if !a.json || a.print(report, nil) != nil {
		fmt.Fprintln(os.Stderr, "holdfast:", plain(err.Error()))
	}
}

func errorCode(err error) string {
	if refusal, ok := errors.AsType[*client.Error](err); ok {
		return refusal.Code
	}
	if _, ok := errors.AsType[*usageError](err); ok {
		return "usage"
	}
	if _, ok := errors.AsType[*config.Error](err); ok {
		return "invalid_config"
	}
	return "failed"
}

// byteSize is a number of bytes as a person reads it.
func byteSize(bytes int64) string {
	switch {
	case bytes < 1<<10:
		return fmt.Sprintf("%d B", bytes)
	case bytes < 1<<20:
		return fmt.Sprintf("%.1f KiB", float64(bytes)/(1<<10))
	}
	return fmt.Sprintf("%.1f MiB", float64(bytes)/(1<<20))
}

func localTime(t time.Time) string {
	if t.IsZero() {
		return "-"
	}
	return t.Local().Format(time.DateTime)
}
