// Package persistence is the contract between Holdfast's actors and the disk.
//
// When a [Commit] is reported done without an error, all of it is synced. A
// crash keeps all of it or none. After an error the outcome is unknown, so the
// owner must claim its actor again before it takes another step.
//
// Only the holder of an actor's newest [Claim] can commit for it. Every read and
// write names one tenant and cannot reach another's data; [Store.Unfinished],
// which returns addresses only, is the one exception.
//
// The store records that an effect was owed, not that it happened.
package persistence
