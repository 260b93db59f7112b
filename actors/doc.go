// Package actors is the one persistent actor that every kind of work runs on.
//
// A kind supplies a [Machine], which decides and does no I/O, and a [Worker],
// which does the I/O and decides nothing. The shell joins them in a fixed order:
//
//  1. Step the machine over the events that have arrived.
//  2. Commit the snapshot, the agenda, the records written, the inbox items
//     consumed and the items sent to other actors, in one transaction.
//  3. Once that is synced, acknowledge offers, announce facts and start effects.
//
// The stored inbox is the only queue. Proto.Actor messages merely say that there
// is something to look at, so losing one delays work and never loses it.
//
// After a panic or a failed commit the actor restarts from its snapshot, exactly
// as it would after a crash of the process.
package actors
