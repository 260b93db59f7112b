// Package clustertest tests that any node of a cluster serves any request. It has only tests, which run
// three gateways in one process, on a real PostgreSQL and etcd, against fakes on loopback.
package clustertest
