package pgtest_test

import (
	"testing"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/stretchr/testify/require"

	"github.com/holdfast-gateway/holdfast/persistence/postgres/pgtest"
)

func TestAServerKeepsItsPortAndDataThroughAStop(t *testing.T) {
	server := pgtest.New(t)
	url := server.NewDatabase(t)
	exec := func(url, sql string) error {
		conn, err := pgconn.Connect(t.Context(), url)
		if err != nil {
			return err
		}
		defer func() { require.NoError(t, conn.Close(t.Context())) }()
		return conn.Exec(t.Context(), sql).Close()
	}
	require.NoError(t, exec(url, "CREATE TABLE kept ()"))

	server.Stop(t)
	require.Error(t, exec(url, "SELECT"))
	server.Start(t)
	require.NoError(t, exec(url, "TABLE kept"))
	require.ErrorContains(t, exec(server.NewDatabase(t), "TABLE kept"), "does not exist")
}
