package e2e

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/holdfast-gateway/holdfast/internal/update"
	"github.com/holdfast-gateway/holdfast/persistence/postgres/pgtest"
)

func TestAGatewayOnPostgreSQLIsUpdated(t *testing.T) {
	in := install(t)
	in.onDatabase(pgtest.URL(t))
	in.start()
	in.Telegram.Say(alice, "hello")
	in.hears(alice, "re: hello")
	next := harmless.in(t, binary(t))

	record := in.update(update.Updated, 0, "--from", next)

	in.runs(next)
	require.Positive(t, record.Before.Format, "a rollback minds the database's schema")
	require.True(t, in.modelRemembers("hello"))
}
