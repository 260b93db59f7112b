package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"unicode"

	"github.com/spf13/cobra"
	encodings "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/holdfast-gateway/holdfast/api"
)

// openInput opens a file, or standard input for "-".
func openInput(path string) (*os.File, error) {
	if path == "-" {
		return os.Stdin, nil
	}
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return nil, fmt.Errorf("%s is a folder; name a file", path)
	}
	return os.Open(path)
}

// readText reads UTF-8, or UTF-16 with a byte-order mark, up to what a request can hold.
func readText(r io.Reader, what string) (string, error) {
	data, err := io.ReadAll(io.LimitReader(transform.NewReader(r, encodings.BOMOverride(transform.Nop)), api.BodyBytesMax+1))
	switch {
	case err != nil:
		return "", fmt.Errorf("read %s: %w", what, err)
	case len(data) > api.BodyBytesMax:
		return "", fmt.Errorf("%s is over the limit of %d MB; send less at a time", what, api.BodyBytesMax/1_000_000)
	}
	return string(data), nil
}

// readInput is [readText] for what [openInput] opens.
func readInput(path, what string) (string, error) {
	file, err := openInput(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	return readText(file, what)
}

// withPassphrase gives a verb its flag, and returns the way to read the passphrase. That is
// never an argument, which every user of the machine could see.
func withPassphrase(cmd *cobra.Command, what, variable string) (read func() (string, error)) {
	path := cmd.Flags().String("passphrase-file", "", "the `FILE` that holds what "+what+" locked with (default: $"+variable+")")
	return func() (passphrase string, _ error) {
		passphrase = os.Getenv(variable)
		if cmd.Flags().Changed("passphrase-file") {
			file, err := os.Open(*path)
			if err != nil {
				return "", fmt.Errorf("--passphrase-file: %w", err)
			}
			defer file.Close()
			if passphrase, err = readText(file, "the passphrase file"); err != nil {
				return "", err
			}
			if strings.TrimSpace(passphrase) == "" {
				return "", fmt.Errorf("%s is empty; write the passphrase in it", *path)
			}
		}
		if passphrase = strings.TrimSpace(passphrase); strings.ContainsFunc(passphrase, unicode.IsControl) {
			return "", errors.New("the passphrase must be one line of text")
		}
		return passphrase, nil
	}
}
