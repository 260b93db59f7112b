package api

import (
	"context"
	"errors"
	"net/http"

	"github.com/holdfast-gateway/holdfast/actors"
	"github.com/holdfast-gateway/holdfast/persistence"
)

// The codes of the 503s that come of a cluster or a database. After the first two nothing has come of the request.
const (
	CodeMoving          = "work-moving"
	CodeOutside         = "node-outside-cluster"
	CodeUnanswered      = "node-unanswered"
	CodeDatabaseMissing = "database-unavailable"
)

const inDoubt = "so it is not known whether the request took effect; a message can be sent again safely with the same Idempotency-Key"

// clusterProblem returns the refusal for trouble between nodes or with their database, or nil. Only
// the operator is told the cause, which names nodes and addresses.
func clusterProblem(ctx context.Context, err error) *problem {
	p := &problem{status: http.StatusServiceUnavailable}
	switch {
	case errors.Is(err, actors.ErrUnanswered), errors.Is(err, persistence.ErrFenced): // A commit may land just before its lease ends.
		p.code, p.message = CodeUnanswered, "the node that does this work has not answered, "+inDoubt
	case errors.Is(err, actors.ErrMoved):
		p.code, p.message, p.again = CodeMoving, "this work is moving between nodes; send the request again in a moment", true
	case errors.Is(err, actors.ErrOutside):
		p.code, p.message = CodeOutside, "this node is out of touch with its cluster; send the request again in a moment, or to another node"
	case errors.Is(err, persistence.ErrUnavailable):
		p.code, p.message = CodeDatabaseMissing, "the database cannot be reached, "+inDoubt
	default:
		return nil
	}
	if fromOperator(ctx) {
		p.message += " (" + err.Error() + ")"
	}
	return p
}
