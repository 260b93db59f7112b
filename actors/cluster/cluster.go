// Package cluster makes a gateway one node of several.
package cluster

import (
	"errors"

	"github.com/sirupsen/logrus"

	"github.com/holdfast-gateway/holdfast/actors"
	"github.com/holdfast-gateway/holdfast/config"
	"github.com/holdfast-gateway/holdfast/persistence"
)

// New returns a node that joins its cluster when it runs. It reads the certificates, and does no network I/O.
func New(cfg config.Config, store persistence.Shared, version string, log logrus.FieldLogger) (actors.Cluster, error) {
	return nil, errors.New("this build cannot join a cluster; remove cluster.etcd")
}
