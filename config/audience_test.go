package config_test

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestGroupsAreReadAsPeopleWriteThem(t *testing.T) {
	setup(t, "OPENAI_API_KEY=sk-one")
	channel := load(t, `channels: {telegram: {groups: [-5, "-6 = 7", "-8=*"]}}`).Channels["telegram"]

	require.True(t, channel.HearsInGroup("-5", "1"))
	require.True(t, channel.HearsInGroup("-6", "7"))
	require.True(t, channel.HearsInGroup("-8", "1"))
	require.False(t, channel.HearsInGroup("-6", "1"))
}

func TestAnEmptyListDoesNotOpenAChannelToAll(t *testing.T) {
	setup(t, "OPENAI_API_KEY=sk-one")

	for setting, want := range map[string]string{
		`groups: []`: "write [none]", `commands_from: []`: "write [none]", `groups: ["-5="]`: "not CHAT or CHAT=SENDER",
	} {
		require.Contains(t, onlyProblem(t, "channels: {telegram: {"+setting+"}}"), want)
	}
}
