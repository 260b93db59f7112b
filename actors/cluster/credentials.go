package cluster

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/holdfast-gateway/holdfast/config"
)

const certsRemedy = "`holdfast cluster certs DIR HOST` makes a CA and a node's certificate and key"

// peerCredentials returns the settings for both ends of a connection between nodes. It refuses a
// certificate that the others would, since they could only say so in their own logs.
func peerCredentials(cfg config.Cluster, host string) (*tls.Config, error) {
	settings, err := readCredentials("cluster.", cfg.CA, cfg.Cert, cfg.Key)
	if err != nil {
		return nil, err
	}
	settings.MinVersion = tls.VersionTLS13
	settings.ClientAuth, settings.ClientCAs = tls.RequireAndVerifyClientCert, settings.RootCAs

	own, between := settings.Certificates[0], x509.NewCertPool()
	for _, der := range own.Certificate[1:] {
		if certificate, err := x509.ParseCertificate(der); err == nil {
			between.AddCert(certificate)
		}
	}
	if err := own.Leaf.VerifyHostname(host); err != nil {
		return nil, fmt.Errorf("cluster.cert does not name the host of cluster.advertise: %w; make one with `holdfast cluster certs DIR %s`", err, host)
	}
	for _, use := range []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth} {
		options := x509.VerifyOptions{Roots: settings.RootCAs, Intermediates: between, KeyUsages: []x509.ExtKeyUsage{use}}
		if _, err := own.Leaf.Verify(options); err != nil {
			return nil, fmt.Errorf("cluster.cert must be current, signed by cluster.ca, and for both servers and clients: %w; %s", err, certsRemedy)
		}
	}
	return settings, nil
}

// etcdCredentials returns nil if no server is an https one.
func etcdCredentials(cfg config.Cluster) (*tls.Config, error) {
	if !slices.ContainsFunc(cfg.Etcd, func(url string) bool { return strings.HasPrefix(url, "https:") }) {
		return nil, nil
	}
	return readCredentials("cluster.etcd_", cfg.EtcdCA, cfg.EtcdCert, cfg.EtcdKey)
}

// readCredentials names each file in its errors by prefix and role, as the config does.
func readCredentials(prefix, ca, cert, key string) (*tls.Config, error) {
	var files [3][]byte
	for i, file := range []struct{ role, path string }{{"ca", ca}, {"cert", cert}, {"key", key}} {
		text, err := os.ReadFile(file.path)
		if err != nil {
			return nil, fmt.Errorf("%s%s: %w; %s", prefix, file.role, err, certsRemedy)
		}
		files[i] = []byte(strings.TrimPrefix(string(text), "\ufeff"))
	}

	roots := x509.NewCertPool()
	if !roots.AppendCertsFromPEM(files[0]) {
		return nil, fmt.Errorf("%sca: %s holds no PEM certificate; %s", prefix, ca, certsRemedy)
	}
	own, err := tls.X509KeyPair(files[1], files[2])
	if err != nil {
		return nil, fmt.Errorf("%[1]scert and %[1]skey are not a certificate and its key: %w; %s", prefix, err, certsRemedy)
	}
	return &tls.Config{RootCAs: roots, Certificates: []tls.Certificate{own}}, nil
}
