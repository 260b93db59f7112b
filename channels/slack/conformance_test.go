package slack_test

import (
	"testing"

	"github.com/holdfast-gateway/holdfast/channels/channeltest"
	"github.com/holdfast-gateway/holdfast/channels/slack"
	"github.com/holdfast-gateway/holdfast/channels/slack/slacktest"
)

var subject = channeltest.Subject{Factory: slack.New, Start: slacktest.Start, Guarantee: channeltest.ExactlyOnce}

func TestConformance(t *testing.T) { channeltest.Run(t, subject) }
