package discord_test

import (
	"testing"

	"github.com/holdfast-gateway/holdfast/channels/channeltest"
	"github.com/holdfast-gateway/holdfast/channels/discord"
)

var subject = channeltest.Subject{
	Factory:   discord.New,
	Start:     func(tb testing.TB) channeltest.Platform { return newFake(tb) },
	Guarantee: channeltest.ExactlyOnce,
}

func TestConformance(t *testing.T) { channeltest.Run(t, subject) }
