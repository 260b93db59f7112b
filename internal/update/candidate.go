package update

import (
	"archive/tar"
	"compress/gzip"
	"context"
	"debug/buildinfo"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path"
	"runtime"
	"time"
)

const (
	mainPackage = "github.com/holdfast-gateway/holdfast/cmd/holdfast"
	trialTime   = 30 * time.Second
)

// Stage fetches the candidate of an update, and refuses it unless it is a Holdfast binary for this
// machine. It runs nothing, and a refusal leaves nothing behind.
func (f Folder) Stage(ctx context.Context, web *http.Client, id string, source Source) error {
	if err := f.create(); err != nil {
		return err
	}
	fetched, candidate := f.scratch(id+".fetched"), f.candidate(id)
	defer os.Remove(fetched)

	err := source.fetch(ctx, web, fetched)
	if err == nil {
		err = unpack(fetched, candidate)
	}
	if err == nil {
		err = recognise(candidate)
	}
	if err != nil {
		f.Unstage(id)
		return fmt.Errorf("cannot update from %s: %w", source.Label(), err)
	}
	return nil
}

// Unstage removes a candidate whose update did not begin.
func (f Folder) Unstage(id string) {
	_ = os.Remove(f.candidate(id)) // The end of the next update tries again.
}

// unpack takes the program out of a release archive. Any other file is taken for the program.
func unpack(from, to string) error {
	file, err := os.Open(from)
	if err != nil {
		return err
	}
	defer file.Close()
	unzipped, err := gzip.NewReader(file)
	if err != nil {
		return os.Rename(from, to)
	}

	content := io.LimitReader(unzipped, bytesMax)
	for archive := tar.NewReader(content); ; {
		member, err := archive.Next()
		switch {
		case errors.Is(err, io.EOF):
			return errors.New("the archive has no file named holdfast; use a release's archive, and not that of its source")
		case err == nil && (member.Typeflag != tar.TypeReg || path.Base(member.Name) != "holdfast"):
			continue
		case err == nil:
			err = write(to, archive)
		}
		if err == nil {
			_, err = io.Copy(io.Discard, content) // The archive's own checksum is at its end.
		}
		if err != nil {
			return fmt.Errorf("the archive cannot be unpacked (%w); fetch it again", err)
		}
		return nil
	}
}

func recognise(program string) error {
	info, err := buildinfo.ReadFile(program)
	if err != nil || info.Path != mainPackage {
		return errors.New("it is not a Holdfast binary, or not all of one; name that, or a release's .tar.gz")
	}
	var system, processor string
	for _, setting := range info.Settings {
		switch setting.Key {
		case "GOOS":
			system = setting.Value
		case "GOARCH":
			processor = setting.Value
		}
	}
	if system != runtime.GOOS || processor != runtime.GOARCH {
		return fmt.Errorf("it is built for %s/%s; take the one for %s/%s", system, processor, runtime.GOOS, runtime.GOARCH)
	}
	return nil
}

// Identify runs a program, to ask which build it is.
func (*Local) Identify(ctx context.Context, program string) (build Build, _ error) {
	ctx, cancel := context.WithTimeout(ctx, trialTime)
	defer cancel()
	output, err := exec.CommandContext(ctx, program, "version", "--json").Output()
	if err == nil {
		err = json.Unmarshal(output, &build)
	}
	if err != nil {
		return build, fmt.Errorf("`holdfast version` fails in it (%w); it is damaged or too old, or the state's disk is mounted noexec", err)
	}
	return build, nil
}
