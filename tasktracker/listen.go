package tasktracker

import (
	"cmp"
	"fmt"
	"net"
	"net/url"
	"strings"
)

// listen opens the socket of the shuffle and log server, and returns the base address by which others reach it.
func (t *tracker) listen() (net.Listener, string, error) {
	settings := t.options.Settings
	host, port := splitAddress(settings.Listen)
	advertisedHost, advertisedPort := splitAddress(settings.Advertise)
	if settings.Listen == "" || advertisedHost == "" && (host == "" || net.ParseIP(host).IsUnspecified()) {
		outward, err := addressTowards(t.options.Endpoint.URLs[0])
		if err != nil {
			return nil, "", fmt.Errorf("cannot tell which of this host's addresses leads to the JobTracker (%w): give one with --listen", err)
		}
		if advertisedHost = cmp.Or(advertisedHost, outward); settings.Listen == "" {
			host = outward
		}
	}
	listener, err := net.Listen("tcp", net.JoinHostPort(host, cmp.Or(port, advertisedPort, "0")))
	if err != nil {
		return nil, "", fmt.Errorf("%w: give another address with --listen", err)
	}
	_, port = splitAddress(listener.Addr().String())
	return listener, "http://" + net.JoinHostPort(cmp.Or(advertisedHost, host), cmp.Or(advertisedPort, port)), nil
}

// splitAddress reads HOST:PORT, or a bare host.
func splitAddress(address string) (host, port string) {
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		return strings.Trim(address, "[]"), ""
	}
	return host, port
}

// addressTowards returns this host's address on the route to a URL. Connecting a UDP socket sends nothing.
func addressTowards(base string) (string, error) {
	parsed, err := url.Parse(base)
	if err != nil {
		return "", err
	}
	route, err := net.Dial("udp", net.JoinHostPort(parsed.Hostname(), cmp.Or(parsed.Port(), "443")))
	if err != nil {
		return "", err
	}
	defer route.Close()
	host, _ := splitAddress(route.LocalAddr().String())
	return host, nil
}
