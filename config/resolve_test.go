package config_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/holdfast-gateway/holdfast/config"
)

func byHand() config.Config {
	return config.Config{
		StateDir:  "/var/lib/holdfast",
		Providers: map[string]config.Provider{"Local": {BaseURL: "http://me:password@127.0.0.1:1/", APIKey: "key"}},
		Agents:    map[string]config.Agent{"Helper": {Model: "LOCAL/Qwen"}},
		Channels:  map[string]config.Channel{"Telegram": {Token: "key-and-more"}},
	}
}

func TestResolveIsRepeatableAndLeavesItsInputAlone(t *testing.T) {
	setup(t, "HOLDFAST_LISTEN=:1")
	c := byHand()

	once, err := c.Resolve(known())
	require.NoError(t, err)
	require.Equal(t, byHand(), c)
	require.Equal(t, "127.0.0.1:18800", once.Listen)
	require.Equal(t, "local/Qwen", once.Agents["helper"].Model)
	require.Equal(t, "helper", once.Channels["telegram"].Agent)

	twice, err := once.Resolve(known())
	require.NoError(t, err)
	require.Equal(t, once, twice)
}

func TestResolveChecksAHandBuiltConfig(t *testing.T) {
	c := byHand()
	c.StateDir = ""
	c.Agents["helper"] = c.Agents["Helper"]
	c.Recovery.Attempts = -1

	_, err := c.Resolve(config.Known{APIs: known().APIs})
	require.Equal(t, []string{
		"state_dir: is missing; name a folder",
		"agents.helper: is defined twice, as letter case is ignored; keep one",
		"channels.telegram.type: is missing, and the id is not a type; none is available",
		"recovery.attempts: is negative; make it more than zero, or leave it out",
	}, listed(t, err))
}

func TestSecretsComeLongestFirst(t *testing.T) {
	c := byHand()
	c.Auth.Token = "7c1e0b5f9a2d4e86b3f0"

	require.Equal(t, []string{"7c1e0b5f9a2d4e86b3f0", "key-and-more", "password", "key"}, c.Secrets())
}

func TestRoutesNameAChatOnceAndAnAgentThatExists(t *testing.T) {
	c := byHand()
	c.Agents["support"] = c.Agents["Helper"]
	routed := func(routes ...string) (config.Config, error) {
		c.Channels = map[string]config.Channel{"telegram": {Token: "key", Routes: routes}}
		return c.Resolve(known())
	}

	resolved, err := routed("!room=id:example.org = Support", "-100=support")
	require.NoError(t, err)
	for chat, agent := range map[string]string{"!room=id:example.org": "support", "-100": "support", "-10": "helper", "!room": "helper"} {
		require.Equal(t, agent, resolved.Channels["telegram"].AgentFor(chat), chat)
	}
	for wanted, routes := range map[string][]string{
		"is not CHAT=AGENT": {"support"}, `did you mean "support"?`: {"1=supporx"}, "names a chat twice": {"1=support", "1=helper"},
	} {
		_, err := routed(routes...)
		require.ErrorContains(t, err, wanted)
	}
}
