// Package holdfasttest is the world around a gateway, for testing one: a scripted
// model, a fake Telegram, and a harness that kills and restarts a real process.
//
// It does not import package testing, so that `holdfast drill` can use it too.
package holdfasttest
