// Package server puts a JobTracker on the network.
package server

import (
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"net/http"
	"time"

	"github.com/muster-mr/muster/internal/api"
	"github.com/muster-mr/muster/jobtracker"
	"github.com/muster-mr/muster/jobtracker/auth"
	"github.com/muster-mr/muster/jobtracker/httpapi"
)

// Server is a JobTracker with its listener.
type Server struct {
	*jobtracker.JobTracker
	// Endpoint has the admin's credential.
	Endpoint api.Endpoint
	http     *http.Server
}

// Start listens on the address in the settings and starts a JobTracker behind it.
func Start(options jobtracker.Options) (*Server, error) {
	address := options.Settings.JobTracker.Listen
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, fmt.Errorf("%w: stop what listens there, or choose another address with --listen", err)
	}
	if !listener.Addr().(*net.TCPAddr).IP.IsLoopback() {
		return nil, errors.Join(fmt.Errorf("%s is beyond loopback, which needs TLS", address), listener.Close())
	}
	jt, err := jobtracker.Start(options)
	if err != nil {
		return nil, errors.Join(err, listener.Close())
	}
	owner := auth.NewOwner(rand.Text())
	s := &Server{
		JobTracker: jt, Endpoint: api.Endpoint{URLs: []string{"http://" + listener.Addr().String()}, Token: owner.Token},
		http: &http.Server{Handler: httpapi.Handler(jt, owner, options.Log), ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 2 * time.Minute},
	}
	go func() {
		if err := s.http.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			options.Log.WithError(err).Error("the JobTracker no longer listens")
		}
	}()
	return s, nil
}

// Close stops listening, and then stops the JobTracker.
func (s *Server) Close() error {
	err := s.http.Close()
	s.JobTracker.Close()
	return err
}
