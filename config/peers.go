package config

import (
	"cmp"
	"net"
	"strconv"
	"strings"
)

const clusterPort = 18801

// peerAddresses derives either address from the other.
func (r *report) peerAddresses(listen, advertise, api string) (string, string) {
	listenAt, advertiseAt := key{"cluster", "listen"}, key{"cluster", "advertise"}
	host, port := r.peerAddress(listenAt, listen)
	seenHost, seenPort := r.peerAddress(advertiseAt, advertise)

	if listen == "" && isLoopback(seenHost) {
		host = seenHost
	}
	port = cmp.Or(port, seenPort, clusterPort)
	seenHost, seenPort = cmp.Or(seenHost, host), cmp.Or(seenPort, port)
	if isWildcard(seenHost) && !r.failed[listenAt.String()] {
		r.add(advertiseAt, "names no host, and neither does cluster.listen", "write the name or address at which the other nodes reach this one, as in its certificate")
	}

	apiHost, apiPort, _ := net.SplitHostPort(api)
	if n, _ := strconv.Atoi(apiPort); (n == port || n == port+1) && (apiHost == host || isWildcard(apiHost) || isWildcard(host)) {
		r.add(listenAt, "takes its port and the next, and the API listens on one of them", "move one of the two")
	}
	return net.JoinHostPort(host, strconv.Itoa(port)), net.JoinHostPort(seenHost, strconv.Itoa(seenPort))
}

// peerAddress returns zero for a part that is left out.
func (r *report) peerAddress(at key, address string) (host string, port int) {
	host, digits, err := net.SplitHostPort(address)
	if err != nil {
		host = strings.Trim(address, "[]")
	} else if port, _ = strconv.Atoi(digits); port < 1 || port > 65534 {
		r.add(at, "has no port from 1 to 65534", "write one, or leave it out for 18801; a node takes the next port too")
	}
	if strings.ContainsAny(host, " /@?#") || strings.Contains(host, ":") && net.ParseIP(host) == nil || host != "" && strings.Trim(host, "0123456789") == "" {
		r.add(at, "is not a host, with or without a port", "write it like 10.0.0.5:18801")
	}
	return host, port
}

func isWildcard(host string) bool { return host == "" || net.ParseIP(host).IsUnspecified() }

func isLoopback(host string) bool { return host == "localhost" || net.ParseIP(host).IsLoopback() }
