package postgres

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/holdfast-gateway/holdfast/persistence"
)

// ErrNoState is what [OpenReadOnly] says of a database that no gateway has opened yet.
var ErrNoState = errors.New("the database holds no state yet")

var (
	errReadOnly = fmt.Errorf("%w: it was opened for reading only", persistence.ErrInvalid)
	errNoLease  = fmt.Errorf("%w: this node has no lease", persistence.ErrFenced)
	errStandby  = errors.New("the server is a standby; point store.url at the primary")
)

const tlsRemedy = "write sslmode=verify-full, with a host that the server's certificate names, and sslrootcert=FILE for a private CA's PEM file"

// sqlState returns the code of the server's error, or nothing if err is not the server's.
func sqlState(err error) string {
	if said, ok := errors.AsType[*pgconn.PgError](err); ok {
		return said.Code
	}
	return ""
}

// contended reports whether a transaction was rolled back because of another's locks.
func contended(err error) bool {
	code := sqlState(err)
	return code == "55P03" || strings.HasPrefix(code, "40")
}

// unreachable reports whether err is the network's, or that of a server which is coming or going.
func unreachable(err error) bool {
	if code := sqlState(err); code != "" {
		return strings.HasPrefix(code, "08") || strings.HasPrefix(code, "57") || code == "53300" || code == "25P03" || code == "25006"
	}
	if op, ok := errors.AsType[*net.OpError](err); ok && op.Op == "remote error" {
		return false // The server has answered, with a TLS alert.
	}
	_, network := errors.AsType[net.Error](err)
	return network || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, errStandby) ||
		errors.Is(err, pgconn.ErrConnClosed) || errors.Is(err, context.DeadlineExceeded)
}

// explain gives an error of pgx its sentinel and its remedy.
func explain(err error) error {
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	switch code := sqlState(err); {
	case errors.Is(err, persistence.ErrUnavailable), errors.Is(err, persistence.ErrFenced):
		return err
	case untrusted:
		return fmt.Errorf("%w; in store.url %s", err, tlsRemedy)
	case contended(err):
		return fmt.Errorf("%w: %w; another session holds a lock on the gateway's tables", persistence.ErrUnavailable, err)
	case unreachable(err):
		return fmt.Errorf("%w: %w; check that PostgreSQL runs, and the host and port in store.url", persistence.ErrUnavailable, err)
	case strings.HasPrefix(code, "28"):
		return fmt.Errorf("%w; check the user and password in store.url, and the server's pg_hba.conf", err)
	case code == "3D000":
		return fmt.Errorf("%w; create it, or correct its name in store.url", err)
	case code == "42501":
		return fmt.Errorf("%w; make the user in store.url the database's owner", err)
	case code == "53100":
		return fmt.Errorf("%w: %w; free some space on the database server", persistence.ErrDiskFull, err)
	case code == "HF001":
		return fmt.Errorf("%w: %w", persistence.ErrFenced, err)
	}
	return err
}
