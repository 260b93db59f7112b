package api

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"net/http"
	"strconv"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/holdfast-gateway/holdfast/actors"
	"github.com/holdfast-gateway/holdfast/actors/cron"
	"github.com/holdfast-gateway/holdfast/actors/delivery"
	"github.com/holdfast-gateway/holdfast/actors/quota"
	"github.com/holdfast-gateway/holdfast/actors/session"
	"github.com/holdfast-gateway/holdfast/actors/task"
	"github.com/holdfast-gateway/holdfast/channels"
	"github.com/holdfast-gateway/holdfast/config"
	"github.com/holdfast-gateway/holdfast/internal/archive"
	"github.com/holdfast-gateway/holdfast/persistence"
	"github.com/holdfast-gateway/holdfast/tenants"
)

// CodeRestarting marks the 503 of a gateway that is stopping. The request may be sent again.
const CodeRestarting = "gateway-restarting"

// problem is a refusal, which each of the two APIs writes in its own shape.
type problem struct {
	status     int
	code       string
	message    string
	param      string // the request field at fault
	retryAfter time.Duration
	again      bool // nothing came of the request, and another node may serve it
}

func (p *problem) Error() string { return p.message }

func invalid(param, format string, args ...any) *problem {
	return &problem{status: http.StatusBadRequest, code: "invalid_request", param: param, message: fmt.Sprintf(format, args...)}
}

func tooLarge() *problem {
	return &problem{
		status: http.StatusRequestEntityTooLarge, code: "request_too_large",
		message: fmt.Sprintf("the request is over the limit of %d MB; send less at a time", BodyBytesMax/1_000_000),
	}
}

// classify turns any error into the refusal that a caller gets.
func (s *server) classify(ctx context.Context, err error) *problem {
	if errors.Is(err, context.Canceled) && !errors.Is(err, actors.ErrUnanswered) {
		err = cmp.Or(context.Cause(ctx), err)
	}
	if p, ok := errors.AsType[*problem](err); ok {
		return p
	}
	as := func(status int, code string) *problem {
		return &problem{status: status, code: code, message: err.Error()}
	}
	// What a store says of its trouble names paths on the host.
	private := func(status int, code, instead string) *problem {
		if !fromOperator(ctx) {
			return &problem{status: status, code: code, message: instead}
		}
		return as(status, code)
	}
	if p := clusterProblem(ctx, err); p != nil {
		return p
	}
	if exceeded, ok := errors.AsType[*quota.Exceeded](err); ok {
		return &problem{status: http.StatusTooManyRequests, code: "quota_" + string(exceeded.Quota), message: exceeded.Reason, retryAfter: exceeded.RetryAfter}
	}
	if _, ok := errors.AsType[*config.Error](err); ok {
		return as(http.StatusBadRequest, "invalid_settings")
	}
	switch {
	case errors.Is(err, tenants.ErrRevoked):
		return as(http.StatusUnauthorized, "invalid_api_key")
	case errors.Is(err, tenants.ErrSuspended):
		return as(http.StatusForbidden, "tenant_suspended")
	case errors.Is(err, tenants.ErrOperatorOnly):
		return as(http.StatusForbidden, "forbidden")
	case errors.Is(err, tenants.ErrConflict), errors.Is(err, persistence.ErrNotEmpty):
		return as(http.StatusConflict, "tenant_conflict")
	case errors.Is(err, tenants.ErrBadKey), errors.Is(err, tenants.ErrBadExport), errors.Is(err, archive.ErrInvalid):
		return as(http.StatusBadRequest, "invalid_request")
	case errors.Is(err, actors.ErrNotRunning):
		return &problem{status: http.StatusConflict, code: "tenant_not_running", message: err.Error() + "; if it is suspended, `holdfast tenants resume` starts it"}
	case errors.Is(err, actors.ErrPaused):
		return as(http.StatusConflict, "restored_paused")
	case errors.Is(err, session.ErrBusy):
		return as(http.StatusConflict, "session_busy")
	case errors.Is(err, actors.ErrStopped), errors.Is(err, persistence.ErrClosed), errors.Is(err, context.Canceled):
		return &problem{
			status: http.StatusServiceUnavailable, code: CodeRestarting,
			message: "the gateway is restarting; send the request again in a moment",
		}
	case errors.Is(err, actors.ErrHeld):
		return &problem{status: http.StatusServiceUnavailable, code: CodeSuspended, message: "the gateway is suspended; send the request again in a while", retryAfter: 5 * time.Second}
	case errors.Is(err, persistence.ErrDiskFull):
		return private(http.StatusServiceUnavailable, "disk_full", "the gateway's disk is nearly full; send the request again once the operator has made room")
	case errors.Is(err, actors.ErrRestarting):
		return as(http.StatusServiceUnavailable, "session_restarting")
	case errors.Is(err, session.ErrQueueFull):
		return as(http.StatusTooManyRequests, "session_queue_full")
	case errors.Is(err, session.ErrTombstoned):
		return as(http.StatusConflict, "session_tombstoned")
	case errors.Is(err, channels.ErrTooManyPaired):
		return as(http.StatusConflict, "too_many_paired")
	case errors.Is(err, session.ErrApprovalClosed):
		return as(http.StatusConflict, "approval_closed")
	case errors.Is(err, delivery.ErrNotHeld):
		return as(http.StatusConflict, "not_held")
	case errors.Is(err, cron.ErrRunning):
		return as(http.StatusConflict, "job_running")
	case errors.Is(err, task.ErrEnded):
		return as(http.StatusConflict, "task_ended")
	case errors.Is(err, cron.ErrInvalid):
		return as(http.StatusBadRequest, "invalid_job")
	case errors.Is(err, session.ErrKeyReused):
		return as(http.StatusUnprocessableEntity, "idempotency_key_reused")
	case errors.Is(err, session.ErrBadName):
		return as(http.StatusBadRequest, "invalid_session")
	case errors.Is(err, session.ErrNoSession), errors.Is(err, session.ErrNoTurn), errors.Is(err, session.ErrNoAgent),
		errors.Is(err, session.ErrNoApproval), errors.Is(err, delivery.ErrNoDelivery),
		errors.Is(err, channels.ErrNoPairing), errors.Is(err, channels.ErrNoChannel), errors.Is(err, cron.ErrNoJob), errors.Is(err, task.ErrNoTask),
		errors.Is(err, tenants.ErrNoTenant), errors.Is(err, tenants.ErrNoKey):
		return as(http.StatusNotFound, "not_found")
	}
	s.Runtime.Log.WithField("subsystem", "api").WithError(err).Error("a request failed")
	return private(http.StatusInternalServerError, "internal_error", "the request failed; the operator can find the cause in the gateway's log")
}

// headers tell a client whether to send the request again. Stock OpenAI clients
// would otherwise retry a 409 or a 502, which only joins the same ended turn.
func (p *problem) headers() http.Header {
	retry := p.status == http.StatusServiceUnavailable || p.status == http.StatusTooManyRequests || p.status == http.StatusInternalServerError
	headers := http.Header{"X-Should-Retry": {strconv.FormatBool(retry && p.retryAfter < time.Minute)}} // They wait no longer than that.
	if retry {
		headers.Set("Retry-After", strconv.Itoa(max(1, int(math.Ceil(p.retryAfter.Seconds())))))
	}
	if p.again {
		headers.Set(headerAgain, "true")
	}
	if p.status == http.StatusUnauthorized {
		headers.Set("WWW-Authenticate", "Bearer")
	}
	return headers
}

func (p *problem) write(w http.ResponseWriter, contentType string, body any) {
	for name, values := range p.headers() {
		w.Header()[name] = values
	}
	w.Header().Set("Content-Type", contentType)
	w.WriteHeader(p.status)
	_ = json.NewEncoder(w).Encode(body) // A caller that has gone needs no answer.
}

type openAIError struct {
	Error struct {
		Message string  `json:"message"`
		Type    string  `json:"type"`
		Param   *string `json:"param"`
		Code    string  `json:"code"`
	} `json:"error"`
}

func (p *problem) openAI() openAIError {
	var body openAIError
	body.Error.Message, body.Error.Code, body.Error.Type = p.message, p.code, "invalid_request_error"
	if p.status >= http.StatusInternalServerError {
		body.Error.Type = "server_error"
	}
	if p.param != "" {
		body.Error.Param = &p.param
	}
	return body
}

func (p *problem) writeOpenAI(w http.ResponseWriter) { p.write(w, "application/json", p.openAI()) }

func (p *problem) native() *huma.ErrorModel {
	return &huma.ErrorModel{Type: p.code, Title: http.StatusText(p.status), Status: p.status, Detail: p.message}
}

func (p *problem) writeNative(w http.ResponseWriter) {
	p.write(w, "application/problem+json", p.native())
}

func writeJSON[T any](w http.ResponseWriter, status int, body T) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = w.Write(append(actors.Encode(body), '\n')) // A caller that has gone needs no answer.
}
