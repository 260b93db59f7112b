package api

import (
	"context"
	"net/http"

	"github.com/holdfast-gateway/holdfast/channels"
)

// ChannelList is a tenant's channels, in the order of their ids.
type ChannelList struct {
	Channels []channels.Status `json:"channels"`
}

type channelPath struct {
	Channel string `path:"channel"`
}

func (r routes) channelRoutes() {
	route(r, readers(), atHome, http.MethodGet, "/channels", "list-channels", "List channels", r.listChannels)
	route(r, admins(), atHome, http.MethodPost, "/channels/{channel}/start", "start-channel", "Start a channel, in spite of the breaker too", r.switchChannel(true))
	route(r, admins(), atHome, http.MethodPost, "/channels/{channel}/stop", "stop-channel", "Stop a channel until it is started again", r.switchChannel(false))
}

func (r routes) listChannels(_ context.Context, who caller, _ *struct{}) (*body[ChannelList], error) {
	return &body[ChannelList]{ChannelList{r.Accounts.Statuses(who.tenant)}}, nil
}

func (r routes) switchChannel(on bool) func(context.Context, caller, *channelPath) (*struct{}, error) {
	return func(ctx context.Context, who caller, in *channelPath) (*struct{}, error) {
		return nil, r.Hosts.Switch(ctx, who.tenant, in.Channel, on)
	}
}
