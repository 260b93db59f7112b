package drill

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/holdfast-gateway/holdfast/holdfasttest"
)

// CrowdTenant is the hosted tenant that a [Crowd] also talks to. Its agent is main, on the scripted model.
const CrowdTenant = "guest-house"

// Crowd is a soak's load and its audit, for gateways that the caller starts and harms.
type Crowd struct {
	// Gateway is not started. The crowd's requests go to its URL, and its peers can serve them.
	Gateway *holdfasttest.Process

	drill             *drill
	stopLoad, dismiss context.CancelFunc
	operator          sync.WaitGroup
}

// NewCrowd prepares a crowd, which must be closed. It ignores [Options.Kills].
func NewCrowd(options Options) (*Crowd, error) {
	d, err := prepare(options)
	if err != nil {
		return nil, err
	}
	return &Crowd{Gateway: d.gateway, drill: d, stopLoad: func() {}, dismiss: func() {}}, nil
}

// Arrive has a new conversation begin at every gap, unless too many are under way, until [Crowd.Finish].
func (c *Crowd) Arrive(ctx context.Context, gap time.Duration, atOnce int) {
	ctx, c.dismiss = context.WithCancel(ctx)
	loading, stopLoad := context.WithCancel(ctx)
	c.stopLoad = stopLoad

	d := c.drill
	d.people.Go(func() { d.load(ctx, loading.Done(), gap, atOnce, crowdDoors) })
	c.operator.Go(func() { d.operate(ctx) })
}

// Chat returns once a new chat has had its side effect and its answer.
func (c *Crowd) Chat(ctx context.Context) error { return c.converse(ctx, byTelegram+1, payment) }

// Round returns once a new conversation by every door has had its answer.
func (c *Crowd) Round(ctx context.Context) error { return c.converse(ctx, crowdDoors, question) }

func (c *Crowd) converse(ctx context.Context, doors door, ask int) error {
	ctx, cancel := context.WithTimeout(ctx, c.drill.Patience)
	defer cancel()

	var talking sync.WaitGroup
	for by := range doors {
		talking.Add(1)
		c.drill.begin(ctx, c.drill.ledger.open(by, kinds()[ask]), talking.Done)
	}
	if talking.Wait(); ctx.Err() != nil {
		return fmt.Errorf("wait for new conversations to be answered: %w", ctx.Err())
	}
	return nil
}

// Finish begins no more conversations, and waits for the end of the others.
func (c *Crowd) Finish(ctx context.Context) error {
	c.stopLoad()
	defer c.leave()
	return c.drill.settle(ctx)
}

// Report audits all that was asked, and its order. The gateways should have drained, so that
// a late repeat is counted too.
func (c *Crowd) Report() (Report, error) {
	report, err := c.drill.report(nil)
	report.Faults = append(report.Faults, c.drill.ledger.disorder()...)
	return report, err
}

// Close also closes the gateway and its peers.
func (c *Crowd) Close() {
	c.leave()
	c.Gateway.Close()
}

func (c *Crowd) leave() {
	c.dismiss()
	c.drill.people.Wait()
	c.operator.Wait()
}
