package proxy

import (
	"net/http"
	"time"
)

// Fault answers a request in place of Pass. A nil reply drops the connection.
type Fault func(*Proxy, Request) *Reply

// Answer replies without asking the cloud.
func Answer(status int, body string) Fault {
	return func(*Proxy, Request) *Reply {
		return &Reply{status, http.Header{"Content-Type": {"application/json"}, "X-Openstack-Request-Id": {"req-proxy"}}, []byte(body)}
	}
}

// Refuse is Answer with an error's body.
func Refuse(status int) Fault { return Answer(status, `{"error": {"message": "the proxy refuses"}}`) }

// Delay passes a request on after a while.
func Delay(d time.Duration) Fault {
	return func(p *Proxy, r Request) *Reply {
		time.Sleep(d)
		return Pass(p, r)
	}
}

// DropReply lets the cloud do the work, and then drops the connection.
func DropReply(p *Proxy, r Request) *Reply {
	Pass(p, r)
	return nil
}

// Hold drops the connection and keeps the request for DeliverLate.
func Hold(p *Proxy, r Request) *Reply {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.late = append(p.late, r)
	return nil
}

// DeliverLate sends the held requests to the cloud, and returns its replies.
func (p *Proxy) DeliverLate() []*Reply {
	p.mu.Lock()
	late := p.late
	p.late = nil
	p.mu.Unlock()

	replies := make([]*Reply, len(late))
	for i, request := range late {
		replies[i] = Pass(p, request)
	}
	return replies
}

// KillBefore kills the client, and the cloud never gets the request.
func KillBefore(kill func()) Fault {
	return func(*Proxy, Request) *Reply {
		kill()
		return nil
	}
}

// KillAfter lets the cloud do the work, and kills the client before it hears.
func KillAfter(kill func()) Fault {
	return func(p *Proxy, r Request) *Reply {
		Pass(p, r)
		kill()
		return nil
	}
}
