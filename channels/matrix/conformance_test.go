package matrix_test

import (
	"testing"

	"github.com/holdfast-gateway/holdfast/channels/channeltest"
	"github.com/holdfast-gateway/holdfast/channels/matrix"
)

func subject(start func(testing.TB) channeltest.Platform) channeltest.Subject {
	return channeltest.Subject{Factory: matrix.New, Start: start, Guarantee: channeltest.ExactlyOnce}
}

func fakePlatform(tb testing.TB) channeltest.Platform { return onFake(tb) }

type withFiles struct{ *site }

func (withFiles) CarriesFiles() {}

func TestConformanceOnDendrite(t *testing.T) {
	channeltest.Run(t, subject(func(tb testing.TB) channeltest.Platform { return withFiles{onDendrite(tb)} }))
}

func TestConformanceOnAFake(t *testing.T) {
	if whyNoDendrite() == "" {
		t.Skip("it runs on Dendrite instead")
	}
	channeltest.Run(t, subject(fakePlatform))
}
