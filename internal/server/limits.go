package server

import (
	"maps"
	"net/http"
	"net/netip"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"anneal/internal/server/heat"
)

// Limits bound what one client can ask.
type Limits struct {
	RequestBytes int64
	PerSecond    int // from one address, with five seconds' worth at once; 0 is any number
}

// DefaultLimits let the largest template through, and a few hundred guests behind one router.
var DefaultLimits = Limits{RequestBytes: 16 << 20, PerSecond: 100}

const burstSeconds = 5

func (l Limits) around(next http.Handler) http.Handler {
	clients := &buckets{perSecond: l.PerSecond, byClient: map[netip.Prefix]*rate.Limiter{}}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Cache-Control", "no-store")
		if l.PerSecond > 0 && !clients.allow(r.RemoteAddr) {
			w.Header().Set("Retry-After", "1")
			heat.Refuse(w, http.StatusTooManyRequests, "RateLimitExceeded", "too many requests from this address; try again in a second")
			return
		}
		r.Body = http.MaxBytesReader(w, r.Body, l.RequestBytes)
		next.ServeHTTP(w, r)
	})
}

type buckets struct {
	perSecond int

	mu       sync.Mutex
	byClient map[netip.Prefix]*rate.Limiter
	swept    time.Time
}

func (b *buckets) allow(remote string) bool {
	from, _ := netip.ParseAddrPort(remote) // those with no address share a bucket
	address := from.Addr().Unmap()
	client, _ := address.Prefix(min(address.BitLen(), 64)) // one IPv6 host has a whole /64

	b.mu.Lock()
	defer b.mu.Unlock()
	if time.Since(b.swept) > time.Minute {
		maps.DeleteFunc(b.byClient, func(_ netip.Prefix, l *rate.Limiter) bool { return l.Tokens() >= float64(l.Burst()) })
		b.swept = time.Now()
	}
	if b.byClient[client] == nil {
		b.byClient[client] = rate.NewLimiter(rate.Limit(b.perSecond), burstSeconds*b.perSecond)
	}
	return b.byClient[client].Allow()
}
