package cluster

import (
	"context"
	"fmt"
	"time"

	"go.etcd.io/etcd/api/v3/etcdserverpb"
	clientv3 "go.etcd.io/etcd/client/v3"
)

// ProbeEtcd says why one server of etcd would not let the node join, or nil. It writes nothing.
func (n *node) ProbeEtcd(ctx context.Context, server string) error {
	client, err := clientv3.New(n.etcdSettings([]string{server}))
	if err != nil {
		return fmt.Errorf("cluster.etcd: %w", err)
	}
	defer client.Close()

	// Such a read needs a quorum. It goes round the client, which would not say why it has no connection.
	request := &etcdserverpb.RangeRequest{Key: []byte(n.etcdPrefix() + "/"), CountOnly: true}
	if _, err := etcdserverpb.NewKVClient(client.ActiveConnection()).Range(clientv3.WithRequireLeader(ctx), request); err != nil {
		return etcdError(err)
	}
	return nil
}

// Expires returns when the certificate ends that the node has read.
func (n *node) Expires() time.Time { return n.peerTLS.Certificates[0].Leaf.NotAfter }
