package cluster

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"
	"github.com/google/renameio/v2"
)

const certificateYears = 10

// Certificates are the paths for cluster.ca, cluster.cert and cluster.key.
type Certificates struct{ CA, Cert, Key string }

// Certify writes a node's certificate and key into dir, as node-HOST.crt and node-HOST.key after the first of
// the hosts, which are DNS names or IP addresses. The CA in ca.crt and ca.key signs it, and is made if it is
// not there. All are good for ten years, and only their owner can read them. No node needs ca.key.
//
// A node that connects checks that the other's certificate is of the CA and names the host in that node's
// cluster.advertise. The node that it connects to accepts any certificate of the CA, whatever its names,
// so a CA should sign for one cluster alone.
func Certify(dir string, hosts ...string) (Certificates, error) {
	template, err := nodeTemplate(hosts)
	if err != nil {
		return Certificates{}, err
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return Certificates{}, err
	}
	// Nodes that start together must not each make a CA.
	lock := flock.New(filepath.Join(dir, ".lock"))
	if err := lock.Lock(); err != nil {
		return Certificates{}, err
	}
	defer lock.Close()

	ca, node := filepath.Join(dir, "ca"), filepath.Join(dir, "node-"+strings.NewReplacer("*", "_", ":", "_").Replace(hosts[0]))
	signer, err := authority(ca)
	if err != nil {
		return Certificates{}, err
	}
	return Certificates{CA: ca + ".crt", Cert: node + ".crt", Key: node + ".key"}, issue(node, template, &signer)
}

func nodeTemplate(hosts []string) (*x509.Certificate, error) {
	if len(hosts) == 0 {
		return nil, errors.New("a node's certificate needs a host; give the one in its cluster.advertise")
	}
	template := &x509.Certificate{
		Subject:     pkix.Name{CommonName: hosts[0]},
		KeyUsage:    x509.KeyUsageDigitalSignature,
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth},
	}
	for _, host := range hosts {
		switch ip, name := net.ParseIP(host), strings.TrimPrefix(strings.ToLower(host), "*."); {
		case ip != nil:
			template.IPAddresses = append(template.IPAddresses, ip)
		case name != "" && strings.Trim(name, "abcdefghijklmnopqrstuvwxyz0123456789-_.") == "":
			template.DNSNames = append(template.DNSNames, host)
		default:
			return nil, fmt.Errorf("%q is not a host; give an IP address or a DNS name in ASCII, without a port", host)
		}
	}
	return template, nil
}

func authority(stem string) (tls.Certificate, error) {
	if _, err := os.Stat(stem + ".crt"); errors.Is(err, fs.ErrNotExist) {
		template := &x509.Certificate{
			Subject:  pkix.Name{CommonName: "Holdfast cluster CA"},
			KeyUsage: x509.KeyUsageCertSign,
			IsCA:     true, BasicConstraintsValid: true, MaxPathLenZero: true,
		}
		if err := issue(stem, template, nil); err != nil {
			return tls.Certificate{}, err
		}
	}
	signer, err := tls.LoadX509KeyPair(stem+".crt", stem+".key")
	if err != nil {
		return signer, fmt.Errorf("the CA in %s cannot sign: %w; put its ca.key there, or use an empty folder for a new CA", filepath.Dir(stem), err)
	}
	return signer, nil
}

// issue writes a new key and then its certificate, which without a signer signs itself.
func issue(stem string, template *x509.Certificate, signer *tls.Certificate) error {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return err
	}
	parent, parentKey := template, crypto.PrivateKey(key)
	if signer != nil {
		parent, parentKey = signer.Leaf, signer.PrivateKey
	}
	template.NotBefore = time.Now().Add(-time.Hour) // Other machines' clocks may be behind.
	template.NotAfter = time.Now().AddDate(certificateYears, 0, 0)
	certificate, err := x509.CreateCertificate(rand.Reader, template, parent, key.Public(), parentKey)
	if err != nil {
		return err
	}
	secret, err := x509.MarshalPKCS8PrivateKey(key)
	if err != nil {
		return err
	}
	if err := writePEM(stem+".key", "PRIVATE KEY", secret); err != nil {
		return err
	}
	return writePEM(stem+".crt", "CERTIFICATE", certificate)
}

func writePEM(path, kind string, der []byte) error {
	return renameio.WriteFile(path, pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}), 0o600, renameio.IgnoreUmask())
}
