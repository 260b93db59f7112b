package main

import (
	"errors"
	"fmt"
	"os"
	"os/user"
	"strconv"
	"syscall"
)

// account is the user that a service runs as.
type account struct {
	name, home string
	uid, gid   int
}

func ownAccount() account {
	own := account{name: strconv.Itoa(os.Getuid()), home: os.Getenv("HOME"), uid: os.Getuid(), gid: os.Getgid()}
	if known, err := user.Current(); err == nil {
		own.name = known.Username
	}
	return own
}

func lookUpAccount(name string) (account, error) {
	known, err := user.Lookup(name)
	if err != nil {
		return account{}, fmt.Errorf("%w; create that user, or name another with --run-as", err)
	}
	found := account{name: known.Username, home: known.HomeDir}
	found.uid, _ = strconv.Atoi(known.Uid) // They are numbers on Linux and macOS.
	found.gid, _ = strconv.Atoi(known.Gid)
	return found, nil
}

// moveIn has ~ mean the account's home from now on.
func (u account) moveIn() error {
	if u.home == "" {
		return errors.New("the service's user has no home; set HOME")
	}
	return os.Setenv("HOME", u.home)
}

// act runs f with the account's home and rights. So what f reads, the service can
// read too, and what it writes is the service's own.
func (u account) act(f func() error) (err error) {
	if err := u.moveIn(); err != nil {
		return err
	}
	if uid, gid := os.Geteuid(), os.Getegid(); uid != u.uid {
		defer func() { err = errors.Join(err, syscall.Seteuid(uid), syscall.Setegid(gid)) }()
		if err := errors.Join(syscall.Setegid(u.gid), syscall.Seteuid(u.uid)); err != nil {
			return fmt.Errorf("act as %s: %w", u.name, err)
		}
	}
	return f()
}
