package telegram_test

import (
	"testing"

	"github.com/holdfast-gateway/holdfast/channels/channeltest"
	"github.com/holdfast-gateway/holdfast/channels/telegram"
	"github.com/holdfast-gateway/holdfast/channels/telegram/telegramtest"
)

var subject = channeltest.Subject{Factory: telegram.New, Start: telegramtest.Start, Guarantee: channeltest.NeverSilent}

func TestConformance(t *testing.T) { channeltest.Run(t, subject) }
