// Package scenario holds tests of the whole gateway, in one process and on a fake
// clock. The actors and the HTTP API are real. The store is in memory, and the
// model, the tools and the chat platform are scripted.
package scenario
