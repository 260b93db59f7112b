package api

import (
	"context"
	"net/http"

	"github.com/holdfast-gateway/holdfast/actors/delivery"
)

// DeliveryPage is some of a tenant's deliveries, newest first.
type DeliveryPage struct {
	Deliveries []delivery.Delivery `json:"deliveries"`
	Next       string              `json:"next,omitempty" doc:"Pass it as after, to get the next page."`
}

func (r routes) deliveryRoutes() {
	route(r, readers(), atHome, http.MethodGet, "/deliveries", "list-deliveries", "List messages to chats", r.listDeliveries)
	route(r, readers(), atHome, http.MethodGet, "/deliveries/{id}", "get-delivery", "Describe a delivery, with its receipts and what is held", r.getDelivery)
	route(r, admins(), atHome, http.MethodPost, "/deliveries/{id}/resend", "resend-delivery", "Send again what is held of a delivery", r.resendDelivery)
}

type listDeliveriesInput struct {
	Held  bool   `query:"held" doc:"Only those that can be sent again."`
	After string `query:"after" maxLength:"100"`
	Limit int    `query:"limit" minimum:"1" maximum:"1000" default:"50"`
}

func (r routes) listDeliveries(ctx context.Context, who caller, in *listDeliveriesInput) (*body[DeliveryPage], error) {
	list := r.Deliveries.List
	if in.Held {
		list = r.Deliveries.ListHeld
	}
	deliveries, err := list(ctx, who.tenant, in.After, in.Limit+1)
	var page DeliveryPage
	page.Deliveries, page.Next = paged(deliveries, in.Limit, func(d delivery.Delivery) string { return d.ID })
	return &body[DeliveryPage]{page}, err
}

func (r routes) getDelivery(ctx context.Context, who caller, in *IDPath) (*body[delivery.Detail], error) {
	detail, err := r.Deliveries.Get(ctx, who.tenant, in.ID)
	return &body[delivery.Detail]{detail}, err
}

func (r routes) resendDelivery(ctx context.Context, who caller, in *IDPath) (*struct{}, error) {
	return nil, r.Deliveries.SendAgain(ctx, who.tenant, in.ID)
}
