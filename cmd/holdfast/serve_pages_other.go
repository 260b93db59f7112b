//go:build !linux

package main

func unmapStartUp() {}
