package api

import (
	"context"
	"net/http"

	"github.com/holdfast-gateway/holdfast/actors/session"
)

// ApprovalList is the approvals that wait, oldest first.
type ApprovalList struct {
	Approvals []session.Approval `json:"approvals"`
}

// IDPath is the parameter of the routes of one approval, delivery, job or task.
type IDPath struct {
	ID string `path:"id" maxLength:"100"`
}

func (r routes) approvalRoutes() {
	route(r, readers(), anywhere, http.MethodGet, "/approvals", "list-approvals", "List the calls that wait for an approval", r.listApprovals)
	route(r, readers(), anywhere, http.MethodGet, "/approvals/{id}", "get-approval", "Describe an approval", r.getApproval)
	route(r, admins(), anywhere, http.MethodPost, "/approvals/{id}/approve", "approve-call", "Let a call run; the first decision counts", r.approveCall)
	route(r, admins(), anywhere, http.MethodPost, "/approvals/{id}/deny", "deny-call", "Refuse a call; the first decision counts", r.denyCall)
}

func (r routes) listApprovals(ctx context.Context, who caller, _ *struct{}) (*body[ApprovalList], error) {
	approvals, err := r.Sessions.Approvals(ctx, who.tenant)
	return &body[ApprovalList]{ApprovalList{approvals}}, err
}

func (r routes) getApproval(ctx context.Context, who caller, in *IDPath) (*body[session.Approval], error) {
	approval, err := r.Sessions.Approval(ctx, who.tenant, in.ID)
	return &body[session.Approval]{approval}, err
}

type approveCallInput struct {
	IDPath
	Always bool `query:"always" doc:"Also approve this exact call from now on, in its session."`
}

func (r routes) approveCall(ctx context.Context, who caller, in *approveCallInput) (*body[session.Approval], error) {
	decision := session.Approved
	if in.Always {
		decision = session.ApprovedAlways
	}
	approval, err := r.Sessions.Decide(ctx, who.tenant, in.ID, who.origin(apiSenderName), decision)
	return &body[session.Approval]{approval}, err
}

func (r routes) denyCall(ctx context.Context, who caller, in *IDPath) (*body[session.Approval], error) {
	approval, err := r.Sessions.Decide(ctx, who.tenant, in.ID, who.origin(apiSenderName), session.Denied)
	return &body[session.Approval]{approval}, err
}
