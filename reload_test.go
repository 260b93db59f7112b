package holdfast_test

import (
	"context"
	"testing"

	"github.com/sirupsen/logrus"
	"github.com/stretchr/testify/require"

	"github.com/holdfast-gateway/holdfast"
	"github.com/holdfast-gateway/holdfast/actors/delivery"
	"github.com/holdfast-gateway/holdfast/channels"
	"github.com/holdfast-gateway/holdfast/config"
	"github.com/holdfast-gateway/holdfast/tenants"
)

// quietBot is an account that nobody writes to.
type quietBot struct{ channels.Plain }

func (quietBot) Listen(ctx context.Context, _ channels.Inbox) error {
	<-ctx.Done()
	return nil
}

func (quietBot) Send(context.Context, delivery.Outbound) delivery.Outcome { return delivery.Outcome{} }

func withBot(stateDir, token string) config.Config {
	return config.Config{StateDir: stateDir, Log: config.Log{Level: "error"}, Channels: map[string]config.Channel{"bot": {Token: token}}}
}

// hostBots boots a gateway that has the adapter, and returns it once it serves.
func hostBots(t *testing.T, cfg config.Config) (_ *holdfast.Gateway, stop func()) {
	gateway, stop := boot(t, cfg, greeting(), holdfast.WithChannel("bot", func(config.Channel, logrus.FieldLogger) (channels.Adapter, error) {
		return quietBot{}, nil
	}))
	require.NoError(t, gateway.Alive(t.Context()))
	return gateway, stop
}

func applyAcme(t *testing.T, gateway *holdfast.Gateway) {
	settings, err := config.ParseTenant([]byte("{agents: {main: {model: program/model}}, grants: {providers: [program]}, channels: {bot: {token: acmes}}}"))
	require.NoError(t, err)
	_, err = gateway.Tenants().Apply(t.Context(), "acme", tenants.Application{Settings: settings})
	require.NoError(t, err)
}

func reload(gateway *holdfast.Gateway, cfg config.Config) error {
	return gateway.Reload(func() (config.Config, error) { return cfg, nil })
}

func TestAReloadCannotTakeTheBotOfATenantThatRuns(t *testing.T) {
	dir := t.TempDir()
	gateway, stop := hostBots(t, withBot(dir, "the-operators"))
	defer stop()
	applyAcme(t, gateway)

	require.ErrorContains(t, reload(gateway, withBot(dir, "acmes")), "channels.bot.token: is in use elsewhere on this gateway")
	require.Empty(t, gateway.Tenants().List()[0].Problem)

	require.NoError(t, gateway.Tenants().Suspend(t.Context(), "acme"))
	require.NoError(t, reload(gateway, withBot(dir, "acmes")))
	require.ErrorContains(t, gateway.Tenants().Resume(t.Context(), "acme"), "is in use elsewhere on this gateway")
}

func TestATenantWaitsWhileTheOperatorHasBootedWithItsBot(t *testing.T) {
	dir := t.TempDir()
	gateway, stop := hostBots(t, withBot(dir, "the-operators"))
	applyAcme(t, gateway)
	stop()

	gateway, stop = hostBots(t, withBot(dir, "acmes"))
	defer stop()
	require.Contains(t, gateway.Tenants().List()[0].Problem, "is in use elsewhere on this gateway")
	require.NoError(t, reload(gateway, withBot(dir, "acmes")), "the clash must not hold up other changes")

	require.NoError(t, reload(gateway, withBot(dir, "the-operators")))
	require.Empty(t, gateway.Tenants().List()[0].Problem)
}
