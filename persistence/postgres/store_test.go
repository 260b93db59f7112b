package postgres

import (
	"context"
	"testing"

	"github.com/sirupsen/logrus"
	logtest "github.com/sirupsen/logrus/hooks/test"
	"github.com/stretchr/testify/require"

	"github.com/holdfast-gateway/holdfast/persistence"
	"github.com/holdfast-gateway/holdfast/persistence/postgres/pgtest"
	"github.com/holdfast-gateway/holdfast/persistence/storetest"
)

func TestConformance(t *testing.T) {
	pgtest.URL(t)
	storetest.Run(t, func(t *testing.T) storetest.Boot {
		url := pgtest.URL(t)
		return func() persistence.Store {
			s, err := Own(context.Background(), url, quietLog())
			require.NoError(t, err)
			return s
		}
	})
}

func quietLog() *logrus.Logger {
	log, _ := logtest.NewNullLogger()
	return log
}
