package telegram

import (
	"testing"
	"time"

	"github.com/sirupsen/logrus"
	"github.com/stretchr/testify/require"

	"github.com/holdfast-gateway/holdfast/channels"
	"github.com/holdfast-gateway/holdfast/config"
)

var _ channels.Factory = New

func TestAMalformedAccountIsRefusedWithoutShowingIt(t *testing.T) {
	for _, token := range []string{"", "s3cret", "123:", "bot123:s3cret", "123:s3cret/x", "123：s3cret", `"123:s3cret"`} {
		_, err := New(config.Channel{Token: token}, logrus.New())
		require.ErrorContains(t, err, "@BotFather", token)
		require.NotContains(t, err.Error(), "s3cret")
	}
	for _, address := range []string{"telegram.invalid", "ftp://telegram.invalid", "https://me:s3cret@telegram.invalid", "http://[s3cret"} {
		_, err := New(config.Channel{Token: "123:abc", APIURL: address}, logrus.New())
		require.ErrorContains(t, err, "api_url", address)
		require.NotContains(t, err.Error(), "s3cret")
	}
}

func TestGroupsArePacedMoreSlowly(t *testing.T) {
	made, err := New(config.Channel{Token: " 123:pasted\r\n"}, logrus.New())
	require.NoError(t, err)

	require.Equal(t, time.Second, made.Rates("7").Chat)
	require.Equal(t, 3*time.Second, made.Rates("-1009").Chat)
}
