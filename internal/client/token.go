package client

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/url"
	"strings"

	"github.com/muster-mr/muster/internal/api"
)

// tokenPrefix carries the version of the encoding.
const tokenPrefix = "muster1."

// EncodeToken writes an endpoint, credential included, as one word that is safe in a shell.
func EncodeToken(endpoint api.Endpoint) string {
	text, _ := json.Marshal(endpoint) // Strings always encode.
	return tokenPrefix + base64.RawURLEncoding.EncodeToString(text)
}

// IsToken tells the form of [EncodeToken] from a bare credential.
func IsToken(text string) bool { return strings.HasPrefix(strings.TrimSpace(text), tokenPrefix) }

// DecodeToken is the inverse of [EncodeToken].
func DecodeToken(token string) (api.Endpoint, error) {
	var endpoint api.Endpoint
	text, err := base64.RawURLEncoding.DecodeString(strings.TrimPrefix(strings.TrimSpace(token), tokenPrefix))
	if !IsToken(token) || err != nil || json.Unmarshal(text, &endpoint) != nil || len(endpoint.URLs) == 0 {
		return api.Endpoint{}, errors.New("the token is damaged or cut short: copy all of it, from \"" + tokenPrefix + "\" on")
	}
	return endpoint, nil
}

// ParseURLs reads comma-separated JobTracker addresses. A bare HOST:PORT means TLS, except on loopback.
func ParseURLs(addresses string) ([]string, error) {
	var urls []string
	for address := range strings.SplitSeq(addresses, ",") {
		address = strings.TrimRight(strings.TrimSpace(address), "/")
		if host, _, err := net.SplitHostPort(address); err == nil && !strings.Contains(address, "://") {
			scheme := "https://"
			if isLoopback(host) {
				scheme = "http://"
			}
			address = scheme + address
		}
		parsed, err := url.Parse(address)
		switch {
		case err != nil || parsed.Host == "" || parsed.Scheme != "http" && parsed.Scheme != "https":
			return nil, fmt.Errorf("%q is not a JobTracker's address: write it as https://HOST:PORT", address)
		case parsed.Scheme == "http" && !isLoopback(parsed.Hostname()):
			return nil, fmt.Errorf("%s would send the credential in the clear: use https beyond loopback", address)
		}
		urls = append(urls, address)
	}
	return urls, nil
}

func isLoopback(host string) bool { return host == "localhost" || net.ParseIP(host).IsLoopback() }
