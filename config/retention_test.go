package config_test

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestARetentionThatMayMeanMonthsOrIsTooShortIsRefused(t *testing.T) {
	setup(t)

	require.Equal(t, []string{
		"retention.transcripts (line 1): m would mean minutes, and not months; write days, as in 180d, or else hours or seconds",
		"retention.records (line 1): is under a minute; make it longer, as in 30d, or leave it out",
	}, problems(t, "retention: {transcripts: 6M, records: 30s}"))
}
