package main

import (
	"github.com/holdfast-gateway/holdfast"
	"github.com/holdfast-gateway/holdfast/actors/cluster"
	"github.com/holdfast-gateway/holdfast/agent/models/anthropic"
	"github.com/holdfast-gateway/holdfast/agent/models/openai"
	"github.com/holdfast-gateway/holdfast/agent/models/responses"
	"github.com/holdfast-gateway/holdfast/channels/discord"
	"github.com/holdfast-gateway/holdfast/channels/matrix"
	"github.com/holdfast-gateway/holdfast/channels/slack"
	"github.com/holdfast-gateway/holdfast/channels/telegram"
	"github.com/holdfast-gateway/holdfast/channels/webhook"
	"github.com/holdfast-gateway/holdfast/config"
	"github.com/holdfast-gateway/holdfast/persistence/postgres"
)

// builtIn returns the providers, adapters, database and cluster that this binary links.
func builtIn() []holdfast.Option {
	return []holdfast.Option{
		holdfast.WithProvider("openai-chat", openai.New),
		holdfast.WithProvider("openai-responses", responses.New),
		holdfast.WithProvider("anthropic", anthropic.New),
		holdfast.WithChannel("telegram", telegram.New),
		holdfast.WithChannel("slack", slack.New),
		holdfast.WithChannel("discord", discord.New),
		holdfast.WithChannel("matrix", matrix.New),
		holdfast.WithChannel("webhook", webhook.New),
		holdfast.WithDatabase(postgres.Open),
		holdfast.WithCluster(cluster.New),
	}
}

// known returns the apis and types that a config can name for this binary.
func known() config.Known { return holdfast.Known(builtIn()...) }
