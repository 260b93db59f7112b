// Package postgres is a [persistence.Store] in a PostgreSQL database, for one gateway
// or for the nodes of a cluster.
//
// Whoever writes has a lease, and each lease has one writer. That merges the commits
// that wait into one transaction, sent in one round trip, whose first statement checks
// the lease and the shards and locks the writer's row. Ending a lease deletes that row.
// So it waits for a transaction that is under way, and no later one gets past its first
// statement.
//
// The row also says which attempt landed last. After any failure the writer bars that
// attempt and reads the row, and so knows whether to report success or to send it again.
//
// Claims live in memory. Reads of single records and inboxes are merged as commits are.
package postgres
