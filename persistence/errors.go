package persistence

import "errors"

// Errors that a Store returns, wrapped with their cause and remedy.
var (
	ErrFenced       = errors.New("the actor has a newer owner")
	ErrInvalid      = errors.New("invalid use of the store")
	ErrTooLarge     = errors.New("too large to store")
	ErrNoBlob       = errors.New("no such blob")
	ErrNotEmpty     = errors.New("the tenant has data already")
	ErrClosed       = errors.New("the store is closed")
	ErrLocked       = errors.New("another gateway is using this state")
	ErrUnavailable  = errors.New("the database cannot be reached")
	ErrDiskFull     = errors.New("the disk is nearly full")
	ErrFormatTooNew = errors.New("the store's format is too new")
)
