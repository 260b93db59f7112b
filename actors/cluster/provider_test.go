package cluster

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
	"go.etcd.io/etcd/api/v3/mvccpb"
	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/holdfast-gateway/holdfast/actors"
)

// electing is an etcd that has no leader until some time.
type electing struct {
	clientv3.Lease
	clientv3.Watcher
	until time.Time
}

func (electing) Close() error { return nil }

func (e electing) KeepAliveOnce(context.Context, clientv3.LeaseID) (*clientv3.LeaseKeepAliveResponse, error) {
	if time.Now().Before(e.until) {
		return nil, rpctypes.ErrNoLeader
	}
	return &clientv3.LeaseKeepAliveResponse{}, nil
}

// Watch gives the change that it is asked for first, and then loses its leader.
func (e electing) Watch(ctx context.Context, key string, options ...clientv3.OpOption) clientv3.WatchChan {
	responses := make(chan clientv3.WatchResponse, 2)
	defer close(responses)
	if ctx.Err() == nil && time.Now().After(e.until) {
		responses <- clientv3.WatchResponse{Events: []*clientv3.Event{{Kv: &mvccpb.KeyValue{ModRevision: clientv3.OpGet(key, options...).Rev()}}}}
	}
	responses <- clientv3.WatchResponse{Canceled: true, CancelReason: rpctypes.ErrNoLeader.Error()}
	return responses
}

func TestAMemberOutlastsAnElectionButNotTheLossOfAQuorum(t *testing.T) {
	for leaderless, want := range map[time.Duration]error{4 * time.Second: errStopped, time.Hour: actors.ErrEtcdAway} {
		synctest.Test(t, func(t *testing.T) {
			etcd := electing{until: time.Now().Add(leaderless)}
			p := &provider{client: &clientv3.Client{Lease: etcd, Watcher: etcd}}
			p.ctx, p.fall = context.WithCancelCause(t.Context())
			p.tie()
			go p.renew(etcdSilenceMax)
			time.AfterFunc(2*etcdSilenceMax, func() { p.fall(errStopped) })
			close(p.tether.released)

			var seen int64
			for response := range p.client.Watch(t.Context(), "members") {
				seen++
				require.Equal(t, seen, response.Events[0].Kv.ModRevision)
			}
			require.ErrorIs(t, context.Cause(p.ctx), want)
			require.Equal(t, leaderless < etcdSilenceMax, seen > 1)
		})
	}
}
