package server

import (
	"io"
	"net/http"
)

// serveHealth answers the health checks, which need no credential, and reports whether the request was one.
func (s *Server) serveHealth(w http.ResponseWriter, r *http.Request) bool {
	trouble := ""
	switch r.URL.Path {
	case "/healthz":
	case "/readyz":
		trouble = "standing by or starting"
		if jt := s.Leader(); jt != nil {
			trouble = jt.Unready()
		}
	default:
		return false
	}
	if trouble != "" {
		http.Error(w, trouble, http.StatusServiceUnavailable)
	} else {
		_, _ = io.WriteString(w, "ok\n")
	}
	return true
}
