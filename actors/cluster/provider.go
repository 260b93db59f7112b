package cluster

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"reflect"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	protocluster "github.com/asynkron/protoactor-go/cluster"
	"github.com/asynkron/protoactor-go/cluster/clusterproviders/etcd"
	"go.etcd.io/etcd/api/v3/etcdserverpb"
	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
	clientv3 "go.etcd.io/etcd/client/v3"
	"go.uber.org/zap"
	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
	"google.golang.org/grpc/status"

	"github.com/holdfast-gateway/holdfast/actors"
)

const (
	// membersKey is Proto.Actor's name for every cluster. It reads members by a bare prefix, so that
	// under their own names "prod" would have those of "prod2".
	membersKey = "members"

	etcdPatience = 2 * time.Second
	renewGap     = 400 * time.Millisecond
	// shortestMemberTerm is the least time for which etcd keeps a silent member.
	shortestMemberTerm = 3 * time.Second
	// etcdSilenceMax outlasts the election after etcd's leader has died, which takes 1 to 2 s, and twice that if the
	// vote is split. All nodes would otherwise abort their work at once. A member bears no more than its term.
	etcdSilenceMax = 5 * time.Second
)

// provider is Proto.Actor's for etcd, bound to one life.
type provider struct {
	*etcd.Provider
	client *clientv3.Client
	lease  clientv3.LeaseID

	ctx  context.Context
	fall context.CancelCauseFunc

	started  bool
	renewing sync.WaitGroup
	tether   tether
}

func (n *node) etcdPrefix() string { return "/holdfast/" + url.PathEscape(n.cfg.Name) }

func (n *node) etcdSettings(servers []string) clientv3.Config {
	redial := backoff.Config{BaseDelay: 100 * time.Millisecond, Multiplier: 1.5, Jitter: 0.2, MaxDelay: time.Second}
	return clientv3.Config{
		Endpoints: servers, TLS: n.etcdTLS, Logger: zap.NewNop(),
		DialKeepAliveTime: 10 * time.Second, DialKeepAliveTimeout: etcdPatience,
		DialOptions: []grpc.DialOption{grpc.WithNoProxy(), grpc.WithConnectParams(grpc.ConnectParams{Backoff: redial, MinConnectTimeout: etcdPatience})},
	}
}

// newProvider returns one that has a lease in etcd, and calls fall when that cannot be renewed.
func (n *node) newProvider(ctx context.Context, fall context.CancelCauseFunc) (*provider, error) {
	inner, err := etcd.NewWithConfig(n.etcdPrefix(), n.etcdSettings(n.cfg.Etcd))
	if err != nil {
		return nil, fmt.Errorf("cluster.etcd: %w", err)
	}
	// It neither closes its client nor lets anyone else, and each life would leave one running.
	client := (*clientv3.Client)(reflect.ValueOf(inner).Elem().FieldByName("client").UnsafePointer())

	p := &provider{Provider: inner, client: client, ctx: clientv3.WithRequireLeader(ctx), fall: fall}
	term := max(n.cfg.Lease, shortestMemberTerm)
	if err := p.grant(term); err != nil {
		_ = client.Close() // It has nothing to lose.
		return nil, err
	}
	p.tie()
	p.renewing.Go(func() { p.renew(min(term, etcdSilenceMax)) })
	return p, nil
}

// grant goes round the client, which would wait for a connection and then not say why there was none.
func (p *provider) grant(term time.Duration) error {
	ctx, cancel := context.WithTimeout(p.ctx, etcdPatience)
	defer cancel()
	request := &etcdserverpb.LeaseGrantRequest{TTL: int64(term.Round(time.Second) / time.Second)}
	granted, err := etcdserverpb.NewLeaseClient(p.client.ActiveConnection()).LeaseGrant(ctx, request)
	if err != nil {
		return etcdError(err)
	}
	p.lease = clientv3.LeaseID(granted.ID)
	return nil
}

func (p *provider) start(c *protocluster.Cluster) error {
	p.started = true
	if err := p.StartMember(c); err != nil {
		return etcdError(err)
	}
	<-p.tether.parked
	return nil
}

// renew counts attempts and not time, so that a pause of this process is not held against etcd.
// They overlap, since each may go to another server.
func (p *provider) renew(silence time.Duration) {
	tick := time.NewTicker(renewGap)
	defer tick.Stop()
	for unanswered := new(atomic.Int64); ; {
		select {
		case <-tick.C:
		case <-p.ctx.Done():
			return
		}
		if unanswered.Add(1) > int64(silence/renewGap) {
			p.fall(fmt.Errorf("%w: it has not answered for %v", actors.ErrEtcdAway, silence))
			return
		}
		p.renewing.Go(func() {
			ctx, cancel := context.WithTimeout(p.ctx, etcdPatience)
			defer cancel()
			switch _, err := p.client.KeepAliveOnce(ctx, p.lease); {
			case err == nil:
				unanswered.Store(0)
			case errors.Is(err, rpctypes.ErrLeaseNotFound):
				p.fall(errDropped)
			}
		})
	}
}

// close comes after its context has ended.
func (p *provider) close() {
	p.renewing.Wait()
	if p.started {
		_ = p.Shutdown(true) // The tether leaves it nothing that can fail.
	}
	close(p.tether.released)

	ctx, cancel := context.WithTimeout(context.WithoutCancel(p.ctx), partingPatience)
	defer cancel()
	// Round the client again, so as not to wait for a server that is known to be away. The lease then runs out.
	_, _ = etcdserverpb.NewLeaseClient(p.client.ActiveConnection()).LeaseRevoke(ctx, &etcdserverpb.LeaseRevokeRequest{ID: int64(p.lease)})
	_ = p.client.Close()
}

// etcdError tells a refusal from an absence. gRPC passes on only the text of a failed handshake.
func etcdError(err error) error {
	text := status.Convert(err).Message()
	for _, refusal := range []string{"x509: ", "remote error: tls: ", "does not look like a TLS handshake", "permission denied", "user name is empty"} {
		if strings.Contains(text, refusal) && !strings.Contains(text, "while dialing") {
			return fmt.Errorf("%w: %s; check cluster.etcd, etcd_ca, etcd_cert and etcd_key, and that the certificate's user may write under /holdfast/", errEtcdTrust, text)
		}
	}
	return fmt.Errorf("%w: %s; check that it runs, and the scheme, host and port in cluster.etcd", actors.ErrEtcdAway, text)
}
