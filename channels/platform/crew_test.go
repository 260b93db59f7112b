package platform_test

import (
	"context"
	"testing"
	"testing/synctest"

	"github.com/sirupsen/logrus/hooks/test"
	"github.com/stretchr/testify/require"

	"github.com/holdfast-gateway/holdfast/channels/platform"
)

func TestAPanicEndsItsCrewAndNoMore(t *testing.T) {
	log, logged := test.NewNullLogger()
	crew := platform.NewCrew(t.Context(), log)
	crew.Go(func(ctx context.Context) error { <-ctx.Done(); return ctx.Err() })
	crew.Go(func(context.Context) error { panic("oops") })

	<-crew.Context().Done()

	require.ErrorContains(t, crew.Stop(), "oops")
	require.Len(t, logged.AllEntries(), 1)
}

func TestATaskAsideIsWaitedForAndEndsNoCrew(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		log, _ := test.NewNullLogger()
		crew, ended := platform.NewCrew(t.Context(), log), false
		crew.Aside(func() {})
		crew.Aside(func() { <-crew.Context().Done(); ended = true })
		synctest.Wait()

		require.NoError(t, crew.Context().Err())
		require.ErrorIs(t, crew.Stop(), context.Canceled)
		require.True(t, ended)
	})
}
