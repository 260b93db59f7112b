package doctor

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/sirupsen/logrus"
	"github.com/stretchr/testify/require"

	"github.com/holdfast-gateway/holdfast/actors"
	"github.com/holdfast-gateway/holdfast/actors/cluster"
	"github.com/holdfast-gateway/holdfast/config"
	"github.com/holdfast-gateway/holdfast/persistence"
)

func lines(t *testing.T, findings []Finding) string { return found(t, Report{Findings: findings}, "") }

func TestACertificateMustNameItsHostAndLast(t *testing.T) {
	files, err := cluster.Certify(t.TempDir(), "a.internal")
	require.NoError(t, err)
	s := Subject{Node: func(cfg config.Config) (actors.Cluster, error) { return cluster.New(cfg, nil, "dev", logrus.New()) }}
	s.Config.Cluster = config.Cluster{Etcd: []string{"http://etcd"}, Listen: ":18801", Advertise: "b.internal:18801", CA: files.CA, Cert: files.Cert, Key: files.Key}

	refused := s.clusterChecks()[0].Run(t.Context())
	require.Contains(t, lines(t, refused), "failure: cluster.cert does not name the host")
	require.Contains(t, refused[0].Cure, "holdfast cluster certs")

	end := endsOf(files.Cert)[0]
	require.Contains(t, lines(t, s.checkCertificates(nil, end.AddDate(0, 0, -31))), "ok: ")
	require.Regexp(t, "warning: cluster.cert.* ends on .*\nwarning: cluster.ca", lines(t, s.checkCertificates(nil, end.AddDate(0, 0, -29))))
}

// partial is an etcd of which one server answers.
type partial struct{}

func (partial) Expires() time.Time { return time.Time{} }

func (partial) ProbeEtcd(_ context.Context, server string) error {
	if server == "up" {
		return nil
	}
	return errors.New("it cannot be reached")
}

func TestEtcdFailsOnlyIfNoServerAnswers(t *testing.T) {
	require.Equal(t, "warning: down: it cannot be reached", lines(t, checkEtcd(t.Context(), partial{}, []string{"up", "down"})))
	require.Equal(t, "failure: down: it cannot be reached", lines(t, checkEtcd(t.Context(), partial{}, []string{"down"})))
}

func TestNodesThatAreSilentOrDifferAreNamed(t *testing.T) {
	own := testimony{Node: "a", Version: "2", Digest: "x"}
	others := []persistence.Node{{ID: 2, Member: persistence.Member{Name: "b"}}, {ID: 3, Member: persistence.Member{Name: "c", Address: "c:18801"}}}

	require.Equal(t, "warning: the node b runs version 1, and this one 2\nfailure: the node c has a lease, and does not answer at c:18801",
		lines(t, judgeNodes(own, others, map[persistence.NodeID]testimony{2: {Node: "b", Version: "1", Digest: "x"}})))
}

func TestAVolumeThatCachesOrDropsLocksIsToldFromASoundOne(t *testing.T) {
	tokens := []token{{statePlace, "sought"}, {statePlace, "fresh"}}
	for want, sightings := range map[string][]sighting{
		"ok: 1 other node(s) share":     {{true, true}, {true, true}},
		"warning: the node b is late":   {{}, {true, true}},
		"failure: a lock in state_dir":  {{Seen: true}, {Seen: true}},
		"failure: the node b cannot re": {{}, {}},
	} {
		require.Contains(t, lines(t, judgeVolume(tokens, []testimony{{Node: "b", Sightings: sightings}})), want)
	}
}
