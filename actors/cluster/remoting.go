package cluster

import (
	"context"
	"fmt"
	"net"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/asynkron/protoactor-go/actor"
	"github.com/asynkron/protoactor-go/remote"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/keepalive"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/wrapperspb"
)

// streamWindow is fixed, which spares gRPC a round trip after each message to estimate it.
const streamWindow = 4 << 20

// remoting is Proto.Actor's, seen as connections that each carry frames one way, in order, until they break.
//
// Proto.Actor keeps an endpoint for each address, which queues without limit, drops what it has when it
// fails, and is then replaced unseen. So each connection has an address of its own, which is never used
// again, and its gRPC stream is watched for what has been written and for errors.
type remoting struct {
	remote  *remote.Remote
	count   atomic.Uint64
	dialing sync.Map // of *connection, by its address, until it has a stream
}

func (n *node) startRemoting(system *actor.ActorSystem, in *receiver) (_ *remoting, err error) {
	// What arrives has its connection's address, and Proto.Actor's own resolver would send it on.
	system.ProcessRegistry.RegisterAddressResolver(func(*actor.PID) (actor.Process, bool) { return in, true })

	r := &remoting{}
	secure := credentials.NewTLS(n.peerTLS)
	host := strings.TrimSuffix(net.JoinHostPort(n.listen.host, ""), ":") // with the brackets of IPv6
	settings := remote.Configure(host, n.listen.port,
		remote.WithAdvertisedHost(n.cfg.Advertise),
		remote.WithEndpointWriterQueueSize(64), // It grows, and would start at a million.
		remote.WithDialOptions(grpc.WithTransportCredentials(secure), grpc.WithNoProxy(), grpc.WithStreamInterceptor(r.openStream),
			grpc.WithStaticStreamWindowSize(streamWindow), grpc.WithStaticConnWindowSize(streamWindow)),
		remote.WithServerOptions(grpc.Creds(secure), grpc.ConnectionTimeout(connectPatience),
			grpc.StaticStreamWindowSize(streamWindow), grpc.StaticConnWindowSize(streamWindow),
			grpc.KeepaliveParams(keepalive.ServerParameters{Time: 5 * time.Second, Timeout: 5 * time.Second})),
	)
	settings.MaxRetryCount = 1
	r.remote = remote.NewRemote(system, settings)

	defer func() {
		if failure := recover(); failure != nil { // That is how it says that it cannot listen.
			err = listenError(fmt.Errorf("%v", failure))
		}
	}()
	r.remote.Start()
	return r, nil
}

// close comes after that of every connection. A graceful shutdown has nothing to add, and can panic.
func (r *remoting) close() { r.remote.Shutdown(false) }

// receiver is a process without a mailbox, so that a node which falls behind slows the sender.
type receiver struct {
	identity string
	take     func(frame []byte)
}

func (r *receiver) SendUserMessage(to *actor.PID, message any) {
	if frame, ok := message.(*wrapperspb.BytesValue); ok && to.Id == r.identity {
		r.take(frame.Value)
	}
}

func (*receiver) SendSystemMessage(*actor.PID, any) {}
func (*receiver) Stop(*actor.PID)                   {}

// connection leads to one life of another node. It is dialled when the first frame is sent.
type connection struct {
	remoting *remoting
	to       *actor.PID
	link     *link
	ctx      context.Context
	cancel   context.CancelFunc

	unwritten atomic.Int64 // bytes in Proto.Actor's queue
}

func (r *remoting) connect(k *link) *connection {
	// gRPC dials the path of this URL, and checks the certificate against it. It ignores the number.
	at := fmt.Sprintf("passthrough://%d/%s", r.count.Add(1), k.peer.Address)
	c := &connection{remoting: r, to: actor.NewPID(at, k.peer.Identity), link: k}
	c.ctx, c.cancel = context.WithCancel(context.Background())
	r.dialing.Store(at, c)
	return c
}

// send does not block.
func (c *connection) send(frame []byte) {
	message := wrapperspb.Bytes(frame)
	c.unwritten.Add(int64(proto.Size(message)))
	c.remoting.remote.SendMessage(c.to, nil, message, nil, 0)
}

// close fails the stream, and at that Proto.Actor stops the endpoint.
func (c *connection) close() {
	c.remoting.dialing.Delete(c.to.Address)
	c.cancel()
}

func (r *remoting) openStream(ctx context.Context, desc *grpc.StreamDesc, client *grpc.ClientConn, method string, open grpc.Streamer, options ...grpc.CallOption) (grpc.ClientStream, error) {
	hangUp := func() { _ = client.Close() } // It fails only if it has been closed.
	found, ok := r.dialing.LoadAndDelete(client.Target())
	if !ok {
		hangUp()
		return nil, net.ErrClosed
	}
	c := found.(*connection)
	context.AfterFunc(c.ctx, hangUp)
	stream, err := open(ctx, desc, client, method, options...)
	if err != nil {
		c.link.broke(c, err)
		return nil, err
	}
	return watchedStream{stream, c}, nil
}

type watchedStream struct {
	grpc.ClientStream
	c *connection
}

// SendMsg returns once gRPC has room for a batch.
func (s watchedStream) SendMsg(message any) error {
	if err := s.ClientStream.SendMsg(message); err != nil {
		s.c.link.broke(s.c, err)
		return err
	}
	written := 0
	for _, envelope := range message.(*remote.RemoteMessage).GetMessageBatch().GetEnvelopes() {
		written += len(envelope.MessageData)
	}
	if before := s.c.unwritten.Add(-int64(written)) + int64(written); before >= unwrittenMax {
		s.c.link.resume()
	}
	return nil
}

func (s watchedStream) RecvMsg(message any) error {
	err := s.ClientStream.RecvMsg(message)
	if err != nil {
		s.c.link.broke(s.c, err)
	}
	return err
}
