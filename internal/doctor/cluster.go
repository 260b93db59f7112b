package doctor

import (
	"context"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"time"
)

const (
	// renewalTime is how long before its end a certificate is worth a warning.
	renewalTime  = 30 * 24 * time.Hour
	etcdPatience = 10 * time.Second
)

// examinable is a cluster that the doctor can look into. That of package cluster is.
type examinable interface {
	ProbeEtcd(ctx context.Context, server string) error
	Expires() time.Time
}

func (s Subject) clusterChecks() []Check {
	if !s.Config.Clustered() {
		return nil
	}
	// This one reads the certificates as the next start would.
	made, err := s.Node(s.Config)
	checks := []Check{{"certificates", func(context.Context) []Finding { return s.checkCertificates(err, time.Now()) }}}
	if node, ok := made.(examinable); ok && err == nil {
		checks = append(checks, Check{"etcd", func(ctx context.Context) []Finding { return checkEtcd(ctx, node, s.Config.Cluster.Etcd) }})
	}
	if s.Running == nil {
		return append(checks, Check{"nodes", func(context.Context) []Finding {
			return []Finding{{Level: Warning, Message: "this node is down, so it cannot compare its volume, version and config with the others'", Cure: "start it, and run this again"}}
		}})
	}
	return append(checks, Check{"nodes", s.Running.Peers.checkNodes}, Check{"volume", s.Running.Peers.checkVolume})
}

func (s Subject) checkCertificates(refused error, now time.Time) (found []Finding) {
	if refused != nil {
		return []Finding{FromError(Failure, refused, "mend the files that cluster.ca, cluster.cert and cluster.key name")}
	}
	c, seen := s.Config.Cluster, map[string]bool{}
	for _, file := range []struct{ key, path string }{{"cert", c.Cert}, {"ca", c.CA}, {"etcd_cert", c.EtcdCert}, {"etcd_ca", c.EtcdCA}} {
		// A bundle of authorities is good while any is. A chain's first certificate is its own.
		ends := endsOf(file.path)
		if len(ends) == 0 || seen[file.path] {
			continue
		}
		end := ends[0]
		if seen[file.path] = true; strings.HasSuffix(file.key, "ca") {
			end = slices.MaxFunc(ends, time.Time.Compare)
		}
		found = append(found, judgeEnd("cluster."+file.key+", "+file.path+",", end, now, "replace it, and restart each node that uses it, one at a time")...)
	}
	if s.Running != nil && found == nil {
		if node, ok := s.Running.Peers.runtime.Cluster.(examinable); ok {
			found = judgeEnd("the certificate that this node read at its start", node.Expires(), now, "restart the node, so that it reads the new one")
		}
	}
	if found == nil {
		return ok("this node's is signed by cluster.ca and names %s, and none ends within 30 days", c.Advertise)
	}
	return found
}

func endsOf(path string) (ends []time.Time) {
	text, _ := os.ReadFile(path) // The cluster has read all that it needs.
	for block, rest := pem.Decode([]byte(strings.TrimPrefix(string(text), "\ufeff"))); block != nil; block, rest = pem.Decode(rest) {
		if certificate, err := x509.ParseCertificate(block.Bytes); err == nil {
			ends = append(ends, certificate.NotAfter)
		}
	}
	return ends
}

func judgeEnd(what string, end, now time.Time, cure string) []Finding {
	switch date := end.Local().Format(time.DateTime); {
	case end.Before(now):
		return []Finding{{Level: Failure, Message: what + " ended on " + date, Cure: cure}}
	case end.Sub(now) < renewalTime:
		return []Finding{{Level: Warning, Message: what + " ends on " + date, Cure: cure}}
	}
	return nil
}

// checkEtcd finds a failure only if no server will do.
func checkEtcd(ctx context.Context, node examinable, servers []string) (found []Finding) {
	ctx, cancel := context.WithTimeout(ctx, etcdPatience)
	defer cancel()
	failures := make([]error, len(servers))
	var probing sync.WaitGroup
	for i, server := range servers {
		probing.Go(func() { failures[i] = node.ProbeEtcd(ctx, server) })
	}
	probing.Wait()

	level := Failure
	if slices.Contains(failures, nil) {
		level = Warning
	}
	for i, err := range failures {
		if err != nil {
			found = append(found, FromError(level, fmt.Errorf("%s: %w", servers[i], err), "check that it runs and has a quorum, and its address in cluster.etcd"))
		}
	}
	if found == nil {
		return ok("%d server(s) answer, with a quorum", len(servers))
	}
	return found
}
