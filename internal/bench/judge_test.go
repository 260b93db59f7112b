package bench

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestASlowLeakIsNotTakenForLevellingOff(t *testing.T) {
	course := func(values ...float64) Course { return trendOf("memory", "MiB", values).Course }

	require.Equal(t, Flat, course(100, 108, 97, 104))
	require.Equal(t, LevelsOff, course(50, 90, 100, 102))
	require.Equal(t, Grows, course(100, 105, 110, 115))
}

func TestGrowthIsOneWhereCostIsLinear(t *testing.T) {
	more := Result{Samples: []Sample{{Size: 10, CPU: 2}, {Size: 100, CPU: 2}}}
	larger := Result{Case: Case{opGrows: true}, Samples: []Sample{{Size: 10, CPU: 2}, {Size: 100, CPU: 20}}}
	more.judge()
	larger.judge()

	require.InDelta(t, 1, more.Growth, 1e-9)
	require.InDelta(t, 1, larger.Growth, 1e-9)
}

func TestATargetIsJudgedOnlyAtItsSize(t *testing.T) {
	figures := []Figure{{"p50", 120, "ms"}, {"share", 40, "%"}}
	r := Result{Samples: []Sample{{Size: 10, Figures: figures}}}
	r.targets = append(atMost("p50", 100, 10, 100), atLeast("share", 35, 10)...)
	r.judge()

	require.Equal(t, []Target{
		{Figure: figures[0], Size: 10, Limit: 100},
		{Figure: figures[1], Size: 10, Limit: 35, Floor: true, Met: true},
	}, r.Targets)
}
