package session

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/holdfast-gateway/holdfast/actors"
	"github.com/holdfast-gateway/holdfast/agent"
	"github.com/holdfast-gateway/holdfast/persistence"
)

// Why an approval cannot be decided.
var (
	ErrNoApproval     = errors.New("no such approval")
	ErrApprovalClosed = errors.New("that approval is closed already")
)

// approvalsListMax is how many waiting approvals a listing returns.
const approvalsListMax = 1000

// ApprovalState is where an approval stands.
type ApprovalState string

// The states of an approval. All but the first are final.
const (
	Waiting        ApprovalState = "waiting"
	Approved       ApprovalState = "approved"
	ApprovedAlways ApprovalState = "approved always"
	Denied         ApprovalState = "denied"
	Expired        ApprovalState = "expired"
	Withdrawn      ApprovalState = "withdrawn" // its turn was stopped or steered
)

// Approval is a call that needs an owner's word, or needed it.
type Approval struct {
	ID        string        `json:"id"`
	State     ApprovalState `json:"state" enum:"waiting,approved,approved always,denied,expired,withdrawn"`
	Session   Name          `json:"session"`
	Turn      string        `json:"turn"`
	Sender    string        `json:"sender" doc:"Whose turn made the call."`
	Tool      string        `json:"tool"`
	Arguments string        `json:"arguments"`
	Reason    string        `json:"reason"`
	Asked     time.Time     `json:"asked"`
	Expires   time.Time     `json:"expires"`
	By        string        `json:"by,omitempty" doc:"Who decided."`
}

func openApprovalKey(id string) persistence.Key { return persistence.NewKey("approval", "open", id) }
func closedApprovalKey(id string) persistence.Key {
	return persistence.NewKey("approval", "closed", id)
}

// Approvals lists those that wait, oldest first.
func (s *Service) Approvals(ctx context.Context, tenant persistence.Tenant) ([]Approval, error) {
	records, err := s.runtime.Store.Scan(ctx, tenant, persistence.Range{Prefix: persistence.NewKey("approval", "open"), Limit: approvalsListMax})
	if err != nil {
		return nil, err
	}
	approvals, err := actors.DecodeAll[Approval](records)
	slices.SortFunc(approvals, func(a, b Approval) int { return a.Asked.Compare(b.Asked) })
	return approvals, err
}

// Approval describes one that waits, or was closed in the last week.
func (s *Service) Approval(ctx context.Context, tenant persistence.Tenant, id string) (Approval, error) {
	var approval Approval
	id = strings.ToLower(id)
	for _, key := range []persistence.Key{openApprovalKey(id), closedApprovalKey(id)} { // In the order in which it moves.
		if found, err := actors.Read(ctx, s.runtime.Store, tenant, key, &approval); found || err != nil {
			return approval, err
		}
	}
	return approval, fmt.Errorf("%w as %q", ErrNoApproval, id)
}

// Decide closes an approval as Approved, ApprovedAlways or Denied, exactly as the
// command would in its session. Repeating the decision that closed it is no error.
func (s *Service) Decide(ctx context.Context, tenant persistence.Tenant, id string, by Origin, decision ApprovalState) (Approval, error) {
	approval, err := s.Approval(ctx, tenant, id)
	if err != nil {
		return approval, err
	}
	if approval.State == Waiting {
		now := s.runtime.Scheduler.Now()
		input := Input{Turn: s.runtime.Scheduler.NewID(now), Time: now, Origin: by, Command: CommandApprove, Parts: agent.Text(approval.ID)}
		switch decision {
		case ApprovedAlways:
			input.Parts = agent.Text(approval.ID + " always")
		case Denied:
			input.Command = CommandDeny
		}
		if err := s.order(ctx, order{Tenant: tenant, Session: approval.Session, Input: &input}); err != nil {
			return approval, err
		}
		if approval, err = s.Approval(ctx, tenant, id); err != nil {
			return approval, err
		}
	}
	if approval.State != decision {
		return approval, fmt.Errorf("%w: %s", ErrApprovalClosed, approval.State)
	}
	return approval, nil
}
