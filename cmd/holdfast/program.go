package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
)

// executable returns this program's file. Once that has been replaced, the system names the old one.
func executable() (string, error) {
	self, err := os.Executable()
	if err != nil {
		return "", fmt.Errorf("find this program's own file: %w", err)
	}
	return self, nil
}

// ownFile follows a link, so that an update replaces the program and not the link to it.
func ownFile() (string, error) {
	self, err := executable()
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(self)
}

// ownProgram prefers the name that the program was run by. That may be a link
// which outlives the file, as a package manager's does.
func ownProgram() (string, error) {
	self, err := executable()
	if err != nil {
		return "", err
	}
	file, err := os.Stat(self)
	if err != nil {
		return "", fmt.Errorf("%w; put the program where the service's user can run it, such as /usr/local/bin", err)
	}
	named, _ := exec.LookPath(os.Args[0]) // If it is not found, it is not the same file.
	if same, _ := os.Stat(named); os.SameFile(file, same) {
		return filepath.Abs(named)
	}
	return self, nil
}
