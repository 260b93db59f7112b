package cluster

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/holdfast-gateway/holdfast/actors"
)

// tether stands between Proto.Actor's provider and its etcd client. Left alone the provider waits for etcd
// without limit, misses what happens between its first read and its watch, takes a second lease, puts a
// dropped member back under its blocklisted identity, and tells nobody that etcd is away.
//
// Its two goroutines also read its shutdown flag without a lock. Both are kept waiting here until that is set.
type tether struct {
	revision   int64 // of the first read, and then of the last change
	registered atomic.Bool

	watching, parked, released chan struct{}
}

func (p *provider) tie() {
	p.tether.watching, p.tether.parked, p.tether.released = make(chan struct{}), make(chan struct{}), make(chan struct{})
	p.client.KV = tetheredKV{p.client.KV, p}
	p.client.Lease = tetheredLease{p.client.Lease, p}
	p.client.Watcher = tetheredWatcher{p.client.Watcher, p}
}

type tetheredKV struct {
	clientv3.KV
	p *provider
}

func (t tetheredKV) Get(_ context.Context, key string, options ...clientv3.OpOption) (*clientv3.GetResponse, error) {
	ctx, cancel := context.WithTimeout(t.p.ctx, etcdPatience)
	defer cancel()
	response, err := t.KV.Get(ctx, key, options...)
	if err == nil {
		t.p.tether.revision = response.Header.Revision
	}
	return response, err
}

// Put registers the member, once.
func (t tetheredKV) Put(_ context.Context, key, value string, options ...clientv3.OpOption) (*clientv3.PutResponse, error) {
	if t.p.tether.registered.Swap(true) {
		return &clientv3.PutResponse{}, nil
	}
	<-t.p.tether.watching
	ctx, cancel := context.WithTimeout(t.p.ctx, etcdPatience)
	defer cancel()
	return t.KV.Put(ctx, key, value, options...)
}

// Delete leaves the key to go with the lease.
func (tetheredKV) Delete(context.Context, string, ...clientv3.OpOption) (*clientv3.DeleteResponse, error) {
	return &clientv3.DeleteResponse{}, nil
}

type tetheredLease struct {
	clientv3.Lease
	p *provider
}

func (t tetheredLease) Grant(context.Context, int64) (*clientv3.LeaseGrantResponse, error) {
	return &clientv3.LeaseGrantResponse{ID: t.p.lease}, nil
}

// KeepAlive leaves that to [provider.renew].
func (t tetheredLease) KeepAlive(context.Context, clientv3.LeaseID) (<-chan *clientv3.LeaseKeepAliveResponse, error) {
	close(t.p.tether.parked)
	<-t.p.tether.released
	return nil, errStopped
}

type tetheredWatcher struct {
	clientv3.Watcher
	p *provider
}

// Watch goes on from the first read, and through an election. A member whose watch breaks otherwise has lost
// track of the others, and falls out.
func (t tetheredWatcher) Watch(_ context.Context, key string, options ...clientv3.OpOption) clientv3.WatchChan {
	close(t.p.tether.watching)
	changes := make(chan clientv3.WatchResponse)
	go func() {
		defer close(changes)
		err := t.pass(changes, key, options)
		for errors.Is(err, rpctypes.ErrNoLeader) && t.p.ctx.Err() == nil {
			time.Sleep(retryFirst)
			err = t.pass(changes, key, options)
		}
		t.p.fall(fmt.Errorf("%w: %w", actors.ErrEtcdAway, err))
		<-t.p.tether.released
	}()
	return changes
}

// pass returns why one watch has ended.
func (t tetheredWatcher) pass(changes chan<- clientv3.WatchResponse, key string, options []clientv3.OpOption) error {
	for response := range t.Watcher.Watch(t.p.ctx, key, append(options, clientv3.WithRev(t.p.tether.revision+1))...) {
		if err := response.Err(); err != nil {
			return err
		}
		for _, event := range response.Events {
			t.p.tether.revision = event.Kv.ModRevision
		}
		changes <- response
	}
	return errors.New("its watch has ended")
}
